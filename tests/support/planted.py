"""Seeded inputs with unique values planted in them, for tests that look for leaks.

    planter = Planter(seed)
    sql = planter.sql("snowflake")    # also: error(), url(), doc(), dataset_name(), recipe_options()
    ...
    assert planter.found_in(sent_to(sandbox), files, logs) == []

A value is made of letters and digits, so that no encoding hides it from `found_in`. The quotes, escapes and other
awkward characters stand between such values.
"""

import random
import re
from typing import Any
from urllib.parse import quote_plus

# What `Planter.sql` reads and writes.
SOURCE_TABLE, TARGET_TABLE = "planted_source", "planted_target"

_STANDARD = ("'{}'", "'{}''{}'", "'{} -- {}'", "'{} /* {}'", "'{};\n{}'", "'{} \" {}'", "'{}@example.com'", "'é{} {}'")
_BACKSLASH = (r"'{}\'{}'", r"'{}\\'")
_DOUBLE = ('"{}"', '"{} \' {}"')
_DOLLAR = ("$${}$$", "$${}' -- {}$$")
_TAGGED = (*_DOLLAR, "$t${} $$ {}$t$", r"E'{}\'{}'", "e'{}'")
_NATIONAL, _HEX = ("N'{}'", "n'{}''{}'"), ("X'{hex}'",)
_POSTGRES = (*_STANDARD, *_TAGGED, *_NATIONAL, *_HEX, "U&'{}'")
_MYSQL = (*_STANDARD, *_BACKSLASH, *_DOUBLE, *_NATIONAL, *_HEX, "0x{hex}")
_SPARK = (*_STANDARD, *_BACKSLASH, *_DOUBLE, *_HEX, "r'{}'", 'R"{}"')
_TRINO = (*_STANDARD, *_HEX, "U&'{}'", r"'{}\'")
_MSSQL = (*_STANDARD, *_NATIONAL, "0x{hex}", r"'{}\'")
_BIGQUERY = (
    *(form for form in _STANDARD if "''" not in form and "\n" not in form),
    *(*_BACKSLASH, *_DOUBLE, "'''{}'\n{}'''", '"""{}" {}"""', "b'{}'", 'r"{}"', "rb'{}'", "r'''{}'''", "0x{hex}"),
)
_STRINGS = {
    **dict.fromkeys(("postgres", "cockroachdb", "greenplum", "timescaledb", "vertica"), _POSTGRES),
    **dict.fromkeys(("mysql", "mariadb", "tidb", "doris", "starrocks"), _MYSQL),
    **dict.fromkeys(("spark", "databricks"), _SPARK),
    **dict.fromkeys(("trino", "presto", "athena", "glue"), _TRINO),
    **dict.fromkeys(("mssql", "tsql"), _MSSQL),
    **dict.fromkeys(("db2", "hana", "teradata"), (*_STANDARD, *_NATIONAL, *_HEX)),
    "bigquery": _BIGQUERY,
    "clickhouse": (*_STANDARD, *_BACKSLASH, *_DOLLAR, "0x{hex}"),
    "dremio": _STANDARD,
    "duckdb": (*_STANDARD, *_TAGGED),
    "hive": (*_STANDARD, *_BACKSLASH, *_DOUBLE),
    "oracle": (*_STANDARD, *_NATIONAL, "q'[{}'{}]'", "Q'!{}' {}!'", "nq'<{}>'", r"'{}\'"),
    "redshift": (*_STANDARD, *_BACKSLASH, *_DOLLAR),
    "snowflake": (*_STANDARD, *_BACKSLASH, *_DOLLAR, *_HEX),
    "sqlite": (*_STANDARD, *_HEX, '"{}"', r"'{}\'"),
}
PLATFORMS = tuple(sorted(_STRINGS))

