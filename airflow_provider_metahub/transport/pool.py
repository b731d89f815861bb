"""The TLS and proxy set-up of every HTTP request that we make."""

import os
import ssl
from contextlib import suppress
from functools import lru_cache
from typing import Any
from urllib.parse import unquote, urlsplit

import urllib3

from airflow_provider_metahub.config.secrets import register_secret
from airflow_provider_metahub.errors import ConfigError
from airflow_provider_metahub.transport.settings import HttpConfig


def open_pool(config: HttpConfig) -> urllib3.PoolManager:
    options: dict[str, Any] = {"maxsize": 8, "retries": False}
    if config.server.lower().startswith("https"):
        options["ssl_context"] = _tls_context(config)
        options["cert_reqs"] = ssl.CERT_NONE if config.disable_ssl_verification else ssl.CERT_REQUIRED
    proxy = config.proxy.get_secret_value() if config.proxy else _environment_proxy(config.server)
    return _through(proxy, options) if proxy else urllib3.PoolManager(**options)


def _environment_proxy(server: str) -> str | None:
    """By the rules of `requests`, as in the official client. Those miss an IP address with a port in `no_proxy`."""
    # Most processes have no proxy, and need not pay for these imports.
    if not any(name.lower() in ("http_proxy", "https_proxy", "all_proxy") for name in os.environ):
        return None
    from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

    if proxy_bypass_environment(urlsplit(server).netloc):
        return None
    from requests.utils import get_environ_proxies, select_proxy

    return select_proxy(server, get_environ_proxies(server))


def _through(proxy: str, options: dict[str, Any]) -> urllib3.ProxyManager:
    try:
        url = urllib3.util.parse_url(proxy if "://" in proxy else f"http://{proxy}")
        credentials = unquote(url.auth) if url.auth else None
        register_secret((credentials or "").partition(":")[2])
        headers = urllib3.make_headers(proxy_basic_auth=credentials)
        return urllib3.ProxyManager(url._replace(auth=None).url, proxy_headers=headers, **options)
    except urllib3.exceptions.LocationValueError:
        raise ConfigError("the proxy must be an http:// or https:// URL") from None


def _tls_context(config: HttpConfig) -> ssl.SSLContext:
    # The official client honours these variables, so installations with a CA of their own already set one.
    authority = config.ca_certificate_path or os.getenv("REQUESTS_CA_BUNDLE") or os.getenv("CURL_CA_BUNDLE") or None
    paths = (authority, config.client_certificate_path, config.client_key_path)
    # Given no password at all, OpenSSL would ask for one on the terminal.
    password = config.client_key_password.get_secret_value() if config.client_key_password else ""
    return _load_context(*paths, password, not config.disable_ssl_verification, tuple(map(_modified, paths)))


def _modified(path: str | None) -> int | None:
    with suppress(OSError):
        return os.stat(path or "").st_mtime_ns
    return None


@lru_cache(maxsize=16)
def _load_context(
    authority: str | None, certificate: str | None, key: str | None, password: str, verifies: bool, _versions: object
) -> ssl.SSLContext:
    """Shared until a file changes, since reading the system's authorities takes 20 ms."""
    try:
        is_folder = bool(authority and os.path.isdir(authority))
        context = (
            ssl.create_default_context(capath=authority) if is_folder else ssl.create_default_context(cafile=authority)
        )
    except OSError as error:
        raise ConfigError(f"cannot load the CA certificates in {authority}: {error.strerror}") from None
    if not verifies:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    if certificate:
        try:
            context.load_cert_chain(certificate, key, password)
        except OSError as error:
            raise ConfigError(
                f"cannot load the client certificate {certificate} or its key: {error.strerror}"
            ) from None
    return context
