"""When each column edge was last seen.

A column entry has no field for that. It is taken to be when the less recent of its two datasets was, and the few that
are older are listed in a property of the output's edge.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache

from airflow_provider_metahub.lineage.budget import MAX_COLUMN_CHARACTERS, MAX_COLUMN_EDGES
from airflow_provider_metahub.lineage.proposals.history import Stamp
from airflow_provider_metahub.lineage.proposals.job_aspect import INPUTS, OUTPUTS, Column, Key
from airflow_provider_metahub.lineage.proposals.task_lineage import digest
from airflow_provider_metahub.model.urns import Urn

Stamps = dict[Column, Stamp]


def ends(column: Column) -> tuple[Key, Key]:
    return (INPUTS, _dataset_of(column[0])), (OUTPUTS, _dataset_of(column[1]))


def read(columns: Iterable[Column], seen: Mapping[Key, Stamp], lists: Iterable[str], otherwise: Stamp) -> Stamps:
    older: dict[str, Stamp] = {}
    for group in filter(None, ";".join(lists).split(";")):
        run_time_ms, attempt, *digests = group.split()
        older |= dict.fromkeys(digests, Stamp(int(run_time_ms), int(attempt)))
    return {one: (older and older.get(digest(one))) or _implied(one, seen, otherwise) for one in columns}


def lists_of(stamps: Stamps, seen: Mapping[Key, Stamp]) -> dict[Key, str]:
    """The text for each output that needs one."""
    groups: dict[Key, dict[Stamp, list[str]]] = defaultdict(lambda: defaultdict(list))
    for column, stamp in stamps.items():
        if stamp < _implied(column, seen, stamp):
            groups[ends(column)[1]][stamp].append(digest(column))
    return {
        key: ";".join(" ".join([*map(str, stamp.place), *sorted(each)]) for stamp, each in sorted(older.items()))
        for key, older in groups.items()
    }


def within_limits(stamps: Stamps) -> Stamps:
    """The most recent that fit."""
    kept, room = {}, MAX_COLUMN_CHARACTERS
    for column in sorted(stamps, key=lambda one: (stamps[one], one[::-1]), reverse=True)[:MAX_COLUMN_EDGES]:
        if (room := room - len(column[0]) - len(column[1])) >= 0:
            kept[column] = stamps[column]
    return kept


def _implied(column: Column, seen: Mapping[Key, Stamp], otherwise: Stamp) -> Stamp:
    return Stamp(*min((seen[key] for key in ends(column) if key in seen), default=otherwise).place)


@lru_cache(2 * MAX_COLUMN_EDGES)
def _dataset_of(field: str) -> str:
    return Urn.parse(field).parts[0]
