"""The actions that tell people about an event."""

import html
import re
import sys

import pytest

from airflow_provider_metahub.actions.builtin.notice import Notice, describe
from airflow_provider_metahub.errors import (
    AuthenticationError,
    ConfigError,
    DeliveryError,
    RejectedError,
    ThrottledError,
    UnavailableError,
)
from airflow_provider_metahub.events import EventEnvelope
from tests.actions.builtin.services import Jira, Slack, Teams
from tests.events.mock_server import MockServer
from tests.events.stream import CHANGE_LOG, RELATIONSHIP_CHANGE, STAMP, dataset, tag_event

CATALOG = "https://catalog.example.com"
LINK = f"{CATALOG}/dataset/urn%3Ali%3Adataset%3A%28urn%3Ali%3AdataPlatform%3Apostgres%2Cshop.orders%2CPROD%29"
MARKUP = "<!channel> @everyone <https://example.com|x> [x](https://example.com) *b* {noformat}[~ana] &lt; é📦"
DESCRIBED = tag_event(category="DOCUMENTATION", modifier=None, parameters={"description": MARKUP})
HUGE = tag_event("📦" * 5000, "t\n" * 5000, parameters={f"key{n}": "📦" * 100_000 for n in range(50)})


def event_of(event_type, **body):
    return EventEnvelope.from_dict({"event_type": event_type, "event": body})


def test_a_notice_says_what_happened_by_whom_and_where():
    facts = [f"Entity: {dataset('shop.orders')}", "By: urn:li:corpuser:ana", "At: 2023-11-14 22:13:20 UTC"]

    assert describe(tag_event(), f"{CATALOG}/") == Notice(
        "Tag pii added on shop.orders", [*facts, "tagUrn: urn:li:tag:pii"], LINK
    )


def test_every_kind_of_event_has_a_notice():
    logged = event_of(CHANGE_LOG, entityType="tag", entityUrn="urn:li:tag:a", changeType="DELETE", aspectName="status")
    edge = {"sourceUrn": dataset("a"), "destinationUrn": dataset("b"), "relationshipType": "DownstreamOf"}
    column = tag_event(entityUrn=f"urn:li:schemaField:({dataset('shop.orders')},email)")

    assert describe(logged, None) == Notice("Aspect status deleted on a", ["Entity: urn:li:tag:a"], None)
    related = describe(event_of(RELATIONSHIP_CHANGE, **edge, operation="ADD", auditStamp=STAMP), None)
    assert (related.title, related.facts[-1]) == ("Relationship DownstreamOf added on a", f"To: {dataset('b')}")
    assert (describe(column, CATALOG).title, describe(column, CATALOG).link) == ("Tag pii added on email", LINK)
    assert describe(tag_event(entityUrn="no urn", auditStamp=STAMP | {"time": 10**18}), CATALOG).link is None


@pytest.mark.parametrize(
    ("urn", "page"),
    [
        ("urn:li:mlModel:(urn:li:dataPlatform:mlflow,churn,PROD)", "mlModels"),
        ("urn:li:mlModelGroup:(urn:li:dataPlatform:mlflow,churn,PROD)", "mlModelGroup"),
        ("urn:li:mlFeatureTable:(urn:li:dataPlatform:feast,users)", "featureTables"),
        ("urn:li:mlFeature:(users,age)", "features"),
        ("urn:li:mlPrimaryKey:(users,id)", "mlPrimaryKeys"),
        ("urn:li:businessAttribute:revenue", "business-attribute"),
        ("urn:li:corpuser:ana", "user"),
        ("urn:li:assertion:fresh", None),
        ("urn:li:mlModelDeployment:(urn:li:dataPlatform:sagemaker,churn,PROD)", None),
    ],
)
def test_a_link_leads_to_a_page_that_the_web_app_has(urn, page):
    link = describe(tag_event(entityUrn=urn), CATALOG).link

    assert (link and link.split("/")[3]) == page


def test_a_link_keeps_a_percent_sign_from_being_decoded_twice():
    link = describe(tag_event(entityUrn="urn:li:tag:a%28b"), CATALOG).link

    assert link == f"{CATALOG}/tag/urn%3Ali%3Atag%3Aa%7B%7Bencoded_percent%7D%7D28b"


