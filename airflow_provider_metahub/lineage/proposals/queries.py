"""The SQL that a task's page shows: that of its newest successful run which had any and still counts."""

import re
from collections.abc import Callable, Sequence

from airflow_provider_metahub.lineage.proposals.history import Stamp
from airflow_provider_metahub.lineage.proposals.writes import Json, Writes

ASPECT = "dataTransformLogic"
_NOTE = re.compile(r"-of-(\d+)\.(\d+)\.(\d+)$")


def write(
    writes: Writes, urn: str, statements: Sequence[str], stamp: Stamp, counts: Callable[[Stamp], bool], *, guarded: bool
) -> None:
    if writes.blind:
        if statements:
            writes.refresh(urn, ASPECT, _logic(statements))
        return
    own = (*stamp.place, writes.report.time_ms)
    noted = _NOTE.search(writes.note(urn, ASPECT))
    stored = tuple(map(int, noted.groups())) if noted else (0, 0, 0)
    if statements and counts(stamp) and own >= stored:
        writes.replace(urn, ASPECT, _logic(statements), "-of-{}.{}.{}".format(*own), guarded=guarded)
    elif writes.value(urn, ASPECT).get("transforms") and not counts(Stamp(stored[0], stored[1])):
        writes.replace(urn, ASPECT, {"transforms": []}, guarded=guarded)


def _logic(statements: Sequence[str]) -> Json:
    """DataHub's pages show only the first transform."""
    text = ";\n\n".join(one.rstrip().removesuffix(";") for one in statements) if statements[1:] else statements[0]
    return {"transforms": [{"queryStatement": {"value": text, "language": "SQL"}}]}
