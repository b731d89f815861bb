"""What automatic lineage takes from Airflow: its settings, its connections, its outbox and its metrics."""

import os
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from airflow.configuration import AIRFLOW_HOME
from airflow.providers.common.compat.sdk import Stats, conf

from airflow_provider_metahub._compat.moved_names import new_filesystem
from airflow_provider_metahub._compat.task_runs import require_known_secrets
from airflow_provider_metahub.errors import ConfigError, DeliveryError
from airflow_provider_metahub.hooks.connection.databases import address_of
from airflow_provider_metahub.hooks.connection.lookup import (
    find_connection,
    open_client,
    open_emitter,
    read_connection,
    require_rest,
)
from airflow_provider_metahub.lineage.sending.catalog_writer import CatalogWriter
from airflow_provider_metahub.lineage.sending.catalogs import Catalog, Catalogs
from airflow_provider_metahub.lineage.sending.outbox import Outbox
from airflow_provider_metahub.lineage.sending.outbox_stores import Bucket, Folder, Store
from airflow_provider_metahub.lineage.settings import Settings
from airflow_provider_metahub.plugin.masking import hide_known
from airflow_provider_metahub.provider_info.options import OFFICIAL_OPTIONS
from airflow_provider_metahub.transport import EmitMode, RestConfig

if TYPE_CHECKING:
    from airflow_provider_metahub.lineage.sending.drain import Drain, Drained
    from airflow_provider_metahub.transport.kafka import KafkaEmitterConfig

OFFICIAL_CONN_ID = "datahub_rest_default"


def read_settings() -> Settings:
    """`[metahub]`, and `[datahub]` where that is silent. An empty value counts as unset."""
    require_known_secrets()
    own = _section("metahub", [name for name in Settings.model_fields if name != "inherited"])
    inherited = _section("datahub", [name for name in OFFICIAL_OPTIONS if name not in own])
    where = f"[metahub], with {', '.join(inherited)} from [datahub]" if inherited else "[metahub]"
    return Settings.parse({**own, **inherited, "inherited": tuple(inherited)}, where)


def official_plugin_is_active() -> bool:
    switch = _section("datahub", ["enabled"]).get("enabled", "true")
    return switch.lower() not in ("false", "f", "0", "no", "off") and find_spec("datahub_airflow_plugin") is not None


def find_lineage_connection(settings: Settings, conn_id: str) -> object:
    """One of `settings.conn_ids`. Where no option names any, the official plugin's default serves too."""
    try:
        return find_connection(conn_id)
    except ConfigError as error:
        if "conn_id" in settings.model_fields_set:
            raise
        try:
            return find_connection(OFFICIAL_CONN_ID)
        except ConfigError:
            raise error from None


def outbox_folder(settings: Settings) -> Path | None:
    """None where the outbox is in object storage."""
    url = (settings.outbox_url or "metahub/outbox").removeprefix("file://")
    return None if "://" in url else Path(AIRFLOW_HOME, Path(url).expanduser())


def open_outbox(settings: Settings) -> Outbox:
    folder, url = outbox_folder(settings), settings.outbox_url or ""
    store: Store = Folder(folder) if folder else _bucket(url)
    return Outbox(
        store, str(folder or url), max_entries=settings.outbox_max_entries, max_bytes=settings.outbox_max_bytes
    )


def begin_drain(settings: Settings, named: set[str] | None = None) -> "Drain":
    from airflow_provider_metahub.lineage.sending.drain import Drain

    return Drain(Catalogs(settings, AirflowRuntime(settings)), named)


def drain_outbox(named: set[str] | None = None) -> "Drained":
    """Raises if anything stays or is set aside."""
    drained = begin_drain(read_settings(), named).run()
    if drained.waiting or drained.set_aside:
        raise DeliveryError(str(drained))
    return drained


class AirflowRuntime:
    """Outside a task, writes are synchronous where they can be: a queued one could fail its guard unseen."""

    pause_folder = Path(AIRFLOW_HOME, "metahub", "paused")
    hide = staticmethod(hide_known)

    def __init__(self, settings: Settings, *, in_task: bool = False) -> None:
        self._settings = settings
        self._in_task = in_task

    def find_catalog(self, conn_id: str) -> Catalog:
        config = self._config(conn_id)
        address = config.server if isinstance(config, RestConfig) else config.connection.bootstrap
        if not self._in_task and (isinstance(config, RestConfig) or config.rest_fallback):
            config = _synchronous(config, conn_id)
        return Catalog(address, partial(_open_writer, config))

    def rest_config(self, conn_id: str) -> RestConfig:
        """For work that has to read the catalog."""
        return _synchronous(self._config(conn_id), conn_id)

    def _config(self, conn_id: str) -> "RestConfig | KafkaEmitterConfig":
        token = self._settings.token.get_secret_value() if self._settings.token else None
        connection = find_lineage_connection(self._settings, conn_id)
        return read_connection(connection, token=token, emit_mode=self._settings.emit_mode)

    def locate(self, conn_id: str) -> str | None:
        try:
            return address_of(find_connection(conn_id))
        except ConfigError:
            return None

    def open_outbox(self) -> Outbox:
        return open_outbox(self._settings)

    def count(self, metric: str, number: int) -> None:
        if number:
            Stats.incr(f"metahub.{metric}", count=number)


def _open_writer(config: "RestConfig | KafkaEmitterConfig") -> CatalogWriter:
    """Over REST, reads and writes share a connection."""
    emitter = open_emitter(config)
    return CatalogWriter(emitter, lambda: getattr(emitter, "_client", None) or open_client(config))


def _synchronous(config: "RestConfig | KafkaEmitterConfig", conn_id: str) -> RestConfig:
    return require_rest(config, conn_id).model_copy(update={"emit_mode": EmitMode.SYNC_PRIMARY})


def _section(section: str, names: list[str]) -> dict[str, str]:
    return {name: value for name in names if (value := (conf.get(section, name, fallback=None) or "").strip())}


def _bucket(url: str) -> Bucket:
    parts = urlsplit(url)
    if parts.password:
        raise ConfigError("[metahub] outbox_url takes a connection id before the @, and no password")
    conn_id, _, bucket = parts.netloc.rpartition("@")
    try:
        # Given a connection that does not exist, a provider turns to its cloud's public address instead.
        connection = find_connection(conn_id) if conn_id else None
        fields = tuple(getattr(connection, name, None) for name in ("host", "login", "password", "extra"))
        return Bucket(_filesystem(parts.scheme, conn_id or None, (os.getpid(), fields)), bucket + parts.path)
    except Exception as error:  # noqa: BLE001 - each provider's file system has errors of its own
        raise ConfigError(f"[metahub] outbox_url {url!r} cannot be opened: {error}") from None


@cache
def _filesystem(scheme: str, conn_id: str | None, validity: object) -> object:
    """Kept, since fsspec never frees one, until the process forks or the connection changes."""
    return new_filesystem(scheme, conn_id)