def test_event_text_cannot_add_a_line_to_a_notice():
    notice = describe(tag_event(parameters={"description": "a\r\nBy: someone else\u2028\x1b[2J"}), None)

    assert notice.facts[-1] == "description: a By: someone else [2J"


@pytest.fixture
def slack(opened, action, monkeypatch):
    def make(interval=0, **changes):
        if not interval:
            monkeypatch.setattr("airflow_provider_metahub.actions.builtin.slack._INTERVAL_SECONDS", 0)
        server = opened(Slack(interval))
        options = {"api_url": f"{server.url}/api", "bot_token": Slack.token, "default_channel": Slack.channel}
        return server, action("slack", **options | changes)

    return make


def test_slack_gets_plain_text(slack):
    server, posting = slack(base_url=CATALOG)

    posting.act(DESCRIBED)
    posting.act(HUGE)

    message, huge = server.messages
    assert html.unescape(message["text"]).splitlines()[-2:] == [f"description: {MARKUP}", LINK]
    assert not set("<>") & set(message["text"])
    assert (message["mrkdwn"], message["link_names"]) == (False, False)
    assert len(huge["text"]) < 4000


def test_slack_is_sent_one_message_a_second(slack):
    server, posting = slack(interval=0.99)

    posting.act(tag_event("a"))
    posting.act(tag_event("b"))

    assert (len(server.messages), server.refused) == (2, 0)


def test_slack_is_asked_again_after_passing_errors_and_not_before_it_allows(slack):
    server, posting = slack()
    limited = (429, {"ok": False, "error": "ratelimited"}, {"Retry-After": 1})
    server.script += [
        limited,
        (503, ""),
        *((200, {"ok": False, "error": e}) for e in ("internal_error", "rate_limited")),
    ]

    posting.act(tag_event())

    assert len(server.messages) == 1
    assert server.requests[1].at - server.requests[0].at >= 1


def test_a_limit_longer_than_the_deadline_holds_back_later_events_too(slack):
    server, posting = slack()
    server.script.append((429, {"ok": False, "error": "ratelimited"}, {"Retry-After": 3600}))

    for name in "ab":
        with pytest.raises(ThrottledError):
            posting.act(tag_event(name))

    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("changes", "error"),
    [({"bot_token": "xoxb-revoked"}, "invalid_auth"), ({"default_channel": "C9"}, "channel_not_found")],
)
def test_an_error_that_slack_sends_with_status_200_fails_the_event(slack, changes, error):
    server, posting = slack(**changes)

    with pytest.raises(RejectedError, match=error):
        posting.act(tag_event())
    assert len(server.requests) == 1


@pytest.mark.parametrize(("suppress", "messages"), [(True, 0), (False, 1)])
def test_the_catalogs_own_activity_can_be_left_out(slack, suppress, messages):
    server, posting = slack(suppress_system_activity=suppress)

    posting.act(tag_event(auditStamp=STAMP | {"actor": "urn:li:corpuser:__datahub_system"}))

    assert len(server.messages) == messages


@pytest.fixture
def teams(opened, action, monkeypatch):
    def make(target=Teams.target, paced=False):
        if not paced:
            monkeypatch.setattr("airflow_provider_metahub.actions.builtin.teams._INTERVAL_SECONDS", 0)
        server = opened(Teams())
        return server, action("teams", webhook_url=server.url + target, base_url=CATALOG)

    return make


def test_teams_gets_text_runs_within_its_limits(teams):
    server, posting = teams(paced=True)

    for event in (DESCRIBED, HUGE, *map(tag_event, "abc")):
        posting.act(event)

    assert (len(server.cards), server.refused) == (5, 0)
    card = server.cards[0]
    assert {block["type"] for block in card["body"]} == {"RichTextBlock"}
    assert card["body"][-1]["inlines"] == [{"type": "TextRun", "text": f"description: {MARKUP}"}]
    assert card["actions"][0]["url"] == LINK


def test_the_status_in_the_body_of_a_teams_reply_counts(teams):
    server, posting = teams()
    server.script += [Teams.failure(429), Teams.failure(502), (202, ""), Teams.failure(403)]

    posting.act(tag_event())
    assert len(server.requests) == 3
    with pytest.raises(RejectedError, match="403"):
        posting.act(tag_event())


