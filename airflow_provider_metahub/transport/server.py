"""What a DataHub server says about itself."""

import re
from contextlib import suppress
from dataclasses import dataclass

from airflow_provider_metahub.errors import MetahubError, RejectedError, WrongAddressError
from airflow_provider_metahub.transport.deadline import Deadline
from airflow_provider_metahub.transport.http import Expected, HttpSession, WebPageError

GATEWAY_REFUSALS = (403, 407)

_EXISTS = Expected("whether an entity exists", value=bool)
_AIRFLOW_HEALTH = Expected("the health of Airflow", metadatabase=dict, scheduler=dict)


class NotDataHubError(WrongAddressError):
    """Something else answers at the address."""


class FrontendError(WrongAddressError):
    """DataHub's web pages answer at the address, and not its metadata server."""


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
    except RejectedError as error:
        if error.status in GATEWAY_REFUSALS:
            raise WrongAddressError(
                f"{server} answered {error.status} where DataHub refuses nobody; a gateway or a proxy is in the way"
            ) from None
        config = None
    except WrongAddressError as error:
        kind = NotDataHubError if isinstance(error, WebPageError) else WrongAddressError
        raise kind(f"{server} is not usable as a DataHub metadata server: {error}") from None
    match config:
        case {"noCode": "true"}:
            version = config.get("versions", {}).get("acryldata/datahub", {}).get("version")
            is_cloud = config.get("datahub", {}).get("serverEnv") not in (None, "", "core")
            return ServerInfo(
                None if version == "null" else version, is_cloud, config.get("datasetUrnNameCasing") is True
            )
        case {"config": {"application": "datahub-frontend"}}:
            raise FrontendError(
                f"{server} is DataHub's web frontend; use the metadata server (usually port 8080) or {server}/api/gms"
            )
    raise NotDataHubError(f"{server} is not a DataHub metadata server; check its port and path")


def entity_exists(session: HttpSession, query: dict[str, object], deadline: Deadline | None = None) -> bool:
    reply = session.request("POST", "/entities?action=exists", json=query, deadline=deadline, expect=_EXISTS)
    return bool(reply.value.value)


def check_token(session: HttpSession, deadline: Deadline | None = None) -> bool:
    """Make the smallest read that needs authentication and the server's database. False if it was forbidden."""
    try:
        entity_exists(session, {"urn": "urn:li:corpuser:datahub"}, deadline)
    except RejectedError as error:
        # A token that may not read this one user was still recognised.
        if error.status != 403:
            raise
        return False
    return True


def is_airflow(session: HttpSession, deadline: Deadline) -> bool:
    """Airflow's usual port is DataHub's too. These are the health routes of Airflow 3 and 2."""
    for path in ("/api/v2/monitor/health", "/health"):
        with suppress(MetahubError):
            session.request("GET", path, deadline=deadline, expect=_AIRFLOW_HEALTH)
            return True
    return False
