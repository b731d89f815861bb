"""ClickHouse and SQLite take a table after IN, where sqlglot sees a column."""

from sqlglot import exp

from airflow_provider_metahub.sql.steps import Node


def select_from_operands(tree: Node) -> None:
    """A name that the statement itself gives to a value stays a value."""
    for test in list(tree.find_all(exp.In)):
        name = test.args.get("field")
        if not isinstance(name, exp.Column) or len(name.parts) > 2:
            continue
        given = (
            one.alias.lower() for one in tree.find_all(exp.Alias, exp.CTE) if one.args.get("scalar", one.key == "alias")
        )
        if name.table or name.name.lower() not in given:
            table = exp.Table(this=name.this, db=name.args.get("table"))
            test.set("field", None)
            test.set("query", exp.Subquery(this=exp.Select(expressions=[exp.Star()], from_=exp.From(this=table))))
