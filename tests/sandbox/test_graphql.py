import pytest

from tests.support.wire import JOB, ORDERS, RAW, call, described, operation, proposal, send, tags, write

SCROLL = """query scroll($input: ScrollAcrossEntitiesInput!) {
  page: scrollAcrossEntities(input: $input) { nextScrollId searchResults { entity { urn } } }
}"""


def ask(sandbox, query, **variables):
    answer = call(sandbox, "POST", "/api/graphql", {"query": query, "variables": variables})
    assert answer.status == 200
    return answer.json()


def search(sandbox, **given):
    page = ask(sandbox, SCROLL, input={"query": "*", **given})["data"]["page"]
    return [result["entity"]["urn"] for result in page["searchResults"]], page["nextScrollId"]


def test_scrolling_pages_until_the_id_is_null(sandbox):
    urns = [f"urn:li:tag:{number}" for number in range(4)]
    send(sandbox, described("a"), *(proposal(urn, "status", {}) for urn in urns))
    pages, scroll_id = [], None
    for _ in range(3):
        page, scroll_id = search(sandbox, types=["TAG"], count=2, scrollId=scroll_id)
        pages.append(page)
    assert (pages, scroll_id) == ([urns[:2], urns[2:], []], None)


def where(field, *values, **more):
    return {"orFilters": [{"and": [{"field": field, "values": values, **more}]}]}


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({}, [JOB, ORDERS]),
        ({"searchFlags": {"includeSoftDeleted": True}, **where("removed", "true")}, [RAW]),
        ({"types": ["DATA_JOB"]}, [JOB]),
        ({"query": "shop PAID"}, [ORDERS]),
        (where("platform.keyword", "urn:li:dataPlatform:airflow"), [JOB]),
        (where("origin", "PROD", negated=True), [JOB]),
        (where("tags", "urn:li:tag:a", "urn:li:tag:b"), [JOB]),
        (where("platformInstance", condition="EXISTS"), []),
    ],
)
def test_search(sandbox, given, expected):
    send(sandbox, described("Paid orders"), proposal(RAW, "status", {"removed": True}))
    write(sandbox, JOB, "globalTags", tags("b"))
    assert search(sandbox, **given)[0] == expected


def test_literals_defaults_fragments_and_comments(sandbox):
    for time in (1, 2, 3):
        write(sandbox, ORDERS, "operation", operation(time, customProperties={"a": "b"}))
    query = f"""query ($limit: Int = 1) {{  # the newest but one
      me {{ corpUser {{ username }} }}
      dataset(urn: "{ORDERS}") {{
        ... on Chart {{ urn }}
        ... on Dataset {{ operations(limit: $limit, endTimeMillis: 2) {{ timestampMillis customProperties {{key}} }} }}
      }}
    }}"""
    operations = [{"timestampMillis": 2, "customProperties": [{"key": "a"}]}]
    assert ask(sandbox, query)["data"] == {
        "me": {"corpUser": {"username": "datahub"}},
        "dataset": {"operations": operations},
    }


@pytest.mark.parametrize(
    ("query", "reason"),
    [
        ("{ chart { urn } }", "'chart' in type 'Query' is undefined"),
        ("{ me { corpUser", "<EOF>"),
        ("query ($urn: String", "<EOF>"),
        ("{ dataset(urn: $urn) { urn } }", "Undefined variable"),
        ("query ($urn: String!) { dataset(urn: $urn) { urn } }", "NonNull"),
        ("{ dataset { urn } }", "Invalid argument"),
        ('{ scrollAcrossEntities(input: {query: "*", types: [PLANET]}) { count } }', "PLANET"),
        ("{ a " * 5000, "nested too deeply"),
        ("{ a }" * 50_000, "up to 100000 characters"),
    ],
    ids=lambda text: text[:30],
)
def test_failures_arrive_as_200_with_errors(sandbox, query, reason):
    assert reason in ask(sandbox, query)["errors"][0]["message"]
