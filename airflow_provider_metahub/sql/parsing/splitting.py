"""Cutting a script into statements, and taking them out of the control flow around them."""

from collections.abc import Iterator

from airflow_provider_metahub.sql.parsing.token_cursor import STRING, TokenCursor

_WRITES = frozenset({"INSERT", "UPDATE", "DELETE", "MERGE"})
_STARTS = _WRITES | {"SELECT", "WITH", "CREATE", "DROP", "ALTER", "TRUNCATE", "CALL", "EXEC", "EXECUTE", "DECLARE"}
_CONTROL = frozenset({"BEGIN", "IF", "ELSE", "ELSEIF", "ELSIF", "WHILE", "FOR", "LOOP", "REPEAT", "EXCEPTION", "WHEN"})
_BATCH_ENDS = {"tsql": "GO", "oracle": "/"}
_WRAPPERS = frozenset({"ANALYZE", "EXPLAIN", "LET", "OPEN", "RETURN", "SET"})
# These are statements only where one must begin.
_OTHER_STARTS = frozenset({"COPY", "EXPORT", "LOAD", "PERFORM", "REFRESH", "RENAME", "REPLACE", "SET", "UNLOAD", "USE"})
_WITH_VALUES = frozenset({"ASSERT", "ASYNC", "CALL", "DECLARE", "LET", "PRINT", "RAISE", "RETURN", "SET", "VALUES"})
_TSQL_STARTS = _STARTS | {"SET", "USE", "PRINT", "IF", "ELSE", "WHILE", "BEGIN", "END", "COMMIT", "ROLLBACK", "RETURN"}
_TSQL_STARTS |= {"OPEN", "FETCH", "CLOSE", "DEALLOCATE", "RAISERROR", "THROW", "GRANT", "WAITFOR", "BREAK", "BULK"}
_TSQL_JOINERS = frozenset({"THEN", "UNION", "ALL", "EXCEPT", "INTERSECT", "FOR", "OR", "ON", ".", "@", "#", ","})


def split_statements(script: TokenCursor) -> Iterator[TokenCursor]:
    last = _BATCH_ENDS.get(script.grammar.dialect)
    ends = [i for i, word in enumerate(script.words) if word == ";" or (word == last and _ends_batch(script, i))]
    open_blocks = 0
    for start, end in zip([-1, *ends], [*ends, len(script.words)], strict=True):
        if end == start + 1:
            continue
        statement = script.part(start + 1, end)
        if open_blocks > 0 or _defines_routine(statement):
            open_blocks += _opened_blocks(statement)
            yield from [statement] if statement.at(0) == "CREATE" and _defines_routine(statement) else []
        else:
            yield from _split_tsql(statement) if script.grammar.dialect == "tsql" else _split_loops(statement)


def defines_procedure(statement: TokenCursor) -> bool:
    if statement.at(0) != "CREATE" or {"PROCEDURE", "PROC"}.isdisjoint(statement.words[:9]):
        return False
    return not {"PROCEDURE", "PROC"}.isdisjoint(statement.words[1 : statement.find("(", "AS", "TABLE", "VIEW")])


def is_control_flow(statement: TokenCursor) -> bool:
    is_label = statement.at(1) == ":" and statement.at(2) in _CONTROL
    is_handler = statement.at(0) == "DECLARE" and statement.at(2) == "HANDLER"
    return statement.at(0) in (*_CONTROL, "CASE") or is_label or is_handler or defines_procedure(statement)


def wrapped_statement(statement: TokenCursor) -> TokenCursor | None:
    """The statement that this one runs, as `EXPLAIN ANALYZE` and `OPEN c FOR` do."""
    head, dialect = statement.at(0), statement.grammar.dialect
    if head not in _WRAPPERS or not (inner := guarded_statement(statement)):
        return None
    words = statement.words[: -len(inner.words)]
    if head == "EXPLAIN":
        options = (index for index, word in enumerate(words) if word in ("ANALYZE", "ANALYSE"))
        runs = any(statement.at(index + 1) not in ("FALSE", "OFF", "0") for index in options)
        return inner if runs and dialect in ("duckdb", "postgres", "presto", "trino") else None
    return inner if head in ("LET", "OPEN", "RETURN") or (dialect == "mysql" and words[-1] != "=") else None


