import json
from datetime import timedelta

import pytest

from airflow_provider_metahub.errors import ConfigError
from airflow_provider_metahub.transport import MetahubClient, checks
from airflow_provider_metahub.transport.checks import AssertionCheck, OperationCheck
from tests.sensors.catalog import hours_ago
from tests.support import pages
from tests.support.assertions import assertion_info, assertion_result
from tests.support.catalog import open_catalog
from tests.support.official import run_official_python
from tests.support.records import table
from tests.support.wire import operation, proposal

# name: (hours since each change, the results of each assertion, options, whether it passes)
ASSERTION_CASES = {
    "no_assertion": ([], [], {}, False),
    "never_ran": ([], [[]], {}, False),
    "passed": ([], [[("SUCCESS", 1)]], {}, True),
    "failed": ([], [[("FAILURE", 1)]], {}, False),
    "one_of_two_failed": ([], [[("SUCCESS", 1)], [("FAILURE", 2)]], {}, False),
    "one_of_two_erred": ([], [[("SUCCESS", 1)], [("ERROR", 2)]], {}, False),
    "one_of_two_is_starting": ([], [[("SUCCESS", 1)], [("INIT", 2)]], {}, True),
    "only_starting": ([], [[("INIT", 2)]], {}, False),
    "recovered": ([], [[("SUCCESS", 1), ("FAILURE", 2), ("ERROR", 3)]], {}, True),
    "relapsed": ([], [[("SUCCESS", 2), ("FAILURE", 1)]], {}, False),
    "too_old": ([], [[("SUCCESS", 25)]], {}, False),
    "within_a_longer_window": ([], [[("SUCCESS", 25)]], {"time_delta": 2 * 86400}, True),
    "before_the_change": ([1], [[("SUCCESS", 2)]], {}, False),
    "change_ignored": ([1], [[("SUCCESS", 2)]], {"check_last_assertion_time": False}, True),
    "old_but_after_the_change": ([90, 80], [[("SUCCESS", 70)]], {}, True),
    "failed_only_before_the_change": ([2], [[("SUCCESS", 1)], [("FAILURE", 3)]], {}, True),
}
# name: (the operations, options, whether it passes)
OPERATION_CASES = {
    "untouched": ([], {}, False),
    "fresh": ([{"hours": 23}], {}, True),
    "stale": ([{"hours": 25}], {}, False),
    "stale_for_a_short_window": ([{"hours": 2}], {"time_delta": 3600}, False),
    "stale_but_reported_lately": ([{"hours": 30, "reported_hours": 1}], {}, False),
    "right_type": ([{"hours": 2}, {"operationType": "DELETE"}], {"operation_type": "INSERT"}, True),
    "wrong_type": ([{"operationType": "DELETE"}], {"operation_type": "INSERT"}, False),
    "right_source": ([{"sourceType": "DATA_PROCESS"}], {"source_type": "DATA_PROCESS"}, True),
    "wrong_source": ([{"sourceType": "DATA_PLATFORM"}], {"source_type": "DATA_PROCESS"}, False),
    "right_partition": ([{"partition": "d1", "hours": 2}, {"partition": "d2"}], {"partition": "d1"}, True),
    "wrong_partition": ([{"partition": "d2"}, {"hours": 1}], {"partition": "d1"}, False),
}


@pytest.fixture(scope="module")
def catalog(played):
    with open_catalog(played) as catalog:
        for name, (changes, assertions, _, _) in ASSERTION_CASES.items():
            write(catalog, name, [{"hours": hours} for hours in changes], assertions)
        for name, (operations, _, _) in OPERATION_CASES.items():
            write(catalog, name, operations, [])
        for name, (changes, assertions, _, _) in ASSERTION_CASES.items():
            wait_until_shown(catalog, name, len(changes), assertions)
        for name, (operations, _, _) in OPERATION_CASES.items():
            wait_until_shown(catalog, name, len(operations), [])
        yield catalog


def write(catalog, name, changes, assertions):
    """`assertions` has a list of `(result, hours ago)` for each. Returns their URNs."""
    dataset = catalog.dataset(name)
    records = [change(dataset, **fields) for fields in changes]
    urns = [catalog.urn("assertion", f"{name}{number}") for number in range(len(assertions))]
    for urn, results in zip(urns, assertions, strict=True):
        records.append(assertion_info(urn, dataset))
        records += [assertion_result(urn, dataset, result, hours_ago(hours)) for result, hours in results]
    assert not records or catalog.send(*records).status == 200
    return urns


def change(dataset, hours=0, reported_hours=None, partition=None, **fields):
    fields |= {"partitionSpec": {"partition": partition}} if partition else {}
    times = operation(hours_ago(reported_hours or hours), lastUpdatedTimestamp=hours_ago(hours), **fields)
    return proposal(dataset, "operation", times)


def wait_until_shown(catalog, name, changes, assertions):
    def counts():
        urns = sorted(pages.assertions(catalog, dataset))
        return len(catalog.timeseries(dataset, "operation")), [
            len(catalog.timeseries(urn, "assertionRunEvent")) for urn in urns
        ]

    dataset = catalog.dataset(name)
    pages.shows(catalog, counts, (changes, list(map(len, assertions))))


