"""Where a word or a quoted name may be a value, as in `IDENTIFIED BY tiger` and `SET fs.s3a.secret.key=abc`."""

import re
from collections.abc import Iterator, Sequence

from airflow_provider_metahub.sql.quoting import Quoting, Token


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


BEFORE_TABLE = _words("FROM JOIN INTO TABLE UPDATE VIEW EXISTS USING MERGE INSERT DELETE CLONE TRUNCATE")
QUERIES = _words("SELECT WITH INSERT UPDATE DELETE MERGE")
# Statements in which a bare word is a keyword or a name. Any other shows only the words of `_VOCABULARY`.
_OF_NAMES = QUERIES | _words(
    """( ABORT ALTER ANALYSE ANALYZE ASSERT BEGIN BULK CACHE CALL CASE CLOSE CLUSTER COLLECT COMMENT COMMIT COMPUTE COPY
    CREATE DEALLOCATE DECLARE DEL DESC DESCRIBE DO DROP ELSE ELSEIF ELSIF END EXCEPTION EXCHANGE EXEC EXECUTE EXIT
    EXPLAIN EXPORT FETCH FOR FOREACH FROM GO GRANT IF INS INVALIDATE LET LOAD LOCK LOCKING LOOP MSCK OPEN OPTIMIZE
    PERFORM PIVOT PREPARE PRINT RAISE REFRESH REINDEX RELEASE RENAME REPEAT REPLACE RESET RESTORE RETURN REVOKE ROLLBACK
    SAVEPOINT SEL SET START TABLE TRUNCATE UNCACHE UNDROP UNLOAD UNLOCK UNPIVOT UPD UPSERT USE VACUUM VALUES WHEN WHILE
    / <"""
)
_OBJECTS_OF_NAMES = _words("TABLE VIEW INDEX SCHEMA PROCEDURE PROC FUNCTION TRIGGER SEQUENCE TYPE MACRO TASK STREAM")
_OTHER_OBJECTS = _words("USER ROLE LOGIN DATABASE SECRET SERVER STAGE CREDENTIAL SYSTEM CATALOG CONNECTION ; ( AS")
_SESSION_NAMES = _words("SEARCH_PATH SCHEMA CATALOG CURRENT_SCHEMA @")
_OPTION_LISTS = _words("OPTIONS CREDENTIALS CREDENTIAL ENCRYPTION PROPERTIES TBLPROPERTIES SERDEPROPERTIES CONNECTION")
# ClickHouse takes a bare word for a string among the arguments of these.
_CONNECTORS = _words("MYSQL POSTGRESQL MONGODB REDIS REMOTE REMOTESECURE S3 S3CLUSTER GCS URL JDBC ODBC")
_VOCABULARY = (_OF_NAMES - {"/", "<"} | _OBJECTS_OF_NAMES | _OTHER_OBJECTS | _OPTION_LISTS) | _words(
    """) , = => ADD ALL AND ATTACH AUTHORIZATION AWS_KEY_ID AWS_SECRET_KEY BINARY BY CONNECT CSV DEFAULT DELIMITER
    DETACH ENCRYPTED EXISTS EXTENSION EXTERNAL FALSE FILE FORMAT GET GLOBAL HEADER IDENTIFIED IN INSTALL INTO JAR KEY
    LINK LIST LOCAL MAPPING MASTER NOCOUNT NOT NULL OFF ON OR OWNER PASSWORD PATH PRAGMA PUT QUOTE REMOVE SESSION SHOW
    STATEMENT_TIMEOUT TABLES TEMPORARY TIME TIMEZONE TO TRANSACTION TRUE URL USING WAREHOUSE WORK_MEM ZONE"""
)
_PROCEDURAL_DIALECTS = ("postgres", "redshift", "oracle", "snowflake")
_CREDENTIAL = re.compile(r"PASSW|PWD|SECRET|TOKEN|CREDENTIAL|_KEY|KEY_ID")
_BEFORE_NAME = BEFORE_TABLE | _words("( , . @ COLUMN ADD ALTER CHANGE DROP MODIFY RENAME DECLARE IN OUT ON")
_COMPARISONS = _words("= < > LIKE ILIKE")
_PLAIN_NAME = re.compile(r'"[^\W\d][\w $#]*"')


