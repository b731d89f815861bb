"""HTTP with retries, a hard deadline and our errors, for DataHub and for every other service."""

import math
import re
import ssl
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple
from urllib.parse import urlencode, urlsplit

import msgspec
import urllib3

from airflow_provider_metahub import __version__
from airflow_provider_metahub._closing import Closing
from airflow_provider_metahub._decoders import NOT_JSON, decoder
from airflow_provider_metahub._forks import abandon, on_fork
from airflow_provider_metahub.config.secrets import redact
from airflow_provider_metahub.errors import (
    AuthenticationError,
    MetahubError,
    RejectedError,
    ServerFaultError,
    ThrottledError,
    UnavailableError,
    WrongAddressError,
)
from airflow_provider_metahub.transport.deadline import Deadline
from airflow_provider_metahub.transport.pool import open_pool
from airflow_provider_metahub.transport.retries import Backoff, SlowReplyError
from airflow_provider_metahub.transport.settings import HttpConfig
from airflow_provider_metahub.transport.timed_sockets import TIMED_POOLS, attempt_deadline

MAX_REASON_LENGTH = 1000

# DataHub answers 500 to several kinds of bad record, which no retry helps.
_OWN_FAULT = re.compile(
    r"(UnsupportedOperation|Cast|Conversion|Validation|DateTimeParse|json\.Json)Exception|JSON PATCH"
)
_VERDICT = re.compile(r"subType=\w+, msg=(.{1,1000}?)\)(?:\]|, AspectValidationException)")
_QUOTED_PATCH = re.compile(r" Patch: \[")
_HEADERS = {
    "Content-Type": "application/json",
    "User-Agent": f"airflow-provider-metahub/{__version__}",
    "X-RestLi-Protocol-Version": "2.0.0",
}


class WebPageError(WrongAddressError):
    """The reply is not JSON at all."""


class Response(NamedTuple):
    """`value` is the body as the type that the request expected."""

    status: int
    headers: Mapping[str, str]
    body: bytes
    value: Any = None

    def json(self) -> Any:
        try:
            return msgspec.json.decode(self.body)
        except NOT_JSON:
            raise WebPageError("the reply is not JSON; is the address that of a web page or a login?") from None


class Expected:
    """What to call a route's JSON in a message, and its type or else the fields that it must have."""

    def __init__(self, what: str, shape: Any = None, /, **fields: Any) -> None:
        self.what = what
        self.decode = decoder(shape or msgspec.defstruct("Reply", fields.items())).decode


