"""`schema_registry_config`, under the names that Confluent's client gives its settings."""

import base64
from typing import Annotated, Any, Literal
from urllib.parse import unquote, urlsplit

from pydantic import Field, SecretStr, field_validator, model_validator

from airflow_provider_metahub.config import Config, register_secret
from airflow_provider_metahub.transport.settings import HttpConfig

# We hold a handful of schemas for good, retry under a deadline, and always write in the latest schema.
_NOT_NEEDED = (
    "cache.capacity",
    "cache.latest.ttl.sec",
    "max.retries",
    "retries.wait.ms",
    "retries.max.wait.ms",
    "use.latest.version",
)


class RegistryConfig(Config):
    user_info: Annotated[SecretStr | None, Field(alias="basic.auth.user.info")] = None
    token: Annotated[SecretStr | None, Field(alias="bearer.auth.token")] = None
    token_source: Annotated[Literal["STATIC_TOKEN"] | None, Field(alias="bearer.auth.credentials.source")] = None
    logical_cluster: Annotated[str | None, Field(alias="bearer.auth.logical.cluster")] = None
    identity_pool: Annotated[str | None, Field(alias="bearer.auth.identity.pool.id")] = None
    ca: Annotated[str | Literal[False] | None, Field(alias="ssl.ca.location")] = None
    certificate: Annotated[str | None, Field(alias="ssl.certificate.location")] = None
    key: Annotated[str | None, Field(alias="ssl.key.location")] = None
    key_password: Annotated[SecretStr | None, Field(alias="ssl.key.password")] = None
    auto_register: Annotated[bool, Field(alias="auto.register.schemas")] = True
    proxy: SecretStr | None = None
    timeout: Annotated[float | None, Field(gt=0)] = None

    @model_validator(mode="before")
    @classmethod
    def _drop_tuning(cls, data: Any) -> Any:
        return {key: value for key, value in data.items() if key not in _NOT_NEEDED} if isinstance(data, dict) else data

    @field_validator("user_info")
    @classmethod
    def _has_both_parts(cls, user_info: SecretStr | None) -> SecretStr | None:
        if user_info and ":" not in user_info.get_secret_value():
            raise ValueError("must have the form user:password")
        return user_info

    def http_config(self, url: str, timeout_seconds: float) -> HttpConfig:
        """How to reach the registry at `url`, which may itself hold a user and a password."""
        parts = urlsplit(url)
        user_info, _, host = parts.netloc.rpartition("@")
        settings = {
            "server": parts._replace(netloc=host).geturl(),
            "timeout_sec": self.timeout or timeout_seconds,
            "retry_deadline_sec": timeout_seconds,
            "extra_headers": self._headers(unquote(user_info)),
            "token": self.token,
            "ca_certificate_path": self.ca or None,
            "disable_ssl_verification": self.ca is False,
            "client_certificate_path": self.certificate,
            "client_key_path": self.key,
            "client_key_password": self.key_password,
            "proxy": self.proxy and self.proxy.get_secret_value(),
        }
        return HttpConfig.parse({key: value for key, value in settings.items() if value is not None}, "schema registry")

    def _headers(self, user_info_of_url: str) -> dict[str, str]:
        headers = {"target-sr-cluster": self.logical_cluster, "Confluent-Identity-Pool-Id": self.identity_pool}
        if user_info := self.user_info.get_secret_value() if self.user_info else user_info_of_url:
            encoded = base64.b64encode(user_info.encode()).decode()
            register_secret(user_info.partition(":")[2], encoded)
            headers["Authorization"] = f"Basic {encoded}"
        return {name: value for name, value in headers.items() if value}
