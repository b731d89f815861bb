"""Names of tables and files, as a script writes them."""

import re
from typing import NamedTuple

_PART = re.compile(r'"((?:[^"]|"")*)"|`([^`]*)`|\[([^\]]*)\]|\'([^\']*)\'|([^.\s]+)|(?<=\.)(?=\.)')
_PLAIN = re.compile(r"[#@]{0,2}[\w$#*-]*")
_URI = re.compile(r"([a-z][\w+]*)://(?:([^/]*)@)?([^/?*]+)([^?*]*)", re.IGNORECASE)
_STORES = {
    **dict.fromkeys(("s3", "s3a", "s3n", "s3gov", "s3china"), "s3"),
    **dict.fromkeys(("abfs", "abfss", "az", "azure", "wasb", "wasbs"), "abs"),
    "gs": "gcs",
    "gcs": "gcs",
    "hdfs": "hdfs",
}
_AZURE_ACCOUNT = re.compile(r"[\w-]+\.(?:blob|dfs)\.core\.[\w.]+(?::\d+)?", re.IGNORECASE)


class UnreadableError(Exception):
    """A statement cannot be followed. The message never holds a value from the SQL."""


class UnparsedError(UnreadableError):
    """The parser refuses a statement, whose tables may still be found without it."""


class Word(NamedTuple):
    text: str
    quoted: bool = False


Name = tuple[Word, ...]


class Place(NamedTuple):
    """The parts of a name as the database stores them. One that is not known is None."""

    database: str | None
    schema: str | None
    table: str


class Location(NamedTuple):
    """A path in an object store, named as DataHub's sources for those stores name it."""

    platform: str
    path: str


def split_name(text: str, dialect: str) -> Name:
    """The parts of a dotted name. The middle part of `db..t` is empty."""
    words = [_word(match) for match in _PART.finditer(text)]
    if dialect == "bigquery":
        words = [Word(part, word.quoted) for word in words for part in word.text.split(".")]
    return checked_name(tuple(words), dialect)


def checked_name(name: Name, dialect: str) -> Name:
    if dialect == "tsql" and len(name) > 3:
        raise UnreadableError("a table is on a linked server, whose name in the catalog is not known")
    if not name or not name[-1].text or any(_is_computed(word) for word in name):
        raise UnreadableError("a table's name is not written out")
    return name


def location_of(uri: str, dialect: str = "") -> Location | None:
    """None for stages and for files local to a database server, which have no name in the catalog."""
    match = _URI.match(uri)
    if not match:
        # DuckDB runs within its caller. A relative path does not say which file it is.
        is_callers = dialect == "duckdb" and uri.startswith("/") and not uri.startswith("/dev/")
        path = uri.partition("*")[0].rpartition("/")[0] if "*" in uri else uri
        return Location("file", path.rstrip("/")) if is_callers and path.rstrip("/") else None
    scheme, user, host, path = match.groups()
    is_account = _AZURE_ACCOUNT.fullmatch(host)
    if not (store := "abs" if is_account else _STORES.get(scheme.lower())):
        return None
    # Azure's container is before the @, or else first in the path, and its account is no part of the name.
    path = ((user or "") if store == "abs" and (is_account or user) else host) + path
    path = path.rpartition("/")[0] if uri[match.end() :].startswith("*") else path
    return Location(store, path.strip("/")) if path.strip("/") else None


def _word(match: re.Match[str]) -> Word:
    text = match[match.lastindex] if match.lastindex else ""
    return Word(text.replace('""', '"'), quoted=match.lastindex not in (None, 5))


def _is_computed(word: Word) -> bool:
    if word.quoted:
        return "{{" in word.text or "${" in word.text
    return word.text.startswith("$") or not _PLAIN.fullmatch(word.text)
