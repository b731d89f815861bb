"""A model test: whatever happens to the reports of several DAG runs on their way, the catalog ends the same."""

import json
import random
import re
from contextlib import contextmanager, suppress

import pytest
from msgspec.structs import replace

from airflow_provider_metahub.errors import RejectedError, ServerFaultError, UnavailableError
from airflow_provider_metahub.lineage.report import Dag, Task
from airflow_provider_metahub.lineage.sending import catalogs
from airflow_provider_metahub.model import make_dataset_urn
from airflow_provider_metahub.sandbox import Sandbox
from airflow_provider_metahub.transport import MetahubClient
from airflow_provider_metahub.transport.http import HttpSession
from tests.lineage.world import World, contents, dag_end, dag_start, task_end, task_start, tidy

STATEMENTS = [
    None,
    "INSERT INTO b (id) SELECT id FROM a",
    "INSERT INTO b (id) SELECT code FROM a",
    "INSERT INTO c (id, n) SELECT a.id, d.n FROM a JOIN d ON a.id = d.id",
    "UPDATE b SET n = d.n FROM d WHERE b.id = d.id AND d.note = 'x'",
]
RUNS = range(1, 5)


def story(seed, name=str):
    """The reports of a DAG that changes between its runs, in the order in which they were made."""
    chance, reports, definition = random.Random(seed), [], 0
    for run in RUNS:
        definition = chance.choice([definition, definition, definition + 1, 0])
        owners, tags = (name(chance.choice(["ana", "bo"])),), tuple(map(name, chance.sample(["x", "y", "z"], 2)))
        dag = Dag(dag_id="daily", description=f"Edition {definition}", owners=owners, tags=tags)
        load, fan = Task(task_id="load", owners=owners), Task(task_id="fan", upstream=("load",))
        extra = Task(task_id="extra", upstream=(chance.choice(["load", "fan"]),), outlets=(f"s3://{name('lake')}/x",))
        tasks, own, results = [load, fan, *[extra] * chance.randrange(2)], [], []
        for task, index in [(load, -1), (fan, 0), (fan, 1), *((task, -1) for task in tasks[2:])]:
            states = chance.choice([["success"]] * 4 + [["failed"], ["up_for_retry", "success"]])
            for number, state in enumerate(states, 1):
                start = task_start(task, run, map_index=index, attempt=number)
                end = task_end(
                    task,
                    run,
                    state,
                    second=2 * number + 1,
                    map_index=index,
                    attempt=number,
                    sql=chance.choice(STATEMENTS),
                    definition=str(definition),
                    is_cut_off=chance.random() < 0.15,
                    error=None if state == "success" else "ValueError",
                )
                begun = replace(start.runs[0], started_ms=end.time_ms - 500)
                own.append(replace(start, runs=(begun,), time_ms=begun.started_ms + index))
                own.append(
                    replace(end, runs=(replace(end.runs[0], started_ms=begun.started_ms),), time_ms=end.time_ms + index)
                )
            results.append(replace(own[-1].runs[0], error=None))
        own.sort(key=lambda report: report.time_ms)
        reports += [replace(one, dag=dag) for one in (dag_start(tasks, run), *own, dag_end(tasks, run, results))]
    return reports


@contextmanager
def trouble(chance, monkeypatch):
    """For a spell of requests, the catalog refuses or fails them, or the sender dies before or after each."""
    first, passed, request = chance.randrange(6), [0], HttpSession.request
    last = first + chance.choice([1, 2, 5, 1000])
    error = chance.choice(
        [RejectedError("Forbidden", 403), RejectedError("Bad", 400), ServerFaultError("500"), UnavailableError("Cut")]
    )
    is_handled = type(error) is UnavailableError and chance.random() < 0.5

    def troubled(*args, **kwargs):
        passed[0] += 1
        if not first < passed[0] <= last:
            return request(*args, **kwargs)
        if is_handled:
            request(*args, **kwargs)
        raise error

    with monkeypatch.context() as patch:
        patch.setattr(HttpSession, "request", troubled)
        patch.setattr(catalogs, "RETRYING_SECONDS", 0)
        yield