def opens_declarations(statement: TokenCursor) -> bool:
    if "BEGIN" in statement.words or statement.grammar.dialect not in ("postgres", "redshift", "oracle", "snowflake"):
        return False
    return statement.at(0) == "DECLARE" or defines_procedure(statement)


def bound_variables(statement: TokenCursor) -> tuple[str, ...]:
    """The parameters of a procedure, or the variable of a FOR loop."""
    if not is_control_flow(statement):
        return ()
    names = [statement.at(i + 1) for i in statement.outer() if (statement.at(i), statement.at(i + 2)) == ("FOR", "IN")]
    header = statement.part(statement.find("(", "AS", "IS", "BEGIN") or 0)
    if defines_procedure(statement) and header.peek() == "(" and header.find(")"):
        names += [item.at(item.at(0) in ("IN", "OUT", "INOUT")) for item in header.group().items()]
    if opens_declarations(statement) and header.skip_past("IS", "AS"):
        names.append(header.peek())
    return tuple(names)


def guarded_statement(statement: TokenCursor) -> TokenCursor | None:
    """What follows `BEGIN`, `IF ... THEN` or a procedure's header."""
    for index in statement.outer():
        word, following = statement.at(index), statement.at(index + 1)
        starts = _starts_cte(statement, index) if word == "WITH" else word in _STARTS and following != "AS"
        starts |= word in _OTHER_STARTS and statement.at(index - 1) in ("BEGIN", "THEN", "ELSE", "LOOP", "DO", "REPEAT")
        if index and starts and statement.at(index + 2) != "HANDLER" and statement.at(index - 1) not in ("OR", "."):
            return statement.part(index)
    return None


def side_statements(statement: TokenCursor, inner: TokenCursor | None, *, declares: bool) -> list[TokenCursor]:
    """Those in the parentheses of a condition or an assignment. In Snowflake they may write, too."""
    last = inner or statement
    has_values = (declares and last.at(0) not in _STARTS) or last.at(0) in _WITH_VALUES or last.at(1) == ":="
    if inner is statement and not has_values:
        return []
    rest = statement.part(0, len(statement.words) - (0 if has_values or not inner else len(inner.words)))
    found = []
    while rest.peek():
        is_call = rest.peek(2) == "(" and rest.peek(1) != "SELECT"
        if rest.peek() != "(" or rest.peek(1) not in (*_STARTS, "COPY") or is_call:
            rest.position += 1
        elif rest.find(")") is None:
            break
        else:
            found.append(rest.group())
    return found


def quoted_body(statement: TokenCursor) -> str | None:
    """The SQL that `DO`, `EXECUTE IMMEDIATE` or a procedure holds in one string."""
    words = statement.words
    if words[0] == "DO" and STRING in words:
        return str(statement.tokens[words.index(STRING)].text)
    if words[:3] == ["EXECUTE", "IMMEDIATE", STRING] and statement.at(3) in ("", "USING", "INTO"):
        return str(statement.tokens[2].text)
    if words in (["EXECUTE", STRING], ["EXEC", "(", STRING, ")"], ["EXECUTE", "(", STRING, ")"]):
        return str(statement.tokens[words.index(STRING)].text)
    if words[0] in ("EXEC", "EXECUTE") and "SP_EXECUTESQL" in words[:4]:
        index = words.index("SP_EXECUTESQL") + 1
        return str(statement.tokens[index].text) if statement.at(index) == STRING else None
    if defines_procedure(statement) and not {"PYTHON", "JAVASCRIPT", "JAVA", "SCALA", "PLPYTHON3U"} & set(words):
        bodies = (i for i in statement.outer() if words[i] == STRING and words[i - 1] == "AS")
        return next((str(statement.tokens[index].text) for index in bodies), None)
    return None