def obstacles(catalog, check, *names, **options):
    with MetahubClient(**catalog.rest) as client:
        return check.parse({"urn": list(map(catalog.dataset, names)), "index_lag": 0, **options}, "test").obstacles(
            client
        )


@pytest.mark.parametrize("name", [*ASSERTION_CASES, *OPERATION_CASES])
def test_verdicts(catalog, name):
    check = AssertionCheck if name in ASSERTION_CASES else OperationCheck
    *_, options, passes = (ASSERTION_CASES | OPERATION_CASES)[name]

    assert (not obstacles(catalog, check, name, **options)) == passes


@pytest.mark.service
@pytest.mark.newest_sandbox
def test_the_official_circuit_breakers_differ_only_in_passing_an_error(catalog, monkeypatch):
    if catalog.release < (1, 6):
        pytest.skip("the official breaker asks for a field that this release lacks")
    script = """
import json, os, sys
from datahub.api import circuit_breaker as official
verdicts = {}
for name, kind, urn, options in json.loads(sys.argv[2]):
    config = {"datahub_host": sys.argv[1], "time_delta": options.pop("time_delta", 86400)}
    config["datahub_token"] = os.environ["CATALOG_TOKEN"] or None
    if "check_last_assertion_time" in options:
        config["verify_after_last_update"] = options.pop("check_last_assertion_time")
    breaker = getattr(official, f"{kind}CircuitBreaker")(getattr(official, f"{kind}CircuitBreakerConfig")(**config))
    verdicts[name] = not breaker.is_circuit_breaker_active(urn, **options)
print(json.dumps(verdicts))
"""
    cases = ASSERTION_CASES | OPERATION_CASES
    asked = [
        (name, "Assertion" if name in ASSERTION_CASES else "Operation", catalog.dataset(name), case[-2])
        for name, case in cases.items()
    ]

    monkeypatch.setenv("CATALOG_TOKEN", catalog.token or "")
    official = json.loads(run_official_python(script, catalog.url, json.dumps(asked)).stdout)

    assert [name for name, case in cases.items() if official[name] != case[-1]] == ["one_of_two_erred"]


def test_every_dataset_that_blocks_is_named_with_its_reason(catalog):
    erring, changed = catalog.dataset("one_of_two_erred"), catalog.dataset("before_the_change")

    found = obstacles(catalog, AssertionCheck, "one_of_two_erred", "passed", "before_the_change")

    assert (
        found[0]
        == f"{erring} has assertions that did not pass: {catalog.urn('assertion', 'one_of_two_erred1')} (ERROR)"
    )
    assert found[1].startswith(f"{changed} has had no successful assertion since its last change at")
    assert len(found) == 2


def test_a_late_report_of_an_old_change_does_not_revive_an_old_result(catalog):
    write(catalog, "late", [{"hours": 2}, {"hours": 5, "reported_hours": 1}], results := [[("SUCCESS", 3)]])
    wait_until_shown(catalog, "late", 2, results)

    assert obstacles(catalog, AssertionCheck, "late")


def test_a_failure_is_found_beyond_a_page_of_deleted_assertions(catalog, monkeypatch):
    monkeypatch.setattr(checks, "ASSERTIONS_PER_PAGE", 2)
    *deleted, last = write(catalog, "many", [], results := [[("FAILURE", 1)]] * 5)
    wait_until_shown(catalog, "many", 0, results)
    catalog.send(*(proposal(urn, "status", {"removed": True}) for urn in deleted))

    (found,) = obstacles(catalog, AssertionCheck, "many")

    assert found == f"{catalog.dataset('many')} has assertions that did not pass: {last} (FAILURE)"


def test_a_partition_is_found_behind_a_thousand_later_changes_that_were_reported_sooner():
    """Only on the sandbox, since so many writes hold up the index of a real server for over a minute."""
    later = [{"hours": 3 - number / 1000, "reported_hours": 2 - number / 1000} for number in range(1001)]
    with open_catalog("1.6") as catalog:
        write(catalog, "busy", [*later, {"hours": 4, "reported_hours": 0.5, "partition": "Day=1"}], [])

        blocks = [bool(obstacles(catalog, OperationCheck, "busy", partition=day)) for day in ("Day=1", "Day=2")]

    assert blocks == [False, True]


def test_types_may_be_in_lower_case_and_empty_templates_filter_nothing(catalog):
    assert not obstacles(catalog, OperationCheck, "fresh", operation_type="insert", source_type="", partition="")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"urn": "shop.public.orders"}, "must look like urn:li:"),
        ({"urn": ""}, "must look like urn:li:"),
        ({"urn": None}, "'urn' is required"),
        ({"urn": "urn:li:tag:pii"}, "not the URN of a dataset"),
        ({"operation_type": "INSRET"}, "'operation_type'.*'INSERT'"),
        ({"source_type": "AIRFLOW"}, "'source_type'.*'DATA_PROCESS'"),
        ({"time_delta": timedelta(hours=-1)}, "'time_delta'.*greater than"),
    ],
)
def test_options_that_could_never_pass_are_refused(options, message):
    with pytest.raises(ConfigError, match=message):
        OperationCheck.parse({"urn": table("orders"), **options}, "test")
