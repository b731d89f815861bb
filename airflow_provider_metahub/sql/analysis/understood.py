"""The parts of sqlglot's trees that the analysis knows. Any other gives a problem, and no column edge."""

from functools import cache

from sqlglot import exp

from airflow_provider_metahub.sql.steps import Node

# These choose or order rows, and so have no part in a column's value.
_ROW_CLAUSES = (
    "cluster connect distinct distribute format group having hint limit locks offset operation_modifiers options order "
    "prewhere qualify sample settings sort where"
)
_CLAUSES = {
    key: frozenset(names.split())
    for key, names in {
        "select": f"{_ROW_CLAUSES} exclude expressions for_ from_ into joins kind laterals match windows with_",
        **dict.fromkeys(("union", "intersect", "except"), f"{_ROW_CLAUSES} expression for_ kind on side this with_"),
        "subquery": f"{_ROW_CLAUSES} alias joins laterals pivots this with_",
        "table": "alias catalog changes db format hints indexed joins laterals partition pattern pivots "
        "rows_from sample system_time this version when",
        "join": "expressions hint kind match_condition method on pivots side this using",
        "lateral": "alias this",
        "unnest": "alias expressions joins laterals offset offset_base pivots",
        "values": "alias expressions joins laterals limit offset order pivots",
        "star": "except_ rename replace",
        "insert": "alternative conflict expression hint partition returning settings source stored this "
        "using where with_",
        "update": "alternative expressions from_ hint limit options order returning this where with_",
        "merge": "on returning this using using_cond whens with_",
    }.items()
}
# Besides functions and operators, the value of these is computed from their parts.
_VALUES = """
    alias atindex attimezone distinct filter formatjson formatphrase fromtimezone havingmax ignorenulls interval
    introducer jsonkeyvalue jsonpath jsonvalue lambda limit offset oncondition order ordered
    overflowtruncatebehavior prior querytransform respectnulls scoperesolution slice teradataconversion
    teradatanamed teradatatitle translatecharacters tuple variadic where windowspec withingroup xmlkeyvalueoption
    xmlnamespace
"""


def unknown_clause(node: Node) -> str | None:
    """The problem, if it has one. A clause that is only a flag changes no column."""
    known = _CLAUSES.get(node.key)
    for name, value in node.args.items() if known else ():
        if value and value is not True and name not in known:  # type: ignore[operator]
            return f"the {name.strip('_').upper()} of a {node.key.upper()} is not understood"
    return None


@cache
def is_computed_from_parts(kind: type) -> bool:
    return issubclass(kind, exp.Condition | exp.Func) or kind.__name__.lower() in _VALUES.split()