_NUMBERS = ("{number}", "-{number}", "{number}.5", "0.{number}", "{number}e2")
_COMMENTS = ("-- {}\n", "-- {}'s {}\n", "/* {} */", "/* {}'s\n -- {} */", '/* "{} */')
_OWN_COMMENTS = {
    **dict.fromkeys(("mysql", "mariadb", "tidb", "bigquery", "clickhouse"), ("# {}'s {}\n",)),
    **dict.fromkeys(("postgres", "mssql", "duckdb", "spark", "databricks"), ("/* {} /* {} */ {} */",)),
    "snowflake": ("// {}'s {}\n",),
}
_WRITES = (
    "INSERT INTO {target} (id, note) {comment} SELECT id, COALESCE(note, {text}) FROM {source} WHERE id > {value}",
    "{comment} INSERT INTO {target} (id, note) SELECT id, note FROM {source} WHERE note IN ({text}, {text}) {comment}",
    "CREATE TABLE {target} AS SELECT id, CASE WHEN id = {value} THEN {text} ELSE note END AS note FROM {source}",
)
_OTHER_STATEMENTS = (
    "INSERT INTO {target} (id, note) VALUES ({value}, {text}), {comment} ({value}, {text})",
    "DELETE FROM {target} WHERE note = {text} {comment} OR id = {value}",
    "UPDATE {target} SET note = pgp_sym_encrypt({text}, {text}) WHERE id = {value}",
    "CREATE USER etl PASSWORD {text}",
    "ALTER USER etl IDENTIFIED BY {}",
    'ALTER USER etl IDENTIFIED BY "{}"',
    "CREATE USER etl IDENTIFIED WITH sha256_password BY {text}",
    "ALTER ROLE etl WITH PASSWORD {}",
    "SET fs.s3a.secret.key={}/{}",
)
_URLS = (
    "postgresql://etl:{}@db.example.com:5432/shop",
    "postgresql+psycopg2://etl:{}@{}@db.example.com/shop",
    "mysql://etl:{}/{}#{}@db.example.com/shop",
    "redis://:{}@cache.example.com/0",
    "https://{}@git.example.com/team/repo",
    "https://api.example.com/v1/orders?api_key={}",
    "https://api.example.com/v1/orders?page=2&access_token={}&size=5",
    "https://app.example.com/back#id_token={}",
    "s3://bucket/key.csv?X-Amz-Credential={}%2F{}&X-Amz-Signature={}&X-Amz-Security-Token={}",
    "https://bucket.example.com/key.csv?AWSAccessKeyId={}&Signature={}%3D",
    "https://account.example.com/box/key.csv?sv=2024-11-04&sig={}%2B{}",
    "sqlserver://db.example.com;user=etl;password={};encrypt=true",
    "mssql+pyodbc://db.example.com/shop?odbc_connect=UID%3Detl%3BPWD%3D{}",
)
_AROUND_URLS = ("Reads {}.", "[the source]({})", "<{}>", "`{}`", '<a href="{}">here</a>', "| {} | daily |", "('{}')")
_ERRORS = (
    "401 for /v1/orders?api_key={}",
    "refused: Bearer {}.{}",
    "sent Authorization: Basic {}==",
    "sent {{'Authorization': 'Token {}'}}",
    'bad body {{"user": "etl", "password": "{} \\" {}"}}',
    "bad options {{'password': '{} {}', 'port': 5432}}",
    "bad options {{'client_secret': b'{}'}}",
    'bad text "{{\\"token\\": \\"{} {}\\"}}"',
    "cannot open host=db password={} user=etl",
    "cannot open Server=db;PWD={{{};{}}};UID=etl",
    "Login(user='etl', password='{}')",
    "X-Api-Key: {}",
)


def sent_to(sandbox: Any) -> str:
    """All that the requests to a sandbox held. The text of a request itself leaves out its body."""
    return "\n".join(f"{request} {request.body!r}" for request in sandbox.requests)


