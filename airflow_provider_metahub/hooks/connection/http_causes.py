"""Why a request to the metadata server or the schema registry failed, and which field of the form cures it."""

import re
import socket
import ssl
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import urlsplit

from urllib3 import exceptions

from airflow_provider_metahub.errors import AuthenticationError, ConfigError, MetahubError
from airflow_provider_metahub.hooks.connection.form_mistakes import Cause, explain_files, label
from airflow_provider_metahub.provider_info.forms import KAFKA_FORM, REST_FORM
from airflow_provider_metahub.transport.server import FrontendError, NotDataHubError
from airflow_provider_metahub.transport.settings import HttpConfig

_STATUS = re.compile(r" (?:answered|redirects) \(?(\d{3})\b")
# OpenSSL's codes for a certificate that is not valid yet or any more, and for one of another name or address.
_OUT_OF_DATE, _MISNAMED = (9, 10), (62, 64)
_TLS_OPTIONS = ("ca_certificate_path", "client_certificate_path", "client_key_path")


class Fields(NamedTuple):
    """What a message calls a service, and the places in a connection that say how to reach it."""

    service: str
    server: str
    address: str
    login: str
    proxy: str
    ca: str
    certificate: str
    key: str


def _in_extra(key: str) -> str:
    return f"{key!r} in Extra"


SERVER = Fields(
    "DataHub's metadata server",
    label(REST_FORM, "host"),
    f'{label(REST_FORM, "host")} and "Port"',
    *(label(REST_FORM, name) for name in ("password", "proxy", *_TLS_OPTIONS)),
)
FALLBACK = Fields(
    SERVER.service,
    *(_in_extra(f"rest_fallback.{name}") for name in ("server", "server", "token", "proxy", *_TLS_OPTIONS)),
)
REGISTRY = Fields(
    "the schema registry",
    label(KAFKA_FORM, "schema_registry_url"),
    label(KAFKA_FORM, "schema_registry_url"),
    " and ".join(label(KAFKA_FORM, f"schema_registry_{name}") for name in ("user", "password")),
    _in_extra("connection.schema_registry_config.proxy"),
    *(label(KAFKA_FORM, name) for name in _TLS_OPTIONS),
)


def explain_request(error: MetahubError, config: HttpConfig, fields: Fields) -> Cause:
    """Quotes neither a library's words nor a reply's body, which may be a whole web page."""
    if isinstance(error, ConfigError):
        return _unusable_setting(error, config, fields)
    if isinstance(error, AuthenticationError):
        return _refused_login(config, fields)
    if isinstance(error, FrontendError):
        remedy = f"Add /api/gms to {fields.server}, or enter the metadata server, whose port is usually 8080."
        return Cause(f"{config.server} serves DataHub's web pages, and is not its metadata server.", remedy)
    causes = {type(cause): cause for cause in _chain(error)}
    found = not isinstance(error, NotDataHubError) and (
        _proxy(causes, config, fields)
        or _tls(causes, config, fields)
        or _network(error, causes, config, fields)
        or _status(error, config, fields)
    )
    return found or Cause(f"What answers at {config.server} is not {fields.service}.", _correct_address(fields))


def explain_airflow(config: HttpConfig, fields: Fields) -> Cause:
    return Cause(f"{config.server} is the address of Airflow, and not of DataHub.", _correct_address(fields))


def is_timeout(error: MetahubError) -> bool:
    # urllib3 counts every failure to connect as a timeout of its own kind, so this goes by the socket's.
    return any(isinstance(cause, TimeoutError) for cause in _chain(error)) or str(error).endswith("ran out")


def status_of(error: MetahubError) -> int | None:
    return int(found[1]) if (found := _STATUS.search(str(error))) else None


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    """Our errors hide their causes from a traceback, and still hold them."""
    while error:
        yield error
        error = error.__cause__ or error.__context__


def _correct_address(fields: Fields) -> str:
    if fields is REGISTRY:
        return f"Correct {fields.address}. DataHub's own is its metadata server followed by /schema-registry/api."
    return f"Correct {fields.address}: enter the metadata server (GMS), or DataHub's web address followed by /api/gms."


def _unusable_setting(error: ConfigError, config: HttpConfig, fields: Fields) -> Cause:
    if not isinstance(error.__context__, OSError):
        remedy = f"Correct {fields.proxy}, or else the variables http_proxy and https_proxy."
        return Cause("The proxy's address is not a URL that starts with http:// or https://.", remedy)
    if "the CA certificates" not in str(error):
        return explain_files({fields.certificate: config.client_certificate_path, fields.key: config.client_key_path})
    field = fields.ca if config.ca_certificate_path else "the variable REQUESTS_CA_BUNDLE or CURL_CA_BUNDLE"
    return explain_files({field: config.ca_certificate_path})


