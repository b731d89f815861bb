"""The shape of a recipe. Each plugin checks its own `config`."""

import os
import re
import time
from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from airflow_provider_metahub.config import Config
from airflow_provider_metahub.ingestion.options import NativeConfig

_PINNED = re.compile(r"==\s*[^*\s]+(\s*;.*)?$|\s@\s|\.whl(\[.*\])?$")
_FLAGS_OF_CONNECTORS = ("generate_browse_path_v2", "generate_browse_path_v2_dry_run", "auto_resolve_lineage_urns")


class Plugin(Config):
    type: str = Field(min_length=1)
    config: dict[str, Any] = Field(default_factory=dict, repr=False)


class OfficialRuntime(Config):
    """Where the official package is, for a source that runs under it."""

    python: str | None = None
    requirements: list[str] = Field(default_factory=list)
    env: dict[str, str] = Field(default_factory=dict, repr=False)
    transformers: list[Plugin] = Field(default_factory=list)

    @field_validator("requirements")
    @classmethod
    def _pinned(cls, requirements: list[str]) -> list[str]:
        if not all(_PINNED.search(each) for each in requirements):
            raise ValueError("pin each one with ==, because the environment is built once and never updated")
        return requirements

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if bool(self.python) == bool(self.requirements):
            raise ValueError("give either python or requirements")
        return self


class SourceSection(Plugin, NativeConfig):
    LACKING = {"extractor": ("generic",), "extractor_config": ({"unpack_mces_into_mcps": True},)}

    official: OfficialRuntime | None = None


class Reporter(Plugin):
    type: Literal["datahub", "file"]
    required: bool = False


class FailureLogFile(Config):
    filename: str


class FailureLog(Config):
    enabled: bool = False
    log_config: FailureLogFile | None = None


class Flags(NativeConfig):
    LACKING = {
        "generate_browse_path_v2": (True,),
        "generate_browse_path_v2_dry_run": (False,),
        "generate_memory_profiles": (),
        "auto_resolve_lineage_urns": ({"enabled": False},),
        **{f"progress_report_max_{kind}": () for kind in ("failures", "warnings", "infos")},
        **{f"report_{kind}_sample_size": () for kind in ("failure", "warning", "info")},
    }

    set_system_metadata: bool = True
    set_system_metadata_pipeline_name: bool = True


class Recipe(NativeConfig):
    LACKING = {"recording": ({"enabled": False},)}

    source: SourceSection
    transformers: list[Plugin] = Field(default_factory=list)
    sink: Plugin | None = None
    pipeline_name: str | None = None
    run_id: str | None = None
    datahub_api: dict[str, Any] | None = Field(None, repr=False)
    reporting: list[Reporter] = Field(default_factory=list)
    failure_log: FailureLog | None = None
    flags: Flags | None = None


class ConnectorSection(SourceSection):
    LACKING = {}

    official: OfficialRuntime
    extractor: str | None = None
    extractor_config: dict[str, Any] | None = None


class ConnectorFlags(Flags):
    LACKING = {name: values for name, values in Flags.LACKING.items() if name not in _FLAGS_OF_CONNECTORS}

    generate_browse_path_v2: bool | None = None
    generate_browse_path_v2_dry_run: bool | None = None
    auto_resolve_lineage_urns: dict[str, Any] | None = None


class ConnectorRecipe(Recipe):
    """A recipe whose source runs under the official package, and so may set what only that package implements."""

    source: ConnectorSection
    flags: ConnectorFlags | None = None


def parse_recipe(data: Any) -> Recipe:
    source = data.get("source") if isinstance(data, Mapping) else None
    is_official = isinstance(source, Mapping) and source.get("official") is not None
    return (ConnectorRecipe if is_official else Recipe).parse(data, "recipe")


def new_run_id(source_type: str) -> str:
    name = re.sub(r"[^\w.-]", "_", source_type)
    return f"{name}-{time.strftime('%Y_%m_%d-%H_%M_%S', time.gmtime())}-{os.urandom(3).hex()}"
