"""Opens SQLAlchemy engines without letting a password into a message. SQLAlchemy is imported on first use."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any, cast

from pydantic import SecretStr

from airflow_provider_metahub.config.secret_keys import secrets_in
from airflow_provider_metahub.config.secrets import register_secret
from airflow_provider_metahub.errors import ConfigError

if TYPE_CHECKING:
    from sqlalchemy.engine import URL, Engine

# A URL that names no driver gets the one of our extras; SQLAlchemy's own choice differs between its releases.
_DEFAULT_DRIVERS = {
    "postgres": "postgresql+psycopg2",
    "postgresql": "postgresql+psycopg2",
    "mysql": "mysql+pymysql",
    "mariadb": "mysql+pymysql",
}
_EXTRAS = {"psycopg2": "postgres", "pymysql": "mysql"}
_CONNECT_DEFAULTS: dict[str, dict[str, Any]] = {
    "psycopg2": {"connect_timeout": 30, "client_encoding": "utf8"},
    "pymysql": {"connect_timeout": 30, "charset": "utf8mb4"},
}


def with_driver(scheme: str) -> str:
    return _DEFAULT_DRIVERS.get(scheme, scheme)


def connect_arguments(driver: str, password: object, options: Mapping[str, Any]) -> dict[str, Any]:
    given = {key: value for key, value in options.get("connect_args", {}).items() if value is not None}
    # `${VARIABLE}` and templates make text of a number, which PyMySQL does not take.
    timeouts = {key: int(value) for key, value in given.items() if key.endswith("_timeout") and str(value).isdigit()}
    # PyMySQL would send a password as Latin-1, but servers get it as UTF-8 when it is set.
    encoded = {"password": str(password).encode()} if password and driver == "pymysql" else {}
    return _CONNECT_DEFAULTS.get(driver, {}) | encoded | given | timeouts


def connect_function(driver: str) -> Callable[..., Any]:
    """The DB-API `connect` of a driver's module."""
    try:
        module = import_module(f"{__package__}.mysql_tls" if driver == "pymysql" else driver)
    except ImportError as error:
        raise _missing_driver(error) from None
    return cast("Callable[..., Any]", module.connect)


def parse_url(uri: SecretStr, option: str) -> URL:
    from sqlalchemy.engine import make_url
    from sqlalchemy.exc import ArgumentError

    text = uri.get_secret_value().strip()
    register_secret(*secrets_in(text))
    try:
        url = make_url(text)
    except (ArgumentError, ValueError):
        raise ConfigError(f"{option} must look like dialect+driver://user:password@host:port/database") from None
    if "@" in (url.host or ""):
        raise ConfigError(f"{option} holds more than one @; write one that is part of the password as %40")
    return url.set(drivername=with_driver(url.drivername))


def open_engine(url: URL, options: Mapping[str, Any]) -> Engine:
    """An engine that keeps no connection open, so the options for sizing a pool are left out."""
    from sqlalchemy import create_engine, event
    from sqlalchemy.exc import ArgumentError
    from sqlalchemy.pool import NullPool

    settings = {key: value for key, value in options.items() if not key.startswith("pool") and key != "max_overflow"}
    arguments = connect_arguments(url.drivername.partition("+")[2], url.password, options)
    # What the URL says goes before our defaults.
    given = options.get("connect_args", {})
    settings["connect_args"] = {key: value for key, value in arguments.items() if key in given or key not in url.query}
    try:
        engine = create_engine(url, poolclass=NullPool, **settings)
    except ImportError as error:
        raise _missing_driver(error) from None
    except (ArgumentError, TypeError) as error:
        raise ConfigError(f"cannot set up a connection for {url.drivername}: {reason(error)}") from None
    # By the module, because other dialects, such as StarRocks's, run on it under other names.
    if getattr(engine.dialect.dbapi, "__name__", None) == "pymysql":
        event.listen(engine, "do_connect", lambda _dialect, _record, _, named: connect_function("pymysql")(**named))
    return engine


def _missing_driver(error: ImportError) -> ConfigError:
    extra = _EXTRAS.get(error.name or "")
    advice = f"install airflow-provider-metahub[{extra}]" if extra else "install it beside Airflow"
    return ConfigError(f"the database driver is missing ({error}); {advice}")


def reason(error: BaseException) -> str:
    """The driver's own words, on one line, without the statement that SQLAlchemy appends."""
    cause = getattr(error, "orig", None) or error
    return " ".join(str(cause).split()) or type(cause).__name__
