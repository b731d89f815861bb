"""How to reach the brokers and the schema registry, in the keys of DataHub's recipes."""

import os
import re
from typing import Any

from pydantic import Field, SecretStr, field_validator

from airflow_provider_metahub.config import Config, register_secret
from airflow_provider_metahub.transport.kafka.oauth import find_callback, with_first_token
from airflow_provider_metahub.transport.kafka.registry_config import RegistryConfig

_BROKER = re.compile(r"(\w+://)?(\[[\da-fA-F:.]+\]|[\w.-]+)(:\d{1,5})?")
# The librdkafka settings that hold a credential.
_SECRET_SETTING = re.compile(r"password|secret|passphrase|key\.pem|jaas|oauthbearer\.config")

_PRODUCER_DEFAULTS = {
    "enable.idempotence": True,
    # Java's partitioner, so that a URN goes to the partition in which the server itself would put it.
    "partitioner": "murmur2_random",
    # The size that DataHub gives its topics.
    "message.max.bytes": 5 * 1024 * 1024,
    "queue.buffering.max.messages": 10_000,
    "queue.buffering.max.kbytes": 16 * 1024,
    # The broker refuses a batch as a whole, so batches stay under the smallest limit in common use, 256 KiB.
    "batch.size": 250_000,
    "linger.ms": 20,
    # The emitter gives up on all waiting messages at once. Expiring one by one would let later ones overtake.
    "message.timeout.ms": 0,
}
_WITHOUT_IDEMPOTENCE = {"enable.idempotence": False, "max.in.flight.requests.per.connection": 1}


def _default_registry_url() -> str:
    return os.environ.get("KAFKA_SCHEMAREGISTRY_URL") or "http://localhost:8080/schema-registry/api/"


class KafkaConnection(Config):
    """`producer_config` and `consumer_config` take librdkafka's settings, and `oauth_cb` as `module:function`."""

    bootstrap: str = "localhost:9092"
    schema_registry_url: str = Field(default_factory=_default_registry_url, repr=False)
    schema_registry_config: RegistryConfig = Field(default_factory=RegistryConfig)
    client_timeout_seconds: float = Field(default=60, gt=0)
    producer_config: dict[str, Any] = {}
    consumer_config: dict[str, Any] = {}

    @field_validator("bootstrap")
    @classmethod
    def _lists_brokers(cls, bootstrap: str) -> str:
        brokers = bootstrap.replace(",", " ").split()
        if not brokers or not all(map(_BROKER.fullmatch, brokers)):
            raise ValueError("must be host:port, or several of them separated by commas")
        return ",".join(brokers)

    @field_validator("schema_registry_url")
    @classmethod
    def _lists_urls(cls, text: str) -> str:
        urls = text.replace(",", " ").split()
        if not urls:
            raise ValueError("must be a URL, or several of them separated by commas")
        return ",".join(url if "://" in url else f"http://{url}" for url in urls)

    @field_validator("producer_config", "consumer_config")
    @classmethod
    def _prepare_settings(cls, settings: dict[str, Any]) -> dict[str, Any]:
        return {key: _prepare(key, value) for key, value in settings.items() if value is not None}

    def producer_settings(self) -> dict[str, Any]:
        """Settings for one `confluent_kafka.Producer`. They hold secrets in clear."""
        chosen = with_first_token(_revealed(self.producer_config))
        # librdkafka refuses idempotence beside weaker acknowledgements; one request at a time still keeps order.
        weak = str(chosen.get("acks", chosen.get("request.required.acks", "all"))) not in ("all", "-1")
        weak = weak or str(chosen.get("enable.idempotence")).lower() in ("false", "0")
        return self._common() | _PRODUCER_DEFAULTS | (_WITHOUT_IDEMPOTENCE if weak else {}) | chosen

    def consumer_settings(self) -> dict[str, Any]:
        """Settings for one `confluent_kafka.Consumer`, without a group. They hold secrets in clear."""
        return self._common() | with_first_token(_revealed(self.consumer_config))

    def _common(self) -> dict[str, Any]:
        return {"bootstrap.servers": self.bootstrap, "client.id": "metahub"}


def _prepare(key: str, value: Any) -> Any:
    if key == "oauth_cb":
        return find_callback(value)
    if _SECRET_SETTING.search(key) and not isinstance(value, SecretStr):
        value = SecretStr(str(value))
    if isinstance(value, SecretStr):
        register_secret(value.get_secret_value())
    return value


def _revealed(settings: dict[str, Any]) -> dict[str, Any]:
    return {key: value.get_secret_value() if isinstance(value, SecretStr) else value for key, value in settings.items()}
