"""The checks of this package fail on a break, and only then."""

import pytest

from tests.compatibility.contents import lacking
from tests.compatibility.surface.comparison import breaks
from tests.compatibility.surface.signatures import of_constructor, of_function


def released(urn, aspect=None, *, mode="SYNC", **options): ...


def changes(old, new, key="emit()"):
    return [sentence.removeprefix(f"{key}: ") for sentence in breaks({key: old}, {key: new})]


@pytest.mark.parametrize(
    ("today", "expected"),
    [
        (lambda entity, aspect=None, *, mode="SYNC", **options: 0, ["lost urn", "entity is new and required"]),
        (lambda urn, kind=None, aspect=None, *, mode="SYNC", **options: 0, ["aspect is no longer argument 2"]),
        (lambda urn, *, aspect=None, mode="SYNC", **options: 0, ["aspect is no longer argument 2"]),
        (lambda urn, /, aspect=None, *, mode="SYNC", **options: 0, ["urn can no longer be given by name"]),
        (lambda urn, aspect, *, mode="SYNC", **options: 0, ["aspect lost its default"]),
        (lambda urn, aspect=None, *, mode="SYNC", actor, **options: 0, ["actor is new and required"]),
        (lambda urn, aspect=None, **options: 0, ["lost mode"]),
        (lambda urn, aspect=None, *, mode="SYNC": 0, ["lost **kwargs"]),
        (lambda urn, aspect=None, *, mode="ASYNC", **options: 0, ["the default of mode was 'SYNC' and is 'ASYNC'"]),
    ],
)
def test_a_broken_signature_is_named(today, expected):
    assert changes(of_function(released), of_function(today)) == expected


def annotated(urn: str, aspect: object = None, *, mode: str = "SYNC", **rest: int) -> None: ...


@pytest.mark.parametrize(
    "today",
    [
        annotated,
        lambda urn, aspect=None, actor=None, *, force=False, mode="SYNC", **options: 0,
        lambda urn=None, aspect=None, mode="SYNC", **options: 0,
    ],
)
def test_a_signature_may_grow(today):
    assert changes(of_function(released), of_function(today)) == []


def test_an_argument_that_had_no_usable_name_may_get_another():
    assert changes(of_function(lambda message, /: 0), of_function(lambda text, status=None: 0)) == []


def test_names_may_come_and_not_go():
    recorded = {"Mode": ["SYNC", "ASYNC"], "emit()": [], "Hook.conn_type": "rest"}

    assert breaks(recorded, recorded | {"Mode": ["BATCH", "ASYNC", "SYNC"], "read()": ["urn"]}) == []
    assert breaks(recorded, {"Mode": ["SYNC"], "Hook.conn_type": "http"}) == [
        "Mode: lost ASYNC",
        "emit(): is gone",
        "Hook.conn_type: was 'rest' and is 'http'",
    ]


def test_a_base_class_may_not_ask_more_of_its_subclasses():
    assert changes(["act"], [], "Action must define") == []
    assert changes(["act"], ["act", "close"], "Action must define") == ["close is new"]


def test_arguments_may_move_between_bases_but_not_get_lost_there():
    class Base:
        def __init__(self, *, urn, conn_id="default", **kwargs): ...

    class Layered(Base):
        def __init__(self, *, partition=None, **kwargs): ...

    class Flat:
        def __init__(self, *, conn_id="default", partition=None, urn, **kwargs): ...

    class Closed(Base):
        def __init__(self, *, urn, partition=None): ...

    layered, flat, closed = (
        of_constructor(cls, owns=lambda function: getattr(function, "__module__", None) == __name__)
        for cls in (Layered, Flat, Closed)
    )

    assert changes(layered, flat) == changes(flat, layered) == []
    assert changes(layered, closed) == ["lost **kwargs", "lost conn_id"]


def test_stored_contents_may_gain_fields_but_not_lose_or_repeat_any():
    stored = {"job": {"name": "load", "edges": [{"to": "a"}, {"to": "b"}]}}

    assert lacking(stored, {"job": {"name": "load", "edges": [{"to": "b", "new": 1}, {"to": "a"}], "new": 1}}) == []
    assert lacking(stored, {"job": {"edges": [{"to": "a"}, {"to": "c"}]}}) == [
        "/job/name is gone",
        "/job/edges lost {'to': 'b'}",
    ]
    assert lacking(stored, {"job": {"name": "lead", "edges": [{"to": "a"}, {"to": "b"}, {"to": "b"}]}}) == [
        "/job/name was 'load' and is 'lead'",
        "/job/edges had 2 items and has 3",
    ]
