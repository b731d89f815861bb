"""MySQL's types, spelt as SQLAlchemy spells them, which is what the official source shows."""

import re
from functools import lru_cache

from airflow_provider_metahub.ingestion.databases.catalog import ColumnType, Kind, Values

_GROUPS: dict[tuple[Kind, Values], str] = {
    ("Number", "integer"): "tinyint smallint mediumint int bigint year",
    ("Number", "decimal"): "decimal float double",
    ("String", "comparable"): "char varchar tinytext text mediumtext longtext set uuid inet4 inet6",
    ("Enum", "comparable"): "enum",
    ("Date", "time"): "date",
    ("Time", "time"): "time datetime timestamp",
    ("Record", "opaque"): "json",
    ("Array", "opaque"): "vector",
    ("Bytes", "opaque"): "bit binary varbinary tinyblob blob mediumblob longblob geometry point linestring polygon "
    "multipoint multilinestring multipolygon geometrycollection geomcollection",
}
_BY_NAME = {name: meaning for meaning, names in _GROUPS.items() for name in names.split()}
_TYPE = re.compile(r"(\w*)(\(.*\))?((?: unsigned| zerofill)*)", re.DOTALL)


@lru_cache(maxsize=4096)
def column_type(
    declared: str, collation: str | None = None, table_collation: str | None = None, is_printed: bool = False
) -> ColumnType:
    """`declared` is COLUMN_TYPE. `is_printed` says whether the server repeats the table's collation on its columns."""
    found = _TYPE.match(declared)
    assert found
    name, arguments, flags = found.groups("")
    kind, values = _BY_NAME.get(name, ("Null", "opaque"))
    if name not in ("enum", "set"):
        arguments = arguments.replace(",", ", ")
    native = ("INTEGER" if name == "int" else name.upper()) + arguments + flags.upper()
    if collation and collation != table_collation:
        native += f" CHARACTER SET {collation.partition('_')[0]} COLLATE {collation}"
    elif collation and is_printed:
        native += f" COLLATE {collation}"
    return ColumnType(kind, native, values)
