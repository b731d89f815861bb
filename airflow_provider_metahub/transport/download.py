"""A file from a URL, as a stream."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, cast
from urllib.parse import unquote, urljoin, urlsplit

import urllib3
from pydantic import ValidationError

from airflow_provider_metahub.errors import MetahubError
from airflow_provider_metahub.transport.http import cause_of
from airflow_provider_metahub.transport.pool import open_pool
from airflow_provider_metahub.transport.settings import HttpConfig

_SILENCE_SECONDS = 60
_MAX_REDIRECTS = 10


def without_secrets(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


@contextmanager
def download(url: str) -> Iterator[IO[bytes]]:
    """Credentials in the URL go to its own host, and not to where that redirects."""
    unreadable = f"cannot read {without_secrets(url)}"
    try:
        with ExitStack() as stack:
            for _ in range(_MAX_REDIRECTS):
                parts = urlsplit(url)
                login, _, host = parts.netloc.rpartition("@")
                url = parts._replace(netloc=host).geturl()
                # Each host may have a proxy of its own, or none.
                pool = stack.enter_context(open_pool(HttpConfig(server=f"{parts.scheme}://{host}")))
                headers = urllib3.make_headers(basic_auth=unquote(login.encode(), "latin-1") or None)
                reply = pool.urlopen(
                    "GET", url, False, headers=headers, preload_content=False, timeout=_SILENCE_SECONDS
                )
                stack.callback(reply.close)
                if not (location := reply.get_redirect_location()):
                    break
                url = urljoin(url, location)
            else:
                raise MetahubError(f"{unreadable}: it redirects too many times")
            if reply.status != 200:
                raise MetahubError(f"{unreadable}: {reply.reason or reply.status}")
            yield cast("IO[bytes]", reply)
    except ValidationError:
        raise MetahubError(f"{unreadable}: it is, or redirects to, no valid http:// or https:// URL") from None
    except urllib3.exceptions.HTTPError as error:
        is_short = isinstance(cause := cause_of(error), urllib3.exceptions.IncompleteRead)
        raise MetahubError(f"{unreadable}: {'the download was cut short' if is_short else cause}") from None
