"""Where a statement ran, as far as that is known without a lookup."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

# A cloud's connection serves all of its services, so there the class of the operator or hook tells the platform.
_CLOUD_PLATFORMS = ("athena", "bigquery", "redshift")
_PLACE_ATTRIBUTES = ("database", "schema", "catalog", "options")

Overrides = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Site:
    """An Airflow connection and what overrides it or, with no `conn_id`, a database as its driver describes it."""

    conn_id: str | None = None
    platform: str | None = None
    overrides: Overrides = ()
    address: str | None = None
    login: str | None = None
    connect: Callable[[], Any] | None = field(default=None, compare=False)
    """Opens a DB-API connection like the task's own."""


def site_of_hook(hook: Any, database: str | None = None, schema: str | None = None) -> Site:
    attributes = getattr(hook, "__dict__", {})
    return Site(
        attributes.get(getattr(hook, "conn_name_attr", "conn_id")),
        cloud_platform(hook),
        overrides_in({"database": database, "schema": schema}) or overrides_in(attributes),
        connect=getattr(hook, "get_conn", None),
    )


def cloud_platform(user: Any) -> str | None:
    names = [base.__name__.lower() for base in type(user).__mro__]
    return next((platform for platform in _CLOUD_PLATFORMS if any(name.startswith(platform) for name in names)), None)


def overrides_in(attributes: Mapping[str, Any]) -> Overrides:
    return tuple(
        (name, value) for name in _PLACE_ATTRIBUTES if isinstance(value := attributes.get(name), str) and value
    )
