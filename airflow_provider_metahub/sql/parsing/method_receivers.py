"""In `f(a).g()`, sqlglot takes all before the last dot for a function's schema, and turns its columns into names."""

from sqlglot import exp

from airflow_provider_metahub.sql.steps import Node


def restore_receivers(tree: Node) -> None:
    """Make columns of them again."""
    calls = [dot for dot in tree.find_all(exp.Dot) if isinstance(dot.expression, exp.Func)]
    receivers = {id(call.this) for call in calls}
    # The outermost calls hold the others.
    for call in (call for call in calls if id(call) not in receivers):
        for node in list(call.this.walk()):
            if (parts := _name_parts(node)) and len(parts) <= 4 and _is_value(node) and not is_bound(parts[0]):
                node.replace(exp.column(*reversed(parts)))


def _name_parts(node: Node) -> list[Node]:
    parts = list(node.flatten(unnest=False)) if type(node) is exp.Dot else [node]
    return parts if all(type(part) is exp.Identifier for part in parts) else []


def _is_value(node: Node) -> bool:
    parent = node.parent
    if isinstance(parent, exp.Kwarg | exp.PropertyEQ | exp.Anonymous):
        return bool(node.arg_key != "this")
    if isinstance(parent, exp.Alias | exp.Lambda | exp.Ordered | exp.Where):
        return bool(node.arg_key == "this")
    operations = exp.Func | exp.Binary | exp.Unary | exp.Predicate | exp.Bracket | exp.Select | exp.Window | exp.Tuple
    return isinstance(parent, operations) and not isinstance(parent, exp.Dot) and node.arg_key != "alias"


def is_bound(name: Node) -> bool:
    """Whether it is the variable of a lambda around it."""
    binder = name.find_ancestor(exp.Lambda)
    while binder and all(one.name.lower() != name.name.lower() for one in binder.expressions):
        binder = binder.find_ancestor(exp.Lambda)
    return binder is not None
