"""From the text of a script to its steps."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from sqlglot.tokenizer_core import TokenType

from airflow_provider_metahub.sql.bugs import log_bug
from airflow_provider_metahub.sql.limits import MAX_BODY_DEPTH, MAX_PARSED_CHARS, Budget, LimitError
from airflow_provider_metahub.sql.names import UnparsedError, UnreadableError
from airflow_provider_metahub.sql.parsing import commands, loads_and_exports, splitting
from airflow_provider_metahub.sql.parsing.branches import Branches
from airflow_provider_metahub.sql.parsing.create import read_create
from airflow_provider_metahub.sql.parsing.dialect_rewrites import respelt
from airflow_provider_metahub.sql.parsing.fallback import outline
from airflow_provider_metahub.sql.parsing.grammar import grammar_of
from airflow_provider_metahub.sql.parsing.token_cursor import TokenCursor
from airflow_provider_metahub.sql.parsing.unaccounted import unaccounted
from airflow_provider_metahub.sql.platforms import Rules
from airflow_provider_metahub.sql.steps import PROCEDURE_PROBLEM, Branch, Declare, Effect, Problem, Run, Statement, Step

_PARSED = frozenset({"SELECT", "SEL", "WITH", "(", "FROM", "INSERT", "UPDATE", "DELETE", "MERGE", "PIVOT", "UNPIVOT"})
_READERS: dict[str, Callable[[TokenCursor], list[Step]]] = {
    "ALTER": commands.read_alter,
    "ATTACH": commands.read_attach,
    "BULK": loads_and_exports.read_bulk_insert,
    "CACHE": read_create,
    "COPY": loads_and_exports.read_copy,
    "CREATE": read_create,
    "DECLARE": commands.read_declare,
    "DROP": commands.read_drop,
    "EXCHANGE": commands.read_exchange,
    "EXPORT": loads_and_exports.read_export,
    "LOAD": loads_and_exports.read_load,
    "REFRESH": commands.read_refresh,
    "RENAME": commands.read_rename,
    "RESET": commands.read_reset,
    "RESTORE": commands.read_restore,
    "SET": commands.read_set,
    "TRUNCATE": commands.read_truncate,
    "UNDROP": commands.read_restore,
    "UNLOAD": loads_and_exports.read_unload,
}
_WITHOUT_LINEAGE = re.compile(
    "ABORT|ADD|ANALYSE|ANALYZE|ASSERT|ASYNC|AWAIT|BEGIN|BREAK|CHECK|CHECKPOINT|CLOSE|CLUSTER|COLLECT|COMMENT|COMMIT|COMPUTE|"
    "CONTINUE|DBCC|DEALLOCATE|DESC|DESCRIBE|DETACH|DISCARD|END|EXIT|EXPLAIN|FETCH|FLUSH|GET|GRANT|INSTALL|INVALIDATE|"
    "LEAVE|LET|LIST|LISTEN|LOCK|LS|MSCK|NOTIFY|NULL|OPEN|OPTIMIZE|PRAGMA|PRINT|PUT|RAISE|RAISERROR|REASSIGN|REINDEX|RELEASE|"
    "REMOVE|REPAIR|RETURN|REVOKE|RM|ROLLBACK|SAVE|SAVEPOINT|SECURITY|SHOW|SIGNAL|START|THROW|UNCACHE|UNLOCK|UNSET|UNTIL|VACUUM|"
    "VALUES|WAITFOR"
)
_OUTLINED: dict[str, Effect] = {"UPDATE": "UPDATE", "MERGE": "UPDATE", "DELETE": "DELETE"}


def read_script(
    texts: Iterable[str], rules: Rules, timeout_seconds: float, row_counts: Iterable[int | None]
) -> list[Statement]:
    """Half the time goes to parsing in full; what is left then is read for its tables, until the time is up."""
    reader, counts = _Reader(rules, timeout_seconds), iter(row_counts)
    statements: list[Statement] = []
    for text in texts:
        before, row_count = len(statements), next(counts, None)
        for statement in reader.read(text):
            if statements and reader.last_call.spent:
                late = Problem("the time limit was reached, so nothing from here on was read", is_limit=True)
                return [*statements, Statement(len(statements) + 1, (late,))]
            statements.append(statement._replace(number=len(statements) + 1))
        if row_count is not None and len(statements) == before + 1:
            statements[-1] = statements[-1]._replace(row_count=row_count)
    return statements


class _Reader:
    def __init__(self, rules: Rules, timeout_seconds: float) -> None:
        self._rules = rules
        # This loads the dialect, which is not the script's time.
        self._grammar = grammar_of(rules.dialect)
        # Even with no time at all, a script of ordinary size gives its tables.
        self.last_call = Budget(timeout_seconds + 2)
        self._budget = Budget(timeout_seconds / 2)
        # Parameters and loop variables that the next statement has yet to announce.
        self._variables: tuple[str, ...] = ()
        # Between DECLARE and BEGIN, a statement starts with the name of a variable.
        self._declaring = False
        self._branches = Branches(rules.dialect)

    def read(self, sql: str, depth: int = 0) -> Iterator[Statement]:
        if len(sql) > MAX_PARSED_CHARS:
            yield from self._read_outline(sql, f"the script is longer than {MAX_PARSED_CHARS:,} characters")
            return
        tokens, complete = self._grammar.tokenize(sql)
        while not complete and tokens and tokens[-1].token_type != TokenType.SEMICOLON:
            tokens.pop()
        for statement in splitting.split_statements(TokenCursor(tokens, sql, self._grammar)):
            yield from self._read_statement(statement, depth)
        if not complete:
            yield Statement(0, (Problem("a quote or comment is never closed, so nothing from here on was read"),))

    def _read_statement(self, statement: TokenCursor, depth: int) -> Iterator[Statement]:
        if statement.words[0] in _PARSED and statement.at(1) not in (":", ":=") and not self._declaring:
            # As most statements are, with no control flow around it and nothing wrapped in it.
            yield from self._read_parts(
                statement, statement, [(statement, depth > 0 and self._rules.dialect != "tsql")]
            )
            return
        self._variables += splitting.bound_variables(statement)
        self._declaring = splitting.opens_declarations(statement) or (self._declaring and statement.at(0) != "BEGIN")
        inner = splitting.guarded_statement(statement) if splitting.is_control_flow(statement) else statement
        self._branches.enter(statement, inner)
        inner = inner and (splitting.wrapped_statement(inner) or inner)
        body = splitting.quoted_body(statement) or (splitting.quoted_body(inner) if inner else None)
        if body is not None and depth < MAX_BODY_DEPTH:
            yield from self._read_body(body, depth)
            return
        parts = []
        for part in splitting.side_statements(statement, inner, declares=self._declaring):
            if (body := splitting.quoted_body(part)) is not None and depth < MAX_BODY_DEPTH:
                yield from self._read_body(body, depth)
            else:
                parts.append((part, True))
        parts += [(inner, depth > 0 and self._rules.dialect != "tsql")] if inner else []
        yield from self._read_parts(statement, inner, parts)

    def _read_parts(
        self, statement: TokenCursor, inner: TokenCursor | None, parts: list[tuple[TokenCursor, bool]]
    ) -> Iterator[Statement]:
        """Each part comes with whether it is in a procedural body."""
        # In T-SQL the statement after a bare IF is the one that it guards.
        branch = self._branches.of_statement(inner) if inner or self._rules.dialect != "tsql" else ()
        try:
            self._budget.check()
            read = [(part, self._steps(part, procedural)) for part, procedural in parts]
            variables, self._variables = self._variables, ()
            steps: list[Step] = [Declare(variables)] if variables else []
            steps += [*(step for _, own in read for step in own), *unaccounted(statement, read)]
            yield Statement(0, tuple(steps), branch=branch)
        except RecursionError:
            yield from self._read_outline((inner or statement).source(), "it is nested too deeply", branch=branch)
        except (LimitError, UnparsedError) as error:
            yield from self._read_outline(
                (inner or statement).source(), str(error), isinstance(error, LimitError), branch
            )

    def _read_body(self, sql: str, depth: int) -> Iterator[Statement]:
        with self._branches.body():
            yield from self.read(sql, depth + 1)

    def _read_outline(self, sql: str, reason: str, is_late: bool = False, branch: Branch = ()) -> Iterator[Statement]:
        reason = f"{reason}, so only tables were looked for"
        notice: list[Step] = [Problem(reason, hides_tables=False, is_limit=is_late)]
        previous = None
        for text, verb in outline(sql, self._rules.dialect):
            # Data dumps repeat one statement many times.
            if (text, verb) != previous:
                steps = self._outline_steps(text)
                steps = [replace(one, effect=_OUTLINED.get(verb)) if isinstance(one, Run) else one for one in steps]
                yield Statement(0, (*notice, *steps), reason, branch=branch)
            notice, previous = [], (text, verb)

    def _outline_steps(self, text: str) -> list[Step]:
        tokens = self._grammar.tokenize(text)[0]
        try:
            if tokens:
                return self._steps(TokenCursor(tokens, text, self._grammar), procedural=False)
        except (RecursionError, UnparsedError):
            pass
        return [Problem("its tables could not be found")]

    def _steps(self, statement: TokenCursor, procedural: bool) -> list[Step]:
        try:
            return self._dispatch(statement, procedural)
        except (RecursionError, UnparsedError):
            raise
        except UnreadableError as error:
            return [Problem(str(error))]
        # The boundary to sqlglot, whose parser can fail in any way on odd input.
        except Exception as error:  # noqa: BLE001
            raise UnparsedError(f"the parser failed with {log_bug(error)}") from None

    def _dispatch(self, statement: TokenCursor, procedural: bool) -> list[Step]:
        statement = respelt(statement)
        verb = statement.at(0)
        if verb == "REPLACE" and statement.at(1) == "VIEW":
            return read_create(statement)
        if verb in ("REPLACE", "UPSERT"):
            return [Run(statement.joined("INSERT", statement.part(1)).parse())]
        if verb == "SELECT" and "SET_CONFIG" in statement.words[1:4]:
            return commands.read_set_config(statement)
        if verb in _PARSED and statement.at(1) != "STATISTICS":
            return [Run(statement.parse(), procedural)]
        statement.position = 1
        if verb == "USE":
            return commands.read_use(statement, self._rules)
        if verb in _READERS:
            return _READERS[verb](statement)
        if verb in ("CALL", "EXEC", "EXECUTE", "PERFORM", "DO"):
            if "SP_RENAME" in statement.words[:4]:
                return commands.read_sp_rename(statement)
            is_named = verb == "CALL" or (self._rules.dialect == "tsql" and statement.peek() not in ("(", "@"))
            return commands.read_call(statement) if is_named else [Problem(PROCEDURE_PROBLEM)]
        if _WITHOUT_LINEAGE.fullmatch(verb.partition(" ")[0]) or verb in _PARSED or statement.at(1) == ":=":
            return []
        if self._declaring:
            return commands.read_declare(statement.part(0))
        raise UnreadableError("it is not a kind of statement that is understood")