def keyword(token: Token) -> str:
    """The word in capitals, or the symbol; of anything else, its kind."""
    return token.text.upper() if token.kind in ("word", "symbol") else token.kind


class Statement:
    """The tokens up to a semicolon. In a procedure and in T-SQL, that can be several statements."""

    def __init__(self, tokens: Sequence[Token], quoting: Quoting) -> None:
        self.tokens = tokens
        self.quoting = quoting
        self.words = [keyword(token) for token in tokens]
        # That of the routine which the statement defines.
        self.language = self.at(self.words.index("LANGUAGE") + 1) if "LANGUAGE" in self.words else "SQL"

    def at(self, index: int) -> str:
        return self.words[index] if 0 <= index < len(self.words) else ""

    def data_start(self) -> int | None:
        """Where rows begin that follow the statement in no quotes."""
        for index, word in enumerate(self.words):
            if word == "STDIN" and self.at(index - 1) == "FROM":
                return len(self.words)
            is_format = word == "FORMAT" and self.quoting.dialect in ("clickhouse", "") and self.at(0) == "INSERT"
            if is_format and self.at(index + 1).isidentifier() and self.at(index + 1) not in ("FROM", "AS"):
                return index + 2
        return None

    def bare_values(self) -> set[int]:
        """The places of the tokens that may be a value or a part of one, although they are no literals."""
        found = set(self._double_quoted_values())
        index, in_query = 0, False
        while index < len(self.words):
            if index and self.tokens[index].kind != "word" and self.words[index] != "@":
                index += 1
                continue
            in_query = self.words[index] in QUERIES - {"WITH"} or (in_query and self.words[index] != "CREATE")
            start, end = self._options_at(index, in_query)
            found.update(each for each in range(start, end) if not self._is_vocabulary(each))
            index = max(index + 1, end)
        return found

    def _is_vocabulary(self, index: int) -> bool:
        is_secret = self.at(index - 1) in ("BY", "PASSWORD") and self.tokens[index].kind == "word"
        is_part = not self.tokens[index].gap and index and self.at(index - 1) not in ("(", ",", "=", "=>")
        is_known = self.words[index] in _VOCABULARY or self.words[index] == "placeholder"
        return is_known and not is_secret and not (is_part and self.tokens[index].kind == "word")

    def _options_at(self, index: int, in_query: bool) -> tuple[int, int]:
        """The span of free-form options that the word at `index` introduces, which is mostly empty."""
        word, following, dialect = self.words[index], self.at(index + 1), self.quoting.dialect
        if (word, following) in (("IDENTIFIED", "BY"), ("IDENTIFIED", "WITH"), ("IDENTIFIED", "VIA")):
            return index, self._end(index)
        if word == "STDIN" and self.at(index - 1) == "FROM":
            return index + 1, len(self.words)
        if self._starts_free_statement(index):
            return index, self._end(index)
        if word in ("EXEC", "EXECUTE") and dialect == "tsql" and following not in ("(", "AS"):
            # T-SQL takes a bare argument for a string.
            return self._name_end(index + 1), self._end(index)
        if word == "@" and dialect == "snowflake":
            path = self._name_end(index + 1)
            return (path, self._glued_end(path)) if self.at(path) == "/" else (0, 0)
        opening = index + 1 + (following == "=")
        is_list = (word in _OPTION_LISTS and not in_query) or (word in _CONNECTORS and dialect == "clickhouse")
        if is_list and self.at(opening) == "(" and self.at(index - 1) not in {*BEFORE_TABLE, "."} - {"FROM", "JOIN"}:
            return opening, self._group_end(opening)
        is_bare = word == "PASSWORD" and following not in _VOCABULARY and self.at(index - 1) not in _BEFORE_NAME
        if not in_query and (is_bare or following in ("=", "=>", "double")) and _CREDENTIAL.search(word):
            start = index + 1 + (following in ("=", "=>"))
            return (start, self._glued_end(start)) if self.at(start) not in ("(", "@") else (0, 0)
        return 0, 0

    def _starts_free_statement(self, index: int) -> bool:
        word, ahead = self.words[index], self.words[index + 1 : index + 4]
        if word in ("CREATE", "ALTER") and self.at(index - 1) not in (".", ",", "OR", "GRANT", "REVOKE", "SELECT"):
            kinds = _OBJECTS_OF_NAMES | _OTHER_OBJECTS | {"COLUMN"}
            kind = next((each for each in self.words[index + 1 : index + 20] if each in kinds), "")
            is_action = index > 0 and self.at(0) == "ALTER" and kind not in _OTHER_OBJECTS
            return not (kind in _OBJECTS_OF_NAMES or kind == "COLUMN" or is_action or "CURRENT_SCHEMA" in ahead)
        if index:
            return False
        if word == "SET":
            return not _SESSION_NAMES.intersection(ahead[:2]) and ahead[:1] != ["("] and "SELECT" not in self.words
        # A variable's declaration, an assignment or a label in a procedure.
        is_procedural = ":" in self.words[1:2] or "SELECT" in self.words or (len(self.words) == 2 and word != "CONNECT")
        return word not in _OF_NAMES and not (is_procedural and self.quoting.dialect in _PROCEDURAL_DIALECTS)

    def _end(self, start: int) -> int:
        if self.quoting.dialect == "tsql":
            for index in range(start + 1, len(self.words)):
                is_start = self.words[index] in _OF_NAMES and self.words[index] not in ("WITH", "FROM", "FOR", "(")
                if is_start and ("\n" in self.tokens[index].gap or self.words[index] in QUERIES):
                    return index
        return len(self.words)

    def _name_end(self, index: int) -> int:
        index += 1
        while self.at(index) not in ("", "/", "(", ")", ",") and not self.tokens[index].gap:
            index += 1
        return index

    def _glued_end(self, index: int) -> int:
        index += 1
        while self.at(index) not in ("", ",", ")") and not self.tokens[index].gap:
            index += 1
        return min(index, len(self.words))

    def _group_end(self, opening: int) -> int:
        depth = 0
        for index in range(opening, len(self.words)):
            depth += (self.words[index] == "(") - (self.words[index] == ")")
            if not depth:
                return index
        return len(self.words)

    def _double_quoted_values(self) -> Iterator[int]:
        """Where double quotes only make names, people still put values in them, and that SQL is reported too."""
        clauses, is_merge = [""], "MERGE" in self.words
        for index, word in enumerate(self.words):
            if word == "(":
                outer = "IN" if self.at(index - 1) == "IN" else clauses[-1].replace("columns", "")
                clauses.append("columns" if self._opens_columns(index) else outer)
            elif word == ")" and len(clauses) > 1:
                clauses.pop()
            elif word in QUERIES or word in ("VALUES", "VALUE", "ON", "SET", "WHERE", "RETURNING", "AS", "FROM"):
                clauses[-1] = word if clauses[-1] != "columns" or word in QUERIES else "columns"
            elif word == "double" and not self._is_name(index, clauses[-1]):
                is_operand = self.at(index - 1) in _COMPARISONS or clauses[-1] == "IN"
                is_compared = is_operand and not _PLAIN_NAME.fullmatch(self.tokens[index].text)
                if self.quoting.double_quotes == "either" or is_compared or (clauses[-1] == "VALUES" and not is_merge):
                    yield index

    def _opens_columns(self, index: int) -> bool:
        name = index - 1
        while self.at(name - 1) == ".":
            name -= 2
        return self.at(name - 1) in ("INTO", "TABLE", "VIEW", "EXISTS") and self.at(index - 1) != "VALUES"

    def _is_name(self, index: int, clause: str) -> bool:
        before, after = self.at(index - 1), self.at(index + 1)
        if "." in (before, after) or before in ("AS", "WITH", "COLUMN", "INDEX", "TO", "::"):
            return True
        if before in BEFORE_TABLE:
            return self.at(index - 2) != "DISTINCT"
        is_assigned = clause == "SET" and before in ("SET", ",") and after == "="
        return is_assigned or (clause == "columns" and before in ("(", ","))
