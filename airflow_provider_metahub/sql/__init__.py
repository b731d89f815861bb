"""Table and column lineage of SQL scripts. Importing this package does not load the parser."""

from airflow_provider_metahub.sql.analysis.results import ColumnEdge
from airflow_provider_metahub.sql.lineage import SqlLineage, parse_lineage

__all__ = ["ColumnEdge", "SqlLineage", "parse_lineage"]