def test_the_path_of_a_teams_webhook_is_a_secret(teams):
    _, posting = teams("/webhookb2/deleted-hook-1234?sig=deleted-signature")

    with pytest.raises(RejectedError, match="404") as raised:
        posting.act(tag_event())
    assert "deleted" not in str(raised.value)


@pytest.fixture
def jira(opened, action):
    def make(cloud=True, **changes):
        server = opened(Jira(cloud))
        login = {"username": Jira.user} if cloud else {"deployment": "data_center"}
        options = {"server": server.url, "token": Jira.token, "project": Jira.project, "base_url": CATALOG, **login}
        return server, action("jira", **options | changes)

    return make


def test_jira_cloud_gets_a_document_of_plain_text(jira):
    server, filing = jira(issue_type="Bug", labels=["catalog"], fields={"priority": {"name": "High"}})

    filing.act(DESCRIBED)

    [issue] = server.issues
    assert issue["summary"] == "Documentation added on shop.orders"
    assert issue["description"]["content"][-2]["content"] == [{"type": "text", "text": f"description: {MARKUP}"}]
    assert (issue["labels"], issue["priority"]) == (["catalog", f"metahub-{DESCRIBED.id}"], {"name": "High"})


def test_event_text_cannot_leave_its_block_in_jiras_wiki_markup(jira):
    server, filing = jira(cloud=False)

    filing.act(DESCRIBED)

    before, inside, after = server.issues[0]["description"].split("{noformat}")
    assert "[~ana]" in inside
    assert (before, after) == ("", f"\n[Open in the catalog|{LINK}]")


@pytest.mark.parametrize("cloud", [True, False])
def test_jira_gets_one_ticket_for_an_event_through_limits_lost_replies_and_repeats(jira, cloud):
    server, filing = jira(cloud)
    server.script.append((429, {"errorMessages": ["Rate limit exceeded."]}, {"Retry-After": 0}))
    server.lost_replies = 1

    for event in (tag_event(), tag_event(), HUGE):
        filing.act(event)

    assert [issue["labels"] for issue in server.issues] == [[f"metahub-{event.id}"] for event in (tag_event(), HUGE)]


@pytest.mark.parametrize(
    ("changes", "error", "message"),
    [
        ({"token": "expired-token"}, AuthenticationError, "401"),
        ({"project": 'A" B'}, RejectedError, "valid project is required"),
        ({"issue_type": "Saga"}, RejectedError, "valid issuetype is required"),
    ],
)
def test_jiras_refusals_are_passed_on(jira, changes, error, message):
    with pytest.raises(error, match=message):
        jira(**changes)[1].act(tag_event())


def test_a_gateways_200_is_no_ticket(jira):
    server, filing = jira()
    server.script += [(200, {"status": "maintenance"})] * 2

    filing.act(tag_event())

    assert len(server.issues) == 1


def test_an_outage_of_jira_ends_at_the_deadline(jira):
    server, filing = jira(retry_deadline_sec=0.2)
    server.script += [(503, "")] * 1000

    with pytest.raises(UnavailableError):
        filing.act(tag_event())


def test_notify_reaches_every_target_without_mentions_and_fails_if_one_does(opened, action):
    first, second = (opened(MockServer(lambda request: (200, ""))) for _ in range(2))
    notifying = action("notify", urls=[server.url.replace("http", "json") for server in (first, second)])

    notifying.act(DESCRIBED)

    for server in (first, second):
        body = server.requests[0].json()
        assert body["title"] == "Documentation added on shop.orders"
        assert body["message"].replace("\u200b", "").endswith(MARKUP)
        assert not re.search(r"@everyone|<!channel|\]\(", body["message"])
    second.script.append((429, ""))
    with pytest.raises(DeliveryError, match="could not notify"):
        action("notify", urls=[second.url.replace("http", "json")]).act(DESCRIBED)


def test_notify_names_a_bad_url_by_its_place_and_a_missing_library_by_its_extra(action, monkeypatch):
    with pytest.raises(ConfigError, match=r"^action.config: 'urls.0' is not a URL that Apprise knows$"):
        action("notify", urls=["nothing://user:hunter22@127.0.0.1"])
    monkeypatch.setitem(sys.modules, "apprise", None)
    with pytest.raises(ConfigError, match=r"metahub\[notify\]"):
        action("notify", urls=["json://127.0.0.1"])
