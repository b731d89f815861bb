"""A task's `dataJobInputOutput`: as it is stored, as it should be, and the write that leads from one to the other."""

from collections import defaultdict
from collections.abc import Iterator

from airflow_provider_metahub.lineage.proposals.writes import Json, Writes
from airflow_provider_metahub.model.operations import COLUMNS, JOB_KEYS, JOB_LISTS, Operations

ASPECT = "dataJobInputOutput"
INPUTS, OUTPUTS, JOBS = "inputDatasetEdges", "outputDatasetEdges", "inputDatajobEdges"
# A column entry has no field for a mark. Its operation is shown as the task's logic unless it is empty, and no other
# writer leaves it so. The first release used a word.
_OUR_OPERATION, _EARLIER_OPERATION = "", "AIRFLOW_TASK"

# The field and the destination of an edge; the upstream and the downstream field of a column edge.
Key = tuple[str, str]
Column = tuple[str, str]


class JobAspect:
    """Change `edges`, `listed`, `columns` (ours) and `other_columns` (whole entries), and then `write`."""

    def __init__(self, writes: Writes, urn: str) -> None:
        self._writes, self._urn = writes, urn
        self._stored = writes.value(urn, ASPECT)
        entries = self._stored.get(COLUMNS, ())
        self.edges: dict[Key, Json] = {
            (field, edge["destinationUrn"]): edge for field in JOB_LISTS for edge in self._stored.get(field, ())
        }
        self.listed = {(field, one) for field, name in JOB_LISTS.items() for one in self._stored.get(name, ())}
        self.columns = {column for entry in entries if _is_ours(entry) for column in columns_of(entry)}
        self.other_columns = [entry for entry in entries if not _is_ours(entry)]
        self._before = dict(self.edges), set(self.listed), set(self.columns), list(self.other_columns)

    def write(self, note: str, *, is_news: bool, may_race: bool) -> None:
        """`is_news` says that the note has to be stored even if nothing else has changed."""
        operations = {entry.get("transformOperation") for entry in self._stored.get(COLUMNS, ())}
        is_changed = self._before != (self.edges, self.listed, self.columns, self.other_columns)
        if self._writes.blind:
            self._add_unseen()
        # A patch would fail on others' column entries, or rewrite them.
        elif may_race and operations <= {_OUR_OPERATION} and (patch := self._additions()).items:
            self._writes.patch(self._urn, ASPECT, patch, note=note)
        elif is_changed or is_news or _EARLIER_OPERATION in operations:
            edges = {field: [edge for key, edge in self.edges.items() if key[0] == field] for field in JOB_LISTS}
            value = self._stored | edges | self._lists() | {COLUMNS: [*self.other_columns, *self._entries()]}
            self._writes.replace(self._urn, ASPECT, value, note, guarded=True)

    def _additions(self) -> Operations:
        """Empty if anything has to be removed. Additions need no guard, so a task's indexes need not take turns."""
        (edges, listed, columns, _), patch = self._before, Operations()
        if edges.keys() <= self.edges.keys() and columns <= self.columns:
            for key in sorted(key for key, edge in self.edges.items() if edge != edges.get(key)):
                patch.add(*key, value=self.edges[key])
            for upstream, downstream in sorted(self.columns - columns):
                patch.add(COLUMNS, _OUR_OPERATION, downstream, "NONE", upstream, value={"confidenceScore": 1.0})
            # The lists can only be replaced. What a concurrent index loses by that, the end of the DAG run restores.
            for name, urns in self._lists().items() if listed != self.listed else ():
                patch.add(name, value=urns)
        return patch

    def _add_unseen(self) -> None:
        """Only the generic form cannot fail on what is stored. It cannot reach single column entries."""
        patch = Operations()
        for (field, urn), edge in sorted(self.edges.items()):
            patch.add(field, urn, value=edge)
            patch.add(JOB_LISTS[field], urn, value=urn)
        if self.columns and not self._writes.late:
            patch.add(COLUMNS, value=self._entries())
        self._writes.patch(self._urn, ASPECT, patch, keys=JOB_KEYS)

    def _lists(self) -> dict[str, list[str]]:
        return {name: sorted(urn for one, urn in self.listed if one == field) for field, name in JOB_LISTS.items()}

    def _entries(self) -> list[Json]:
        upstreams = defaultdict(list)
        for upstream, downstream in sorted(self.columns):
            upstreams[downstream].append(upstream)
        kinds = {"upstreamType": "FIELD_SET", "downstreamType": "FIELD", "transformOperation": _OUR_OPERATION}
        return [{**kinds, "upstreams": urns, "downstreams": [downstream]} for downstream, urns in upstreams.items()]


def columns_of(entry: Json) -> Iterator[Column]:
    return ((up, down) for up in entry.get("upstreams", ()) for down in entry.get("downstreams", ()))


def _is_ours(entry: Json) -> bool:
    return entry.get("transformOperation") in (_OUR_OPERATION, _EARLIER_OPERATION)
