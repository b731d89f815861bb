"""The last look at a statement: whatever in it writes, and gave no step, is a problem."""

import re
from collections.abc import Sequence

from airflow_provider_metahub.sql.parsing.token_cursor import STRING, TokenCursor
from airflow_provider_metahub.sql.steps import Declare, Problem, Run, Step, Transfer, Use

_WRITE = re.compile(
    r" (?:(?:INSERT|REPLACE|MERGE) (?:INTO|OVERWRITE|ALL|FIRST|IGNORE)|DELETE FROM|UPDATE (?:\S+ ){1,7}?SET"
    r"|(?:TRUNCATE|CREATE(?: OR REPLACE)?) TABLE|COPY INTO) "
)
_FILLS_OBJECT = re.compile(r" (?:AS (?:\( )?(?:SELECT|WITH)|CLONE|SOURCE \() ")
# These name a write without running it.
_MENTIONS = {"ALTER", "COMMENT", "DENY", "DESC", "DESCRIBE", "EXPLAIN", "GRANT", "REVOKE", "SHOW"}
_ROUTINES = {
    "ALERT",
    "EVENT",
    "FUNCTION",
    "MACRO",
    "MODEL",
    "PIPE",
    "POLICY",
    "PROC",
    "PROCEDURE",
    "RULE",
    "TASK",
    "TRIGGER",
}


def unaccounted(statement: TokenCursor, read: Sequence[tuple[TokenCursor, list[Step]]]) -> list[Step]:
    """`read` are the parts of it that were read, each with its steps."""
    steps = [step for _, own in read for step in own]
    if len(steps) == 1 and isinstance(steps[0], Run) and read[0][0] is statement:
        return []
    if any(isinstance(step, Transfer) and None in (step.source, step.target) for step in steps):
        texts = (token.text for token, word in zip(statement.tokens, statement.words, strict=True) if word == STRING)
        if any("://" in text and not text.startswith("file:") for text in texts):
            return [Problem("a file's address is of a kind that is not known")]
    read = [(part, [step for step in own if not isinstance(step, Declare | Use)]) for part, own in read]
    if any(own and part is statement for part, own in read):
        return []
    head = read[-1][0].words[:8] if read else []
    if head and (head[0] in _MENTIONS or (head[0] == "CREATE" and _ROUTINES.intersection(head))):
        return []
    covered = {id(token) for part, own in read if own for token in part.tokens}
    rest = (word for token, word in zip(statement.tokens, statement.words, strict=True) if id(token) not in covered)
    text = f" {' '.join(rest)} "
    is_write = _WRITE.search(text) or (head[:1] == ["CREATE"] and _FILLS_OBJECT.search(text))
    return [Problem("it writes in a way that is not understood")] if is_write else []