def deliver_badly(world, reports, seed, monkeypatch):
    chance = random.Random(seed)
    reports = [*reports, *chance.sample(reports, len(reports) // 5)]
    chance.shuffle(reports)
    for report in reports:
        # A task reports its start without reading, which is sound only at the time.
        if report.is_task_start or chance.random() < 0.5:
            world.spool(report)
        elif chance.random() < 0.5:
            world.send(report)
        else:
            with trouble(chance, monkeypatch):
                world.send(report)
        if chance.random() < 0.1:
            with trouble(chance, monkeypatch):
                world.drain()
    outbox = world.open_outbox()
    for entry in outbox.all_entries():
        outbox.unmark(entry)
    assert (world.drain().waiting, outbox.all_entries(), world.counts["dropped"]) == (0, [], 0)


def in_use(sandbox):
    """A report that was overtaken does not create the tags that its DAG has since lost."""
    whole = contents(sandbox)
    text = json.dumps(list(whole.values()))
    return {urn: aspects for urn, aspects in whole.items() if aspects or urn in text}


@pytest.mark.parametrize("seed", range(8))
def test_the_catalog_ends_as_after_a_healthy_run(world, tmp_path, monkeypatch, seed):
    reports = story(seed)
    with Sandbox() as healthy:
        World(healthy, tmp_path / "healthy").send(*reports)

        deliver_badly(world, reports, seed, monkeypatch)

        assert in_use(world.sandbox) == in_use(healthy)


def own_world(catalog, folder, word):
    name = catalog.name(word)
    naming = {"pg": {"database": name}}
    return World(catalog, folder / word, token=catalog.token, platform_instance=name, dataset_naming=naming)


def as_read(world):
    """What any catalog says of the story's entities, without the names that tell one telling from another."""
    catalog, settings = world.sandbox, world.settings
    instance = settings.platform_instance
    shared = ["status", "ownership", "globalTags", "browsePathsV2"]
    jobs = ["dataJobInfo", "dataJobInputOutput", "dataTransformLogic", *shared]
    runs = [f"dataProcessInstance{part}" for part in ("Properties", "Relationships", "Input", "Output")]
    places = [(None, -1), ("load", -1), ("fan", 0), ("fan", 1), ("extra", -1)]
    run_urns = [settings.run_urn("daily", f"run{run}", *place) for run in RUNS for place in places]
    wanted = {settings.flow_urn("daily"): ["dataFlowInfo", *shared], **dict.fromkeys(run_urns, runs)}
    wanted |= {settings.job_urn("daily", task_id): jobs for task_id in ("load", "fan", "extra")}
    with MetahubClient(catalog.url, catalog.token) as client:
        found = {" ".join(place): aspect.value for place, aspect in client.get_versioned(wanted).items()}
    found |= {urn: catalog.timeseries(urn, "dataProcessInstanceRunEvent") for urn in run_urns}
    for table in "bc":
        found[table] = catalog.timeseries(make_dataset_urn("postgres", f"{instance}.public.{table}"), "operation")
    text = json.dumps(found)
    for number, urn in enumerate(run_urns):
        text = text.replace(urn, f"run {number}")
    # These are digests of the names.
    text = re.sub(r'("airflow(?:Definition|OlderColumns)": )"[^"]+"', r'\1"digest"', text)
    return tidy(json.loads(text.replace(instance, "own")))


@pytest.mark.newest_sandbox
@pytest.mark.parametrize("seed", [100, 101])
def test_so_it_does_on_any_catalog(catalog, tmp_path, monkeypatch, seed):
    reports = story(seed, catalog.name)
    healthy, troubled = (own_world(catalog, tmp_path, word) for word in ("healthy", "troubled"))
    healthy.send(*reports)

    deliver_badly(troubled, reports, seed, monkeypatch)

    with suppress(AssertionError):
        catalog.wait_for(lambda: as_read(troubled) == as_read(healthy), 1 if catalog.sandbox else 120)
    assert as_read(troubled) == as_read(healthy)
    assert len(as_read(troubled)) > 50
