import json
from datetime import timedelta

import pytest

from airflow_provider_metahub.errors import ConfigError
from airflow_provider_metahub.model import aspects
from airflow_provider_metahub.sandbox import Sandbox
from airflow_provider_metahub.transport import MetahubClient, checks
from airflow_provider_metahub.transport.checks import AssertionCheck, OperationCheck
from tests.sensors.catalog import Catalog, hours_ago, operation
from tests.support.official import run_official_python
from tests.support.records import table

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
def catalog():
    with Sandbox() as sandbox:
        catalog = Catalog(sandbox)
        for name, (changes, assertions, _, _) in ASSERTION_CASES.items():
            for hours in changes:
                catalog.change(table(name), hours)
            for results in assertions:
                catalog.assertion(table(name), *results)
        for name, (operations, _, _) in OPERATION_CASES.items():
            for fields in operations:
                catalog.change(table(name), **fields)
        yield catalog


def obstacles(catalog, check, urn, **options):
    with MetahubClient(catalog.sandbox.url) as client:
        return check.parse({"urn": urn, **options}, "test").obstacles(client)


@pytest.mark.parametrize("name", [*ASSERTION_CASES, *OPERATION_CASES])
def test_verdicts(catalog, name):
    check = AssertionCheck if name in ASSERTION_CASES else OperationCheck
    *_, options, passes = (ASSERTION_CASES | OPERATION_CASES)[name]

    assert (not obstacles(catalog, check, table(name), **options)) == passes


@pytest.mark.service
def test_the_official_circuit_breakers_differ_only_in_passing_an_error(catalog):
    script = """
import json, sys
from datahub.api import circuit_breaker as official
verdicts = {}
for name, kind, urn, options in json.loads(sys.argv[2]):
    config = {"datahub_host": sys.argv[1], "time_delta": options.pop("time_delta", 86400)}
    if "check_last_assertion_time" in options:
        config["verify_after_last_update"] = options.pop("check_last_assertion_time")
    breaker = getattr(official, f"{kind}CircuitBreaker")(getattr(official, f"{kind}CircuitBreakerConfig")(**config))
    verdicts[name] = not breaker.is_circuit_breaker_active(urn, **options)
print(json.dumps(verdicts))
"""
    cases = ASSERTION_CASES | OPERATION_CASES
    asked = [
        (name, "Assertion" if name in ASSERTION_CASES else "Operation", table(name), case[-2])
        for name, case in cases.items()
    ]

    official = json.loads(run_official_python(script, catalog.sandbox.url, json.dumps(asked)).stdout)

    assert [name for name, case in cases.items() if official[name] != case[-1]] == ["one_of_two_erred"]


def test_every_dataset_that_blocks_is_named_with_its_reason(catalog):
    erring = catalog.assertion(table("erring"), ("ERROR", 1))

    found = obstacles(catalog, AssertionCheck, [table("erring"), table("passed"), table("before_the_change")])

    assert found[0] == f"{table('erring')} has assertions that did not pass: {erring} (ERROR)"
    assert found[1].startswith(f"{table('before_the_change')} has had no successful assertion since its last change at")
    assert len(found) == 2


def test_a_late_report_of_an_old_change_does_not_revive_an_old_result(catalog):
    urn = table("late_report")
    catalog.change(urn, hours=2)
    catalog.change(urn, hours=5, reported_hours=1)
    catalog.assertion(urn, ("SUCCESS", 3))

    assert obstacles(catalog, AssertionCheck, urn)


def test_a_failure_is_found_beyond_a_page_of_deleted_assertions(catalog, monkeypatch):
    monkeypatch.setattr(checks, "ASSERTIONS_PER_PAGE", 2)
    urn = table("many_assertions")
    *deleted, last = sorted(catalog.assertion(urn, ("FAILURE", 1)) for _ in range(5))
    catalog.write(*((assertion, aspects.Status(removed=True)) for assertion in deleted))

    assert obstacles(catalog, AssertionCheck, urn) == [f"{urn} has assertions that did not pass: {last} (FAILURE)"]


def test_a_partition_is_found_beyond_the_first_page_of_operations(catalog, monkeypatch):
    monkeypatch.setattr(checks, "OPERATIONS_PER_PAGE", 3)
    urn, start = table("many_partitions"), hours_ago(1)
    times = [0, 1, 1, 2, 3, 3, 3, 4]
    catalog.write(*((urn, operation(start + ms, partition=f"p{n}")) for n, ms in enumerate(times)))

    missing = [n for n in range(9) if obstacles(catalog, OperationCheck, urn, partition=f"p{n}")]

    assert missing == [8]


def test_types_may_be_in_lower_case_and_empty_templates_filter_nothing(catalog):
    assert not obstacles(catalog, OperationCheck, table("fresh"), operation_type="insert", source_type="", partition="")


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
