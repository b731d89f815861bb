"""Reading CREATE TABLE and CREATE VIEW."""

from dataclasses import replace

from airflow_provider_metahub.sql.names import Word, location_of
from airflow_provider_metahub.sql.parsing.token_cursor import STRING, TokenCursor
from airflow_provider_metahub.sql.steps import Create, Node, Problem, Run, Step, Transfer

_TEMPORARY = frozenset({"TEMP", "TEMPORARY", "VOLATILE"})
_OTHER_OBJECTS = (
    *("FUNCTION", "INDEX", "TRIGGER", "SCHEMA", "DATABASE", "TYPE", "STREAM", "TASK", "PIPE", "RULE", "POLICY"),
    *("PUBLICATION", "EVENT", "MACRO", "ON", "AS", "("),
)
_CONSTRAINTS = frozenset({"CONSTRAINT", "PRIMARY KEY", "PRIMARY", "FOREIGN KEY", "FOREIGN", "UNIQUE", "CHECK", "LIKE"})
_INDEXES = frozenset({"KEY", "INDEX", "FULLTEXT", "SPATIAL", "EXCLUDE", "PERIOD"})
_AFTER_WITH = frozenset({"DATA", "NO", "CHECK", "LOCAL", "CASCADED", "READ"})


def read_create(statement: TokenCursor) -> list[Step]:
    kind = statement.find(
        "TABLE", "VIEW", "DICTIONARY" if statement.grammar.dialect == "clickhouse" else "", *_OTHER_OBJECTS
    )
    if kind is None or statement.at(kind) in _OTHER_OBJECTS or statement.at(kind + 1) == "FUNCTION":
        return []
    temporary = bool(_TEMPORARY & set(statement.words[:kind])) or statement.at(0) == "CACHE"
    statement.position = kind + 1
    if_missing = statement.take("IF", "NOT", "EXISTS")
    name = statement.name()
    if statement.take("ON", "CLUSTER"):
        statement.text()
    if statement.grammar.dialect == "clickhouse" and statement.at(kind) == "VIEW" and statement.skip_past("TO"):
        name = statement.name()
    is_view = statement.at(kind) == "VIEW" and "MATERIALIZED" not in statement.words[:kind]
    with_data = list(statement.words[-2:]) != ["NO", "DATA"]
    step = Create(name, temporary=temporary, if_missing=if_missing, is_view=is_view, with_data=with_data)
    step = _with_definitions(step, statement)
    if statement.at(kind) == "DICTIONARY":
        return [step, _dictionary_source(step, statement)]
    start = _query_start(statement)
    if start is not None:
        by_name = statement.grammar.dialect == "mysql" and statement.at(kind) == "TABLE"
        return [replace(step, query=read_query(_without_options(statement.part(start))), by_name=by_name)]
    return _without_query(step, statement)


def read_query(query: TokenCursor) -> Node:
    if query.take("TABLE"):
        sql = f"SELECT * FROM {query.part(1).source()}"
        return query.grammar.parse(query.grammar.tokenize(sql)[0], sql)
    return query.parse()


def column_names(definitions: TokenCursor) -> tuple[Word, ...]:
    names, open_types = [], 0
    for item in definitions.items():
        words = [item.at(index) for index in item.outer()]
        # The commas of `STRUCT<a INT, b INT>` separate no columns.
        if open_types <= 0 and not is_constraint(item):
            names.append(item.word())
        open_types = max(open_types, 0) + words.count("<") - words.count(">")
    return tuple(names)


def is_constraint(item: TokenCursor) -> bool:
    if item.peek() in _INDEXES:
        # `key varchar(10)` is a column; `KEY by_name (name)` is not.
        inner = item.find("(")
        return inner is not None and not item.at(inner + 1).isdigit() and item.at(inner + 1) != "MAX"
    return item.peek() in _CONSTRAINTS


def _with_definitions(step: Create, statement: TokenCursor) -> Create:
    if statement.peek() != "(" or statement.peek(1) in ("SELECT", "WITH", "("):
        return step
    definitions = statement.group()
    like = next((item.name() for item in definitions.items() if item.take("LIKE")), None)
    columns = column_names(definitions) + _partition_columns(statement.part(statement.position))
    return replace(step, columns=columns, like=like)


def _partition_columns(options: TokenCursor) -> tuple[Word, ...]:
    """Hive declares them, with a type, apart from the other columns."""
    if not options.skip_past("PARTITIONED", "PARTITIONED BY"):
        return ()
    options.take("BY")
    items = options.group().items() if options.peek() == "(" else []
    return tuple(item.word() for item in items if item.at(1) not in ("", "("))


def _query_start(statement: TokenCursor) -> int | None:
    for index in statement.outer():
        word, following = statement.at(index), statement.at(index + 1)
        if word == "AS" and following in ("SELECT", "SEL", "WITH", "(", "VALUES", "TABLE", "FROM", "PIVOT", "UNPIVOT"):
            return index + 1
        if word == "SELECT" or (word, following) == ("(", "SELECT"):
            return index
    return None


def _without_options(query: TokenCursor) -> TokenCursor:
    """Drop what follows the query, such as WITH NO DATA."""
    for index in query.outer():
        word, following = query.at(index), query.at(index + 1)
        if index and (
            (word == "WITH" and following in _AFTER_WITH)
            or (word, following) in (("ON", "COMMIT"), ("DISTRIBUTED", "BY"), ("DISTRIBUTED", "RANDOMLY"))
        ):
            return query.part(0, index)
    return query


def _without_query(step: Create, options: TokenCursor) -> list[Step]:
    if options.skip_past("CLONE") or (options.grammar.dialect == "bigquery" and options.take("COPY")):
        return [replace(step, clone=options.name())]
    if options.take("LIKE") or (options.grammar.dialect == "clickhouse" and options.take("AS")):
        return [replace(step, like=options.name())]
    return [step, *_external_location(step, options)]


def _dictionary_source(step: Create, options: TokenCursor) -> Step:
    """`SOURCE(CLICKHOUSE(DB 'd' TABLE 't'))`, if that names no other server."""
    source = options.group() if options.skip_past("SOURCE") else options
    settings = source.group() if source.take("CLICKHOUSE") else source.part(0, 0)
    given = {settings.at(index - 1): token.text for index, token in enumerate(settings.tokens)}
    if "TABLE" not in given or given.get("HOST", "localhost") not in ("localhost", "127.0.0.1"):
        return Problem("the source of a dictionary is not a table of this server")
    return Transfer(tuple(Word(given[key], True) for key in ("DB", "TABLE") if key in given), step.name, effect=None)


def _external_location(step: Create, options: TokenCursor) -> list[Transfer]:
    """An external table shows the files that it is laid over."""
    name, is_external = step.name, step.temporary or "EXTERNAL" in options.words[:4]
    if is_external and options.skip_past("LOCATION") and options.peek() == STRING:
        return [Transfer(location_of(options.text()), name, effect=None)]
    if is_external and options.skip_past("OPTIONS") and options.peek() == "(":
        files = (location_of(token.text) for token in options.group().tokens)
        return [Transfer(file, name, effect=None) for file in dict.fromkeys(files) if file]
    return []


def read_rows(statement: TokenCursor) -> Run:
    """Move past a query in parentheses."""
    return Run(read_query(statement.group()))
