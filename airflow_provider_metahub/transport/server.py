"""What a DataHub server says about itself."""

import re
from dataclasses import dataclass

from airflow_provider_metahub.errors import RejectedError, WrongAddressError
from airflow_provider_metahub.transport.deadline import Deadline
from airflow_provider_metahub.transport.http import Expected, HttpSession

_EXISTS = Expected("whether an entity exists", value=bool)


@dataclass(frozen=True)
class ServerInfo:
    """`version` is None where the server does not know its own."""

    version: str | None
    is_cloud: bool
    lowercases_dataset_names: bool = False

    @property
    def release(self) -> tuple[int, int] | None:
        """None for Cloud, which numbers its releases separately, and for a build that has no number."""
        found = None if self.is_cloud else re.match(r"v?(?!0\.0\.)(\d+)\.(\d+)\.", self.version or "")
        return (int(found[1]), int(found[2])) if found else None

    @property
    def supports_openapi(self) -> bool:
        """Whether OpenAPI writes and tracing exist. Cloud numbers its releases separately."""
        found = re.match(r"v?(\d+)\.(\d+)\.(\d+)", self.version or "")
        return not found or tuple(map(int, found.groups())) >= ((0, 3, 11) if self.is_cloud else (1, 0, 1))


def inspect_server(session: HttpSession, deadline: Deadline | None = None) -> ServerInfo:
    """Prove that the address is a metadata server. The route needs no token, so it proves none."""
    server = session.config.server
    try:
        config = session.request("GET", "/config", deadline=deadline).json()
    except RejectedError:
        config = None
    except WrongAddressError as error:
        raise WrongAddressError(f"{server} is not usable as a DataHub metadata server: {error}") from None
    match config:
        case {"noCode": "true"}:
            version = config.get("versions", {}).get("acryldata/datahub", {}).get("version")
            is_cloud = config.get("datahub", {}).get("serverEnv") not in (None, "", "core")
            return ServerInfo(
                None if version == "null" else version, is_cloud, config.get("datasetUrnNameCasing") is True
            )
        case {"config": {"application": "datahub-frontend"}}:
            raise WrongAddressError(
                f"{server} is DataHub's web frontend; use the metadata server (usually port 8080) or {server}/api/gms"
            )
    raise WrongAddressError(f"{server} is not a DataHub metadata server; check its port and path")


def entity_exists(session: HttpSession, query: dict[str, object], deadline: Deadline | None = None) -> bool:
    reply = session.request("POST", "/entities?action=exists", json=query, deadline=deadline, expect=_EXISTS)
    return bool(reply.value.value)


def check_token(session: HttpSession, deadline: Deadline | None = None) -> None:
    """Make the smallest read that needs authentication and the server's database."""
    try:
        entity_exists(session, {"urn": "urn:li:corpuser:datahub"}, deadline)
    except RejectedError as error:
        # A token that may not read this one user was still recognised.
        if error.status != 403:
            raise
