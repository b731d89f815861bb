"""Finds the class behind a `type:` in a recipe or an action config."""

import pkgutil
from collections.abc import Mapping
from typing import Any

from airflow_provider_metahub.config.spelling import did_you_mean
from airflow_provider_metahub.errors import ConfigError


def import_object(path: str) -> Any:
    """Load `package.module:name` or `package.module.name`."""
    try:
        return pkgutil.resolve_name(path)
    except Exception as error:  # importing runs the user's own code
        raise ConfigError(f"cannot import {path!r}: {error}") from error


class Registry:
    """Looks a type up among our own, then among installed entry points, then as an import path."""

    def __init__(self, kind: str, builtins: Mapping[str, str], entry_point_group: str | None = None) -> None:
        self.kind = kind
        self.builtins = builtins
        self.entry_point_group = entry_point_group

    def get(self, name: str) -> Any:
        if name in self.builtins:
            return import_object(self.builtins[name])
        installed = self._installed()
        if name in installed or "." in name or ":" in name:
            return import_object(installed.get(name, name))
        known = sorted({*self.builtins, *installed})
        problem = f"unknown {self.kind} type {name!r}{did_you_mean(name, known)}"
        raise ConfigError(f"{problem}; use an import path or one of: {', '.join(known)}")

    def _installed(self) -> dict[str, str]:
        from importlib.metadata import entry_points

        group = self.entry_point_group
        return {point.name: point.value for point in entry_points(group=group)} if group else {}