class Planter:
    """Makes inputs, and remembers in `values` what it planted in them. One seed always gives the same inputs."""

    def __init__(self, seed: int) -> None:
        self._random = random.Random(seed)
        self.values: list[str] = []

    def found_in(self, *things: object) -> list[str]:
        """The planted values that are in the text of any of `things`, in any case."""
        text = " ".join(map(str, things)).lower()
        return [value for value in self.values if value in text]

    def word(self) -> str:
        """A new value, for a place that the other methods do not cover."""
        return self._planted(f"zq{self._random.getrandbits(48):012x}")

    def sql(self, platform: str) -> str:
        """A script for one of `PLATFORMS`. It fills `TARGET_TABLE` from `SOURCE_TABLE`, and may then set passwords."""
        statements = [self._random.choice(_WRITES), *self._random.sample(_OTHER_STATEMENTS, self._random.randrange(4))]
        forms = {
            "text": _STRINGS[platform],
            "value": _NUMBERS,
            "comment": (*_COMMENTS, *_OWN_COMMENTS.get(platform, ())),
            "source": (SOURCE_TABLE,),
            "target": (TARGET_TABLE,),
        }
        return self._filled(
            re.sub(r"\{(\w+)\}", lambda slot: self._random.choice(forms[slot[1]]), ";\n".join(statements))
        )

    def url(self) -> str:
        """A URL with a login, a signature or a credential parameter."""
        return self._one_of(_URLS)

    def dataset_name(self) -> str:
        """The name of a `Dataset`, or the name inside a URN."""
        return self._random.choice([self.url, lambda: self._filled("bucket/key.csv?X-Amz-Signature={}")])()

    def doc(self) -> str:
        """Markdown with three such URLs."""
        return "\n".join(form.format(self.url()) for form in self._random.sample(_AROUND_URLS, 3))

    def error(self) -> str:
        """One line whose values are all plainly credentials, so that they must go even if error text is sent."""
        return f"{self._one_of(_ERRORS)} at {self.url()}"

    def recipe_options(self) -> dict[str, Any]:
        """Options for the `config` of a source that takes any. Secrets are under usual, odd and misspelt keys."""
        word = self.word
        makers = {
            **dict.fromkeys(("password", "pasword", "tokne", "pin_code", "private_key", "license"), word),
            "pin": lambda: int(self._number()),
            "dsn": lambda: f"host=db user=etl password={word()}",
            "sqlalchemy_uri": lambda: "mssql+pyodbc:///?odbc_connect=" + quote_plus(f"UID=etl;PWD={word()}"),
            "connect_uri": self.url,
            "server": self.url,
            "path": self.url,
            "host_port": lambda: f"etl:{word()}@db:5432",
            "database": lambda: f"shop;PWD={word()}",
            "options": lambda: {"connect_args": {"sslpassword": word(), "init": [f"SET key = '{word()}'"]}},
            "extra_headers": lambda: {"X-Gateway": word(), "env": word()},
            "credential": lambda: {"type": word(), "database": word()},
            "accounts": lambda: [{"login": word()}, [word()]],
            "fallback": lambda: f"${{PLANTED_UNSET:-{word()}}}",
        }
        return {key: makers[key]() for key in self._random.sample(sorted(makers), 8)}

    def _one_of(self, forms: tuple[str, ...]) -> str:
        return self._filled(self._random.choice(forms))

    def _filled(self, form: str) -> str:
        makers = {"{}": self.word, "{number}": self._number, "{hex}": self._hex, "{{": lambda: "{", "}}": lambda: "}"}
        return re.sub(r"\{\{|\}\}|\{\w*\}", lambda slot: makers[slot[0]](), form)

    def _number(self) -> str:
        return self._planted(str(self._random.randrange(7 * 10**14, 10**15)))

    def _hex(self) -> str:
        return self._planted(f"fe{self._random.getrandbits(48):012x}")

    def _planted(self, value: str) -> str:
        self.values.append(value)
        return value
