"""Inlets and outlets that name a catalog entity directly. Their fields may hold Jinja templates.

Airflow 2.11 stores these classes in XCom by their path, so the module keeps its name.
"""

from dataclasses import dataclass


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


def parse_dataset(text: str) -> Dataset:
    """The inverse of `str(dataset)`."""
    platform, instance, env, name = text.removeprefix(DATASET_PREFIX).split("|", 3)
    return Dataset(platform, name, env or None, instance or None)
