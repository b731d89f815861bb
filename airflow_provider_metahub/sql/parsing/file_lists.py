"""DuckDB's `read_parquet(['a', 'b'])` reads each file of its list."""

import re
from functools import reduce

from sqlglot import exp

from airflow_provider_metahub.sql.steps import Node

_READER = re.compile(r"read_?(parquet|csv|json|ndjson)(_auto)?|parquet_scan")


def unite_file_lists(tree: Node) -> None:
    """Replace each such call with a union of one call for each file."""
    for files in list(tree.find_all(exp.Array)):
        call = files.parent
        table = call.parent if isinstance(call, exp.Func) else None
        if (
            not isinstance(table, exp.Table)
            or len(files.expressions) < 2
            or files.index
            or files.arg_key == "expression"
        ):
            continue
        if _READER.fullmatch(call.name.lower() if isinstance(call, exp.Anonymous) else call.key):
            reads = (exp.Table(this=exp.ReadParquet(expressions=[file])) for file in files.expressions)
            queries: list[Node] = [exp.Select(expressions=[exp.Star()], from_=exp.From(this=read)) for read in reads]
            united = reduce(lambda left, right: exp.Union(this=left, expression=right, by_name=True), queries)
            kept = {key: table.args[key] for key in ("alias", "joins", "pivots") if table.args.get(key)}
            table.replace(exp.Subquery(this=united, **kept))
