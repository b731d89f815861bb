"""SQL, URIs and messages without their credentials. Each function takes time in proportion to its input."""

import re
from collections.abc import Callable
from urllib.parse import unquote

from airflow_provider_metahub.lineage.entities import DATASET_PREFIX

_MASK = "***"
# How the name of a credential ends, in a URL, a connection string, JSON or SQL.
_NAME = r"""(?=[acehjlmpst]) (?: pass(?:word|wd|phrase|code) | pwd | secret | token | credentials?
    | signature | authorization
    | (?:access|account|api|app|auth|aws|client|encryption|licen[cs]e|master|private|secret|shared|subscription
        |symmetric) [-_.]?key (?:[-_.]?id)?
    | (?<![a-z0-9]) (?:auth|jwt|hmac|pass|sas|sig|session_?id|cookie) )"""

_URI = re.compile(r"[\w+.-]+://")
_DATASET = re.compile(
    rf"({DATASET_PREFIX}(?:[^|]*+\|){{3}})(.*)()|(urn:li:dataset:\([^,]*+,)(.*)(,\w++\))",
    re.DOTALL,
)
_URL = re.compile(r"""(?:(?<![\w+.-])[\w+.-]++://|\bjdbc:|\bwww\.)(?:="[^"\s]*+"|(?!\]\()[^\s<>"`])*+""")
# People do not encode the `/`, `?`, `#` or `@` in a password, so whatever is no port or drive may be one.
_USER_INFO = re.compile(
    r"""(?x) (?P<scheme> (?<![\w+.-]) [\w+.-]++:// )
    (?: (?P<user> [^\s/?\#:,'"`|<>()\[\]]*+ ) :
        (?: [^\s/?\#"<>]* @
          | (?! \d++[/?\#] | (?<=//\w:)[/\\] ) (?:(?!://)[^\s@"<>])*+ @ (?!\d++(?!\.)) (?:[^\s/?\#"<>]*@)? )
      | [^\s/?\#:,'"`|<>()\[\]]* @ )"""
)
_LOGIN_WITHOUT_SCHEME = re.compile(r"^[\w.-]++:[^\s/]*@(?=[\w.-]++(?::\d++)?/|[\w.-]++:\d++$)")
_ORACLE_LOGIN = re.compile(r"(\bjdbc:oracle:\w++:)[\w$#]++/(?:(?!jdbc:)[^\s@])*+(?=@)")
_WEBHOOK = re.compile(
    r"(hooks\.slack\.com/\w++/|discord(?:app)?\.com/api/webhooks/|\.office\.com/webhook\w*+/)[\w/@-]++"
)
_PARAMETER = re.compile(r"([?&;#])(?:amp;)?([\w.%\[\]-]++)=(\{[^{}]*+\}|(?:(?!\?[\w.-]++=|#\w++=)[^&;])*+)")
# Those with `_NAME` in them take milliseconds to compile, and most tasks need none, so `re` compiles them on first use.
_SECRET_PARAMETER = rf"(?ix) {_NAME} [\d\]]*+ $ | ^ (?: key | x-(?:amz|goog)-.* | googleaccessid ) $"
# Those in the address of Airflow's page of a run, which every task has.
_PLAIN_PARAMETERS = frozenset({"dag_run_id", "map_index", "tab", "task_id", "try_number"})
# Only a long `code` is a key or a grant.
_MIN_CODE_CHARACTERS = 20

_QUOTED = r"""'(?:[^'\\]|''|\\.)*+'?|"(?:[^"\\]|""|\\.)*+"?|\$(?P<tag>\w*+)\$.*?(?:\$(?P=tag)\$|\Z)"""
_BEFORE_SQL_VALUE = rf"(?: {_NAME} \w{{0,30}}+ | identified (?:\s++(?:with|via)\s++\w++)? \s++ (?:by|as|using) )"
_QUOTED_CREDENTIAL = rf"""(?isx) ( {_BEFORE_SQL_VALUE} (?: ['"]? \s*+ (?:=>|:=|[=:]) \s*+
    | \s++ | (?<=password)(?='\w) ) (?:[benru]|u&)? ) ({_QUOTED})"""
_BARE_CREDENTIAL = rf"""(?ix)
    ( authorization (?:\\*+['"])? [ ]*+ [=:] [ ]*+ (?:\\*+['"])? [a-z-]{{1,20}}+ [ ]++
    | \b bearer [ ]++ | identified \s++ by \s++
    | (?: {_NAME} | (?<=[?&])(?:key|code) ) (?: [ ]*+ (?:=>?|:(?!:)) [ ]*+ | %3D ) )
    (?! [benru]?['"] ) (?: \{{[^{{}}]*+\}} | [^\s;&'"]++ )
    | ( {_NAME} \\++['"] [ ]*+ : [ ]*+ \\++['"] ) (?: [^\\] | \\++(?!['"]) )*+"""
