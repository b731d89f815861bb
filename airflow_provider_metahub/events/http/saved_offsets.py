"""Keeps a pipeline's place on the poll route in the catalog itself, where the official runner keeps it too."""

import time

import msgspec

from airflow_provider_metahub._decoders import decode
from airflow_provider_metahub.errors import ConfigError
from airflow_provider_metahub.model import Proposal
from airflow_provider_metahub.model.urns import make_data_platform_urn, make_guid
from airflow_provider_metahub.transport import Deadline, EmitMode, MetahubClient, MetahubRestEmitter, RestConfig

VERSION = 1
RESOURCE_TYPE = "eventConsumerState"
_ASPECT = "platformResourceInfo"
_ACTION_PREFIX = "urn:li:dataHubAction:"
_DEADLINE_SECONDS = 10


class Place(msgspec.Struct, frozen=True):
    """An offset covers a whole page, so `done` lists the ids of the events after it that were handled already.

    `since_ms` is the start of a look-back that is still being read.
    """

    VERSION: int = VERSION
    offset_id: str | None = None
    timestamp: int | None = None
    done: tuple[str, ...] = ()
    since_ms: int = 0


class SavedOffsets:
    def __init__(self, config: RestConfig, pipeline_name: str, topics: list[str]) -> None:
        self._client = MetahubClient.from_config(config)
        # The next start reads this back, so it must not wait in the server's queue.
        self._emitter = MetahubRestEmitter.from_config(config.model_copy(update={"emit_mode": EmitMode.SYNC_PRIMARY}))
        self._consumer = _ACTION_PREFIX + pipeline_name.removeprefix(_ACTION_PREFIX)
        self._topics = topics

    def load(self, topic: str) -> Place:
        urns = [cursor_urn(consumer) for consumer in self._consumers(topic)]
        stored = self._client.get_versioned({urn: [_ASPECT] for urn in urns}, deadline=Deadline(_DEADLINE_SECONDS))
        places = [_parse(urn, aspect.value) for (urn, _), aspect in stored.items()]
        return max(places, key=lambda place: place.timestamp or 0, default=Place())

    def save(self, topic: str, place: Place) -> None:
        consumer = self._consumers(topic)[0]
        blob = msgspec.json.encode(msgspec.structs.replace(place, timestamp=int(time.time()))).decode("latin-1")
        value = {
            "blob": blob,
            "contentType": "JSON",
            "schemaType": "JSON",
            "schemaRef": f"EventConsumerState@{VERSION}",
        }
        info = {"resourceType": RESOURCE_TYPE, "primaryKey": consumer, "value": value}
        proposal = Proposal.from_json(cursor_urn(consumer), _ASPECT, info)
        for failure in self._emitter.deliver([proposal], Deadline(_DEADLINE_SECONDS, max_attempts=2)):
            raise failure.error

    def close(self) -> None:
        with self._client:
            self._emitter.close()

    def _consumers(self, topic: str) -> list[str]:
        """The id to write under, then any other that the topic has when it is read alone or beside others."""
        suffixed = f"{self._consumer}-{topic}"
        if topic != "PlatformEvent_v1":
            return [suffixed]
        return [self._consumer, suffixed] if len(self._topics) == 1 else [suffixed, self._consumer]


def cursor_urn(consumer: str) -> str:
    key = {"platform": make_data_platform_urn("datahub"), "consumer_id": consumer, "state_resource_name": "state"}
    return f"urn:li:platformResource:{make_guid(key)}"


def _parse(urn: str, info: dict[str, dict[str, str]]) -> Place:
    try:
        place = decode(info["value"]["blob"].encode("latin-1"), Place)
    except (KeyError, ValueError) as error:
        raise ConfigError(f"The cursor in {urn} is damaged ({error}); start once with reset_offsets: true") from None
    if place.VERSION > VERSION:
        raise ConfigError(f"The cursor in {urn} has format version {place.VERSION}; upgrade airflow-provider-metahub")
    return place
