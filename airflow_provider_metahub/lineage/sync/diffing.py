"""Compares the DAG files with the catalog. Its result is also what `metahub diff --format json` prints."""

from collections.abc import Iterable, Iterator, Mapping
from urllib.parse import unquote

from msgspec import Struct

from airflow_provider_metahub.lineage.proposals.writes import Json
from airflow_provider_metahub.lineage.summary import counted, name_of
from airflow_provider_metahub.lineage.sync.impact import Impact, ImpactSearch
from airflow_provider_metahub.lineage.sync.missing_dags import missing_dags
from airflow_provider_metahub.lineage.sync.planning import Planner
from airflow_provider_metahub.lineage.sync.removals import items_of
from airflow_provider_metahub.lineage.sync.stated import Files, Progress
from airflow_provider_metahub.lineage.sync.task_changes import TaskChange, TaskEdges, changes_in, removals_of
from airflow_provider_metahub.model.urns import Urn
from airflow_provider_metahub.transport import MetahubClient

# Whatever the catalog holds, and whatever its clock says, the files are to come after it.
_FUTURE_MS = 2**50
# With more DAGs missing than both of these, the files are more likely to be a part than the whole.
_MAX_MISSING_DAGS, _MAX_MISSING_PERCENT = 5, 50
_KINDS = {"dataJob": "task", "schemaField": "column", "dataset": "table"}
_TITLES = {"chart": "chartInfo", "dashboard": "dashboardInfo"}


class Entity(Struct, frozen=True, kw_only=True):
    kind: str
    name: str
    urn: str


class Dependent(Entity, frozen=True, kw_only=True):
    owners: list[str]
    is_sure: bool
    """False if it reads the table, and the catalog does not say which of its columns."""


class Difference(Entity, frozen=True, kw_only=True):
    """`by` are the tasks that begin or cease to write it. `updated` used it, and are edited or removed too."""

    by: list[Entity]
    dependents: list[Dependent]
    updated: list[Entity]


class TaskDifference(Entity, frozen=True, kw_only=True):
    """The edges that a task gains and loses, each in words."""

    added: list[str]
    removed: list[str]


class Unknown(Entity, frozen=True, kw_only=True):
    """`is_relevant` says that the task is new or edited, or has SQL that could not be compared."""

    reasons: list[str]
    is_relevant: bool


class Diff(Struct, frozen=True, kw_only=True):
    """`breaks` counts the removals that have dependents."""

    version: int = 1
    breaks: int
    added: list[Difference]
    removed: list[Difference]
    tasks: list[TaskDifference]
    unknown: list[Unknown]
    notes: list[str]


def diff_files(planner: Planner, files: Files, progress: Progress) -> Diff:
    changes, notes = _changes(planner, files, progress)
    items = list(items_of(changes, planner.client))
    search, impacts = ImpactSearch(changes, planner.client, planner.reader, planner.settings), {}
    for done, item in enumerate(items):
        progress("following the removals", done, len(items))
        impacts[item] = search.of(item.urn) if item.change == "removed" else Impact()
    about = _read_about(planner.client, (urn for impact in impacts.values() for urn in impact.dependents))
    differences: dict[str, list[Difference]] = {"added": [], "removed": []}
    for item, impact in impacts.items():
        dependents = [_dependent(urn, about, is_sure=is_sure) for urn, is_sure in impact.dependents.items()]
        differences[item.change].append(
            Difference(
                **_named(item.urn),
                by=[Entity(**_named(urn)) for urn in item.by],
                dependents=sorted(dependents, key=_order),
                updated=[Entity(**_named(urn)) for urn in sorted(impact.updated)],
            )
        )
    return Diff(
        breaks=sum(bool(one.dependents) for one in differences["removed"]),
        added=sorted(differences["added"], key=_order),
        removed=sorted(differences["removed"], key=_order),
        tasks=list(task_differences(changes.values())),
        unknown=list(_unknown(changes.values())),
        notes=notes,
    )


def task_differences(changes: Iterable[TaskChange]) -> Iterator[TaskDifference]:
    for one in changes:
        before, after = (_in_words(edges or TaskEdges()) for edges in (one.before, one.after))
        if one.after is not None and before != after:
            added, removed = (
                [text for text in after if text not in before],
                [text for text in before if text not in after],
            )
            yield TaskDifference(**_named(one.urn), added=added, removed=removed)