# Comments and quoted names are matched only so that an apostrophe in them opens nothing.
_LITERAL = re.compile(r"""--[^\n]*+|/\*.*?(?:\*/|\Z)|"[^"]*+"|'((?:\\'(?![\s,);]|\Z)|\\\\|[^']|'')*+)('?)""", re.DOTALL)
_ESCAPE = re.compile(r"'(')|\\(['\\])")


def bare_uri(reference: str) -> str:
    """A URI, a `Dataset`'s text or a URN without its credentials.

    A URI loses its whole query, which is no part of a dataset's name. A name that holds no credential is unchanged.
    """
    if dataset := _DATASET.fullmatch(reference):
        start, name, end = (part for part in dataset.groups() if part is not None)
        return start + _bare_name(name) + end
    if _URI.match(reference):
        return _bare_name(re.split(r"[?#]", _without_logins(reference), maxsplit=1)[0])
    return _bare_name(reference)


def clean_urls(text: str) -> str:
    """`text` without the logins, signatures and credential parameters of its URLs. Other parameters stay."""
    return _URL.sub(lambda url: _clean_url(url[0]), _without_logins(text))


def mask_credentials(text: str) -> str:
    """Mask what is plainly a credential, whether or not Airflow knows it."""
    text = _WEBHOOK.sub(rf"\1{_MASK}", _ORACLE_LOGIN.sub(rf"\1{_MASK}", _USER_INFO.sub(_masked_login, text)))
    return re.sub(_BARE_CREDENTIAL, lambda found: (found[1] or found[2]) + _MASK, _mask_quoted(text))


def mask_literals(sql: str, redact: Callable[[str], str]) -> str:
    """Mask credentials and known secrets inside string literals only, so that the SQL parses as before."""
    sql = _mask_quoted(sql)
    # Two calls for the whole text tell whether the many calls for its literals are needed.
    hide = redact if any(redact(text) != text for text in (sql, _unescaped(sql))) else str

    def masked(literal: re.Match[str]) -> str:
        if literal[1] is None:
            return literal[0]
        written = hide(literal[1])
        # A template that escapes a secret's quote makes a text that Airflow does not know.
        value = _unescaped(written)
        hidden = mask_credentials(hide(value))
        return "'" + (written if hidden == value else hidden.replace("'", "''")) + literal[2]

    return _LITERAL.sub(masked, sql)


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(r"\1\2", text)


def _mask_quoted(text: str) -> str:
    def masked(found: re.Match[str]) -> str:
        quote = found[2][0] if found["tag"] is None else f"${found['tag']}$"
        return found[1] + quote + _MASK + quote

    return re.sub(_QUOTED_CREDENTIAL, masked, text)


def _is_credential(login: re.Match[str]) -> bool:
    """Over HTTP, a user alone may be a token. Elsewhere it is a name, or Azure's container."""
    return login["user"] is not None or "http" in login["scheme"].lower()


def _masked_login(login: re.Match[str]) -> str:
    user = "" if login["user"] is None else login["user"] + ":"
    return f"{login['scheme']}{user}{_MASK}@" if _is_credential(login) else login[0]


def _without_logins(text: str) -> str:
    text = _USER_INFO.sub(lambda login: login["scheme"] if _is_credential(login) else login[0], text)
    return _WEBHOOK.sub(r"\1", _ORACLE_LOGIN.sub(r"\1", text))


def _bare_name(name: str) -> str:
    path, mark, query = _LOGIN_WITHOUT_SCHEME.sub("", _without_logins(name)).partition("?")
    # The rest of a signed query holds its date, which would make a new dataset of each run.
    is_signed = _without_parameters(mark + query) != mark + query
    return _without_parameters(path) + ("" if is_signed else mark + query)


def _clean_url(text: str) -> str:
    url = text.rstrip(".,;:!?)]'*|")
    return _without_parameters(url) + text[len(url) :]


def _without_parameters(url: str) -> str:
    opening = ""

    def kept(parameter: re.Match[str]) -> str:
        nonlocal opening
        mark, text = parameter[1], parameter[0]
        if _is_secret(unquote(parameter[2]), parameter[3]):
            opening = mark if mark in "?#" else opening
            return ""
        if opening and mark == "&":
            text = opening + text[1:].removeprefix("amp;")
        opening = ""
        return text

    return _PARAMETER.sub(kept, url)


def _is_secret(name: str, value: str) -> bool:
    if name not in _PLAIN_PARAMETERS and re.search(_SECRET_PARAMETER, name):
        return True
    if name == "code" and len(value) >= _MIN_CODE_CHARACTERS:
        return True
    # A value may be a URL or a connection string of its own.
    inner = unquote(unquote(value))
    return ("=" in inner or "://" in inner) and mask_credentials(inner) != inner
