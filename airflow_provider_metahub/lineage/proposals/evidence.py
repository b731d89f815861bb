"""What told of an edge, and what the DAG file alone says of a task that has not run.

An edge can be ruled out by the file only if the file told of it.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from msgspec import Struct

from airflow_provider_metahub.lineage.proposals.task_lineage import CONF, DECLARED, SQL, Lineage, digest
from airflow_provider_metahub.lineage.report import Observed, Script
from airflow_provider_metahub.lineage.settings import Settings
from airflow_provider_metahub.model.urns import Urn, escape

if TYPE_CHECKING:
    from airflow_provider_metahub.sql.analysis.shapes import Shape

# Of an edge from the first release, or from DataHub's own plugin.
UNSTATED = "unstated"
# A change of these gives a task other edges, just as a change of the task does.
_SHAPING = (
    "dataset_env",
    "dataset_naming",
    "dataset_pattern",
    "path_specs",
    "fold_partitions",
    "capture_cursors",
    "capture_airflow_assets",
    "enable_extractors",
    "openlineage_facets",
)


def definition_in(observed: Observed, lineage: Lineage, settings: Settings) -> str:
    """A digest of all that decides a task's edges. It begins with that of the task's own code."""
    shaping = (getattr(settings, name) for name in _SHAPING)
    return observed.code + digest(observed.definition, lineage.fixed, *shaping)


def code_in(definition: str) -> str:
    return definition[: -len(digest())]


class Prediction(Struct, frozen=True):
    """`unknown` says what only a run can tell. `scripts` have the task's values, and must not leave the process."""

    lineage: Lineage
    definition: str
    knows_tables: bool = False
    """The task does nothing but run SQL, and all the tables of that are known."""
    knows_columns: bool = False
    knows_declared: bool = True
    """No run decides the name of an inlet, an outlet or another argument."""
    is_fixed: bool = False
    """Templates reach no further than the literals of its SQL."""
    is_unplaced: bool = False
    """Its tables may be in other schemas, since the database did not tell its search path."""
    shapes: "Mapping[str, Shape]" = {}
    dropped: frozenset[str] = frozenset()
    unknown: tuple[str, ...] = ()
    scripts: tuple[Script, ...] = ()

    def rules_out(self, evidence: str | None) -> bool:
        """Whether a task has lost an edge of this kind that the prediction lacks."""
        if evidence in (CONF, UNSTATED):
            return self.knows_tables and self.is_fixed
        return (evidence == DECLARED and self.knows_declared) or (evidence == SQL and self.knows_tables)

    def rules_out_column(self, upstream: str, downstream: str) -> bool:
        """The same for a column edge that SQL told of."""
        source, (target, name) = Urn.parse(upstream).parts[0], Urn.parse(downstream).parts
        if not (self.knows_tables and (shape := self.shapes.get(target))):
            return False
        is_unfilled = shape.filled is not None and name.lower() not in {escape(one).lower() for one in shape.filled}
        return is_unfilled or (self.knows_columns and source in self.lineage.inputs)
