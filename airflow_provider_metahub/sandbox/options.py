"""What kind of server a sandbox plays."""

import re
from pathlib import Path
from typing import Literal

from pydantic import Field, SecretStr

from airflow_provider_metahub.config import Config

Topic = Literal["mcp", "mcp_failed", "mce", "mcl", "mcl_timeseries", "pe"]

STANDARD_TOPICS: dict[Topic, str] = {
    "mcp": "MetadataChangeProposal_v1",
    "mcp_failed": "FailedMetadataChangeProposal_v1",
    "mce": "MetadataChangeEvent_v4",
    "mcl": "MetadataChangeLog_Versioned_v1",
    "mcl_timeseries": "MetadataChangeLog_Timeseries_v1",
    "pe": "PlatformEvent_v1",
}


class Options(Config):
    """The keyword arguments of `Sandbox`."""

    port: int = Field(0, ge=0, le=65535)
    database: Path | None = None
    token: SecretStr | None = None
    base_path: str = Field("", pattern=r"^(/[\w.-]+)*$")
    version: str = "v1.6.0"
    older: bool = False
    lowercase_dataset_names: bool = False
    custom_aspects: frozenset[str] = frozenset()
    index_lag_seconds: float = Field(0, ge=0)
    log_requests: bool = True
    kafka: str | None = None
    topics: dict[Topic, str] = {}
    partitions: int = Field(1, ge=1)
    registry_read_only: bool = False
    registry_auth: SecretStr | None = None

    @property
    def release(self) -> tuple[int, int]:
        """The release of DataHub whose behaviour is played."""
        found = re.match(r"v?(\d+)\.(\d+)", self.version)
        return (1, 3) if self.older else (int(found[1]), int(found[2])) if found else (1, 6)

    def topic(self, route: Topic) -> str:
        return self.topics.get(route, STANDARD_TOPICS[route])
