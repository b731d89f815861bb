"""Reading bulk loads and exports. Their options, which often hold credentials, are never looked at."""

from airflow_provider_metahub.sql.names import Location, Name, location_of
from airflow_provider_metahub.sql.parsing.create import column_names, read_query, read_rows
from airflow_provider_metahub.sql.parsing.token_cursor import STRING, TokenCursor
from airflow_provider_metahub.sql.steps import Run, Step, Transfer


def read_copy(statement: TokenCursor) -> list[Step]:
    if statement.take("INTO"):
        return _read_copy_into(statement)
    if statement.peek() == "(":
        rows = read_rows(statement)
        return [Transfer(rows, _first_location(statement))]
    name = statement.name()
    exports = statement.at(statement.find("FROM", "TO") or 0) == "TO"
    location = _first_location(statement)
    return [Transfer(name, location) if exports else Transfer(location, name)]


def read_unload(statement: TokenCursor) -> list[Step]:
    query = statement.group()
    if query.words == [STRING]:
        sql = query.text()
        query = TokenCursor(statement.grammar.tokenize(sql)[0], sql, statement.grammar)
    return [Transfer(Run(read_query(query)), _first_location(statement))]


def read_load(statement: TokenCursor) -> list[Step]:
    location = _first_location(statement)
    if not statement.take_any("DATA", "XML") or not statement.skip_past("INTO", "OVERWRITE"):
        return []
    statement.take("INTO")
    statement.take("TABLE")
    return [Transfer(location, statement.name())]


def read_bulk_insert(statement: TokenCursor) -> list[Step]:
    return [Transfer(_first_location(statement), statement.name())] if statement.take("INSERT") else []


def read_export(statement: TokenCursor) -> list[Step]:
    if not statement.take("DATA") or not statement.skip_past("AS"):
        return []
    return [Transfer(Run(statement.parse()), _first_location(statement.part(0, statement.position)))]


def _read_copy_into(statement: TokenCursor) -> list[Step]:
    target = _endpoint(statement)
    columns = column_names(statement.group()) if statement.peek() == "(" else ()
    statement.skip_past("FROM")
    if statement.peek() != "(":
        return [Transfer(_endpoint(statement), target)]
    rows = statement.group()
    reads_files = rows.skip_past("FROM") and (rows.peek() == STRING or rows.peek().startswith("@"))
    return [Transfer(_endpoint(rows) if reads_files else Run(rows.part(0).parse()), target, columns)]


def _endpoint(statement: TokenCursor) -> Name | Location | None:
    if statement.peek() == STRING:
        return location_of(statement.text())
    return None if statement.peek()[:1] in ("@", "") else statement.name()


def _first_location(statement: TokenCursor) -> Location | None:
    pairs = zip(statement.tokens[statement.position :], statement.words[statement.position :], strict=True)
    after_options, dialect = {"MANIFEST", "JSON", "PROGRAM"}, statement.grammar.dialect
    for index, (token, word) in enumerate(pairs, statement.position):
        if (
            word == STRING
            and statement.at(index - 1) not in after_options
            and (found := location_of(token.text, dialect))
        ):
            return found
    return None