class HttpSession(Closing):
    """Keeps connections to one server. Threads may share it, and a forked child makes connections of its own."""

    def __init__(self, config: HttpConfig) -> None:
        self.config = config
        self._headers = _overlaid(_HEADERS, config.headers())
        self._was_right = False
        self._pool: urllib3.PoolManager | None = None
        self._direct: tuple[urllib3.HTTPConnectionPool, str] | None = None
        self._open()
        on_fork(self._leave_parent)

    def close(self) -> None:
        self._direct = None
        if self._pool:
            self._pool.clear()

    def request(
        self,
        method: str,
        path: str,
        *,
        json: object = None,
        body: bytes | None = None,
        params: Mapping[str, object] | None = None,
        headers: Mapping[str, str] | None = None,
        deadline: Deadline | None = None,
        expect: Expected | None = None,
        max_timeouts: float = math.inf,
    ) -> Response:
        """Return a 2xx reply or raise. `path` is appended to the server's URL; redirects are not followed.

        A gateway may answer 200 in the server's place, so a caller that relies on the reply says what to `expect`.
        """
        deadline = deadline or Deadline(self.config.retry_deadline_sec)
        target = path + (f"?{urlencode(params, doseq=True)}" if params else "")
        content = body if json is None else msgspec.json.encode(json)
        all_headers = _overlaid(self._headers, headers) if headers else self._headers
        attempt = partial(self._attempt, method, target, content, all_headers, deadline)
        return self.backoff(deadline, max_timeouts).call(
            lambda: self._decoded(attempt(), expect) if expect else attempt()
        )

    def backoff(self, deadline: Deadline, max_timeouts: float = math.inf) -> Backoff:
        retries = self.config.retry_max_times
        return Backoff(deadline, deadline.max_attempts or (None if retries is None else retries + 1), max_timeouts)

    def _open(self) -> urllib3.PoolManager:
        pool = self._pool = open_pool(self.config)
        pool.pool_classes_by_scheme = TIMED_POOLS
        return pool

    def _route(self) -> tuple[urllib3.PoolManager | urllib3.HTTPConnectionPool, str]:
        """What takes a request, and what comes before its path. Finding the host's pool is a tenth of a request."""
        pool, server = self._pool or self._open(), self.config.server
        if pool.proxy:
            return pool, server
        self._direct = self._direct or (pool.connection_from_url(server), urlsplit(server).path)
        return self._direct

    def _leave_parent(self) -> None:
        abandon(self._pool)
        self._pool = self._direct = None

    def _attempt(
        self, method: str, target: str, body: bytes | None, headers: Mapping[str, str], deadline: Deadline
    ) -> Response:
        limit = Deadline(self.config.timeout_sec, within=deadline)
        if not (seconds := limit.remaining):
            raise UnavailableError(f"the time for sending to {self._name} ran out")
        attempt_deadline.set(limit)
        timeout = urllib3.Timeout(connect=min(seconds, self.config.connect_timeout_sec), read=seconds)
        try:
            pool, prefix = self._route()
            url = prefix + target
            url = url if prefix or url.startswith("/") else f"/{url}"
            reply = pool.urlopen(method, url, redirect=False, body=body, headers=headers, timeout=timeout)
        except urllib3.exceptions.HTTPError as error:
            raise self._unreachable(error) from None
        response = Response(reply.status, reply.headers, reply.data)
        if not 200 <= response.status < 300:
            raise self._refusal(response)
        return response

    def _decoded(self, response: Response, expect: Expected) -> Response:
        try:
            value = expect.decode(response.body or b"null")
        except NOT_JSON as error:
            # Other JSON is a gateway's notice, and so is a page from an address that has been right before.
            may_pass = self._was_right or isinstance(error, msgspec.ValidationError)
            problem = f"{self._name} did not answer with {expect.what}; is it the address of a gateway or a web page?"
            raise (UnavailableError if may_pass else WebPageError)(problem) from None
        self._was_right = True
        return Response(response.status, response.headers, response.body, value)

    @property
    def _name(self) -> str:
        return redact(self.config.server)

    def _unreachable(self, error: urllib3.exceptions.HTTPError) -> UnavailableError:
        cause = cause_of(error)
        if isinstance(cause, ssl.SSLCertVerificationError):
            return WrongAddressError(
                f"the certificate of {self._name} is not trusted ({cause.verify_message}); "
                "name its CA in 'ca_certificate_path'"
            )
        reason = redact(getattr(cause, "strerror", None) or str(cause))
        if isinstance(cause, ssl.SSLError) and any(word in reason for word in ("ALERT", "WRONG_VERSION")):
            return WrongAddressError(f"TLS with {self._name} failed: {reason}")
        kind = SlowReplyError if isinstance(error, urllib3.exceptions.ReadTimeoutError) else UnavailableError
        return kind(f"cannot reach {self._name}: {reason}")

    def _refusal(self, response: Response) -> MetahubError:
        status = response.status
        if status == 401:
            return AuthenticationError(f"{self._name} answered 401: the token is missing, wrong or expired")
        message = f"{self._name} answered {status}: {_reason(response)}".removesuffix(": ")
        if status == 429:
            return ThrottledError(message, _retry_after(response))
        if status == 500 and _OWN_FAULT.search(message):
            return RejectedError(message, status)
        if status == 500:
            return ServerFaultError(message, _retry_after(response))
        if status == 408 or (status > 501 and status != 505) or status in self.config.retry_status_codes:
            return UnavailableError(message, _retry_after(response))
        if status < 400:
            return WrongAddressError(f"{self._name} redirects ({status}); configure the final address")
        return RejectedError(message, status)


def _overlaid(headers: Mapping[str, str], others: Mapping[str, str]) -> dict[str, str]:
    """Names are compared in any case."""
    merged = urllib3.HTTPHeaderDict(headers)
    merged.update(others)
    return dict(merged.items())


def cause_of(error: urllib3.exceptions.HTTPError) -> BaseException:
    return error.__cause__ or next((part for part in error.args if isinstance(part, Exception)), error)


def _reason(response: Response) -> str:
    text = response.body.decode(errors="replace")
    with suppress(WrongAddressError, AttributeError):
        fields = response.json()
        text = ": ".join(str(fields[key]) for key in ("error", "message", "errorMessage") if fields.get(key)) or text
    # The server quotes the whole record before its verdict, and the whole aspect after it.
    text = "; ".join(_VERDICT.findall(text)) or _QUOTED_PATCH.split(text)[0]
    # Cutting first could leave half a secret that no longer matches.
    return " ".join(redact(text)[:MAX_REASON_LENGTH].split())


def _retry_after(response: Response) -> float:
    try:
        return urllib3.Retry().parse_retry_after(response.headers.get("Retry-After", "0"))
    except urllib3.exceptions.InvalidHeader:
        return 0