def _refused_login(config: HttpConfig, fields: Fields) -> Cause:
    if fields is REGISTRY:
        return Cause(f"The login for {config.server} is missing or wrong.", f"Correct {fields.login}.")
    remedy = f"Make a token in DataHub under Settings > Access Tokens, and enter it in {fields.login}."
    if not config.token:
        return Cause(f"{config.server} asks for a token, and {fields.login} is empty.", remedy)
    if config.token.get_secret_value().lower().startswith(("bearer ", '"', "'")):
        remedy = f"Enter the token alone in {fields.login}, without quotes or the word Bearer."
    return Cause(f"{config.server} does not accept {fields.login}: the token is wrong, expired or revoked.", remedy)


def _proxy(causes: dict[type, BaseException], config: HttpConfig, fields: Fields) -> Cause | None:
    if exceptions.ProxyError not in causes:
        return None
    field = fields.proxy if config.proxy else "the variable http_proxy or https_proxy"
    if refusal := re.search(r"Tunnel connection failed: (\d{3})", str(causes[exceptions.ProxyError])):
        text = f"The proxy in {field} answered {refusal[1]} when asked for {config.server}."
        return Cause(text, f"Check the proxy's login and rules, and {fields.address}.")
    return Cause(f"The proxy in {field} cannot be reached, so DataHub was not asked.", "Start, correct or remove it.")


def _tls(causes: dict[type, BaseException], config: HttpConfig, fields: Fields) -> Cause | None:
    if untrusted := causes.get(ssl.SSLCertVerificationError):
        code, certificate = getattr(untrusted, "verify_code", None), f"The TLS certificate of {config.server}"
        if code in _OUT_OF_DATE:
            return Cause(
                f"{certificate} has expired, or is not valid yet.", "Renew it, or correct this machine's clock."
            )
        if code in _MISNAMED:
            return Cause(f"{certificate} is for another name.", f"Enter the name that it is for in {fields.server}.")
        return Cause(f"{certificate} is not trusted.", f"Enter the path of its authority's PEM file in {fields.ca}.")
    if not (failure := next((cause for cause in causes.values() if isinstance(cause, ssl.SSLError)), None)):
        return None
    if any(word in str(failure) for word in ("WRONG_VERSION", "RECORD_LAYER_FAILURE", "UNKNOWN_PROTOCOL")):
        remedy = f"Start {fields.server} with http://, or use the port that serves HTTPS."
        return Cause(f"{config.server} does not speak HTTPS on this port.", remedy)
    remedy = f"If it asks for a client certificate, check {fields.certificate} and {fields.key}."
    return Cause(f"{config.server} broke off the secure connection.", f"{remedy} Otherwise check {fields.address}.")


def _network(
    error: MetahubError, causes: dict[type, BaseException], config: HttpConfig, fields: Fields
) -> Cause | None:
    url = urlsplit(config.server)
    if socket.gaierror in causes or exceptions.LocationParseError in causes:
        remedy = f"Correct {fields.server}. A container's name is known only inside its own network."
        return Cause(f"This machine knows no host named {url.hostname}.", remedy)
    if is_timeout(error):
        remedy = f"Check {fields.address}, and that no firewall is in the way. If the server is busy, test again."
        return Cause(f"{config.server} did not answer in time.", remedy)
    if exceptions.NewConnectionError in causes:
        port = "" if url.port else f" No port is given, so {443 if url.scheme == 'https' else 80} was tried."
        own = " In a container, localhost is that container." if url.hostname == "localhost" else ""
        remedy = f"Start {fields.service}, or correct {fields.address}.{own}"
        return Cause(f"Nothing accepts connections at {config.server}.{port}", remedy)
    if exceptions.ProtocolError in causes:
        guess = f"Start {fields.server} with https://" if url.scheme == "http" else f"Check {fields.certificate}"
        remedy = f"{guess} if the server needs that. Otherwise correct {fields.address}."
        return Cause(f"{config.server} closed the connection without an HTTP answer.", remedy)
    return None


def _status(error: MetahubError, config: HttpConfig, fields: Fields) -> Cause | None:
    status = status_of(error) or 0
    answered = f"{config.server} answered {status}"
    if status == 407:
        return Cause("A proxy asks for a login.", f"Enter it in {fields.proxy}, as http://USER:PASSWORD@HOST:PORT.")
    if status == 403 and fields is REGISTRY:
        return Cause(f"{answered}: it, or a gateway in front of it, forbids the request.", f"Check {fields.login}.")
    if status == 403:
        remedy = "Have it let Airflow through, or give the headers that it wants as 'extra_headers' in Extra."
        return Cause(f"A gateway or a proxy in front of {config.server} forbids the request (403).", remedy)
    if status == 429:
        return Cause(f"{answered}: it is getting too many requests.", "Test again in a minute.")
    if status >= 500:
        remedy = f"Test again in a minute. If it stays so, read the log of {fields.service} and of any gateway."
        return Cause(f"{answered}: {fields.service} is starting, overloaded or down.", remedy)
    if 300 <= status < 400:
        remedy = f"Enter the final address in {fields.server}. It may start with https://, and must need no login page."
        return Cause(f"{config.server} redirects to another address ({status}).", remedy)
    return None