def label_of(urn: str) -> str:
    kind, parts = Urn.parse(urn).entity_type, Urn.parse(urn).parts
    if kind == "schemaField":
        return f"{label_of(parts[0])}.{unquote(parts[1])}"
    return name_of(urn).removeprefix("task ") if kind in _KINDS else ":".join(parts)


def _changes(planner: Planner, files: Files, progress: Progress) -> tuple[dict[str, TaskChange], list[str]]:
    changes, gone, notes = list[TaskChange](), list[str](), []
    for plans in planner.plans(files, "comparing", progress, _FUTURE_MS):
        batch = planner.writer.prepare(plans, None, late=False)
        changes += map(_as_edited, changes_in(plans, batch, planner.settings))
        gone += (one.urn for one in batch.removals)
    if files.is_all:
        missing = missing_dags(planner, files, _FUTURE_MS)
        if len(missing.jobs) > _MAX_MISSING_DAGS and missing.exceeds(_MAX_MISSING_PERCENT):
            notes.append(
                f"{len(missing.jobs):,} of the catalog's {counted(missing.total, 'DAG')} are not in these files. That "
                "is too many to take for removed, so they were left out."
            )
        else:
            gone += (urn for jobs in missing.jobs.values() for urn in jobs)
    return {one.urn: one for one in (*changes, *removals_of(planner.client, gone))}, notes


def _as_edited(change: TaskChange) -> TaskChange:
    """Where the code and the SQL are the same, a difference comes from what this machine cannot see."""
    is_same = change.has_same_code and change.prediction and change.prediction.scripts and change.prediction.is_fixed
    if is_same and change.before and change.after:
        return change._replace(after=change.before._replace(jobs=change.after.jobs))
    return change


def _unknown(changes: Iterable[TaskChange]) -> Iterator[Unknown]:
    for one in changes:
        if one.prediction and one.prediction.unknown:
            lacks_sql = not one.prediction.knows_tables and not one.prediction.unknown[0].startswith("what ")
            yield Unknown(
                **_named(one.urn), reasons=list(one.prediction.unknown), is_relevant=one.is_edited or lacks_sql
            )


def _in_words(edges: TaskEdges) -> dict[str, None]:
    ends = {"reads": edges.inputs, "writes": edges.outputs, "follows": edges.jobs}
    tables = [f"{verb} {label_of(urn)}" for verb, urns in ends.items() for urn in sorted(urns)]
    return dict.fromkeys([*tables, *(f"{label_of(one)} -> {label_of(other)}" for one, other in sorted(edges.columns))])


def _named(urn: str) -> Json:
    kind = Urn.parse(urn).entity_type
    return {"kind": _KINDS.get(kind, kind), "name": label_of(urn), "urn": urn}


def _order(entity: Entity) -> tuple[int, str, str]:
    kinds = ["task", "table", "column"]
    return kinds.index(entity.kind) if entity.kind in kinds else len(kinds), entity.kind, entity.name


def _owner_of(urn: str) -> str:
    """A column has the owners of its table."""
    return Urn.parse(urn).parts[0] if urn.startswith("urn:li:schemaField:") else urn


def _read_about(client: MetahubClient, urns: Iterable[str]) -> Mapping[tuple[str, str], Json]:
    kinds = {urn: Urn.parse(urn).entity_type for urn in sorted(set(map(_owner_of, urns)))}
    wanted = {urn: ["ownership", *filter(None, [_TITLES.get(kind)])] for urn, kind in kinds.items()}
    return {place: one.value for place, one in client.get_versioned(wanted).items()}


def _dependent(urn: str, about: Mapping[tuple[str, str], Json], *, is_sure: bool) -> Dependent:
    named = _named(urn)
    owners = about.get((_owner_of(urn), "ownership"), {}).get("owners", ())
    named["name"] = about.get((urn, _TITLES.get(named["kind"], "")), {}).get("title") or named["name"]
    return Dependent(
        **named, owners=sorted({unquote(Urn.parse(one["owner"]).parts[0]) for one in owners}), is_sure=is_sure
    )