def _defines_routine(statement: TokenCursor) -> bool:
    """The body of a trigger or function says nothing about what this script does."""
    kind = (
        statement.find("TRIGGER", "FUNCTION", "EVENT", "TABLE", "VIEW", "(", "AS") if statement.at(0) == "CREATE" else 0
    )
    return statement.at(kind or 0) in ("TRIGGER", "FUNCTION", "EVENT")


def _opened_blocks(statement: TokenCursor) -> int:
    pairs = list(zip(["", *statement.words], [*statement.words, ""], strict=True))
    opened = sum(word in ("BEGIN", "CASE") and before != "END" for before, word in pairs)
    opened -= sum(before == "BEGIN" and word in ("TRAN", "TRANSACTION") for before, word in pairs)
    return opened - sum(before == "END" and word not in ("IF", "LOOP", "WHILE", "REPEAT") for before, word in pairs)


def _starts_cte(statement: TokenCursor, index: int) -> bool:
    name, second, third = (statement.at(index + ahead) for ahead in (1, 2, 3))
    has_body = second == "(" or (second == "AS" and third in ("(", "MATERIALIZED", "NOT"))
    return name == "RECURSIVE" or (name not in ("(", "EXECUTE") and has_body)


def _ends_batch(script: TokenCursor, index: int) -> bool:
    token = script.tokens[index]
    neighbours = script.tokens[max(index - 1, 0) : index + 2]
    is_alone = all(other is token or other.line != token.line or other.text == ";" for other in neighbours)
    return is_alone and (token.text != "/" or script.at(index - 1) == ";")


def _split_loops(statement: TokenCursor) -> Iterator[TokenCursor]:
    """The query of `FOR r IN SELECT ... LOOP` ends where the loop's body starts."""
    start = 0
    for index in statement.outer() if is_control_flow(statement) else ():
        if index and statement.at(index) == "LOOP" and statement.at(index + 1) in _STARTS | _CONTROL:
            yield statement.part(start, index)
            start = index
    yield statement.part(start) if start else statement


def _split_tsql(batch: TokenCursor) -> Iterator[TokenCursor]:
    """T-SQL needs no semicolons, so a statement ends where the next one's keyword cannot continue it."""
    start, open_cases = 0, 0
    seen: set[str] = set()
    for index in batch.outer():
        word = batch.at(index)
        if index > start and not open_cases and word in _TSQL_STARTS and not _continues(batch, index, start, seen):
            yield batch.part(start, index)
            start, seen = index, set()
        open_cases += (word == "CASE") - (word == "END" and open_cases > 0)
        seen.add(word)
    yield batch.part(start)


def _continues(batch: TokenCursor, index: int, start: int, seen: set[str]) -> bool:
    word, before, after, head = batch.at(index), batch.at(index - 1), batch.at(index + 1), batch.at(start)
    if before in _TSQL_JOINERS and not (head == "SET" and before == "ON"):
        return True
    if head in ("CREATE", "ALTER") and before == "AS":
        return bool(seen & {"VIEW", "TABLE"})
    if before in ("BULK", "GRANT"):
        return True
    if word == "WITH":
        return not _starts_cte(batch, index)
    if word in _WRITES or word == "SELECT":
        awaits_rows = word == "SELECT" and "INSERT" in seen and not seen & {"SELECT", "VALUES", "MERGE", "EXEC"}
        awaits_verb = "WITH" in seen and head in ("WITH", "CREATE", "ALTER") and not seen & (_WRITES | {"SELECT"})
        return awaits_rows or (awaits_verb and "TABLE" not in seen) or after == "JOIN"
    if word == "SET":
        return after != "@" and ("MERGE" in seen or head == "ALTER" or ("UPDATE" in seen and "SET" not in seen))
    if word == "FETCH":
        return before in ("ROW", "ROWS")
    if word == "IF":
        return after == "EXISTS" and batch.at(index + 2) != "("
    if word in ("EXEC", "EXECUTE"):
        return before == "WITH"
    return head == "ALTER" and after in ("COLUMN", "CONSTRAINT")
