"""Inlets and outlets that name a catalog entity directly. Their fields may hold Jinja templates.

Airflow 2.11 stores these classes in XCom by their path, so the module keeps its name.
"""

import os
import re
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any


@dataclass(frozen=True)
class Dataset:
    """A dataset by its DataHub platform and name. `env` defaults to that of `[metahub]`."""

    platform: str
    name: str
    env: str | None = None
    platform_instance: str | None = None

    def __str__(self) -> str:
        # Airflow stores an inlet that it does not know as this text, and the scheduler sees nothing else of it.
        return f"{DATASET_PREFIX}{self.platform}|{self.platform_instance or ''}|{self.env or ''}|{self.name}"


@dataclass(frozen=True)
class Urn:
    """A dataset or, as an inlet, another task, by its URN."""

    urn: str

    def __post_init__(self) -> None:
        if not self.urn.startswith(("urn:li:dataset:", "urn:li:dataJob:")):
            raise ValueError(f"An inlet or outlet must be a dataset or a dataJob, not {self.urn!r}")

    def __str__(self) -> str:
        return self.urn


DATASET_PREFIX = "metahub-dataset:"
# A table of dbt's is this, its project, and then its platform, database, schema and name as a path.
DBT_PREFIX = "metahub-dbt://"
# Other text is a task id on 2.11, or the scheduler's spelling of an object that it does not know.
_REFERENCE = re.compile(rf"urn:li:|{DATASET_PREFIX}|[A-Za-z][\w+.-]*://")


def reference_of(item: Any) -> str | None:
    """How a report names a dataset that is given in any of the forms that users have. None if it is in none."""
    if isinstance(item, str | PurePath | Dataset | Urn) or hasattr(item, "protocol"):
        if _REFERENCE.match(text := str(item)):
            return text
        return f"file://{os.path.abspath(text)}" if text.startswith("/") or not isinstance(item, str) else None
    # The official plugin's entities have `urn`, Assets have `uri`, and Airflow's own `File` has `url`.
    if (
        isinstance(text := getattr(item, "urn", None) or getattr(item, "uri", None) or getattr(item, "url", ""), str)
        and text
    ):
        return f"file://{text}" if text.startswith("/") and not hasattr(item, "uri") else text
    if type(item).__name__ == "Table" and hasattr(item, "cluster"):
        server = item.cluster if "://" in item.cluster else f"{item.cluster}://"
        return f"{server}/{item.database}.{item.name}"
    return None


def parse_dataset(text: str) -> Dataset:
    """The inverse of `str(dataset)`."""
    platform, instance, env, name = text.removeprefix(DATASET_PREFIX).split("|", 3)
    return Dataset(platform, name, env or None, instance or None)
