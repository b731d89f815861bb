"""PostgreSQL's types. Built-in ones are spelt as SQLAlchemy spells them, which is what the official source shows."""

import re
from typing import NamedTuple

from airflow_provider_metahub.ingestion.databases.catalog import ColumnType, Kind, Values


class BaseType(NamedTuple):
    """The row of pg_type for a type, or for what a domain is ultimately made of."""

    name: str
    #: b for base, c for composite, e for enum, r and m for ranges.
    form: str
    category: str
    #: Some domain on the way forbids nulls.
    not_null: bool


_GROUPS: dict[tuple[Kind, Values], str] = {
    ("Number", "integer"): "int2 int4 int8",
    ("Number", "decimal"): "numeric float4 float8",
    ("Number", "comparable"): "money",
    ("Boolean", "comparable"): "bool",
    ("Date", "time"): "date",
    ("Time", "time"): "time timetz timestamp timestamptz",
    ("Time", "comparable"): "interval",
    ("String", "comparable"): "text varchar bpchar char name citext uuid inet cidr macaddr macaddr8 oid ltree pg_lsn",
    ("String", "opaque"): "xml jsonpath tsquery regconfig",
    ("Bytes", "comparable"): "bit varbit",
    ("Bytes", "opaque"): "bytea tsvector regclass geometry geography raster point line lseg box path polygon circle",
    ("Record", "comparable"): "jsonb",
    ("Record", "opaque"): "json",
    ("Map", "opaque"): "hstore",
    ("Array", "opaque"): "vector halfvec sparsevec",
}
_BY_NAME = {name: meaning for meaning, names in _GROUPS.items() for name in names.split()}
_BY_CATEGORY: dict[str, tuple[Kind, Values]] = {
    "A": ("Array", "opaque"),
    "C": ("Record", "opaque"),
    "E": ("Enum", "comparable"),
    "R": ("String", "comparable"),
    "S": ("String", "comparable"),
}
_RENAMED = {"character varying": "VARCHAR", "character": "CHAR", "name": "VARCHAR", '"char"': "VARCHAR"}
_BUILT_IN = re.compile(
    r"smallint|integer|bigint|real|boolean|double precision|bit varying|time(stamp)? with(out)? time zone"
    r"|(int4|int8|num|date|ts|tstz)(multi)?range"
)
_MODIFIER = re.compile(r"\([\d,-]+\)")


def column_type(formatted: str, base: BaseType, collation: str | None) -> ColumnType:
    """`formatted` is what `format_type` gives."""
    by_name = _BY_NAME.get(base.name) if base.form == "b" else None
    kind, values = by_name or _BY_CATEGORY.get(base.category, ("Null", "opaque"))
    element = formatted.removesuffix("[]")
    native = _native(element) + formatted[len(element) :]
    return ColumnType(kind, f"{native} COLLATE {collation}" if collation else native, values)


def _native(formatted: str) -> str:
    name = _MODIFIER.sub("", formatted)
    if name in _RENAMED:
        return formatted.replace(name, _RENAMED[name])
    if name == "interval" or name.startswith("interval "):
        return formatted.replace("interval", "INTERVAL").replace("(", " (")
    if name in _BY_NAME or _BUILT_IN.fullmatch(name):
        return formatted.upper().replace(",", ", ")
    return formatted
