"""The checks behind `metahub check`, in the order in which lineage meets them."""

import os
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from functools import partial
from typing import Any

import airflow
from airflow.providers.common.compat.sdk import conf

from airflow_provider_metahub.errors import ConfigError, MetahubError
from airflow_provider_metahub.hooks.connection.lookup import find_connection
from airflow_provider_metahub.hooks.connection.probes import Finding, probe
from airflow_provider_metahub.lineage.sending.outbox import Outbox
from airflow_provider_metahub.lineage.settings import Settings
from airflow_provider_metahub.plugin import runtime


def diagnose_lineage() -> Iterator[Finding]:
    try:
        settings = runtime.read_settings()
    except ConfigError as error:
        yield Finding("FAIL", "settings", str(error), "Correct it in airflow.cfg, or in its AIRFLOW__ variable.")
        return
    inherited = f" From [datahub]: {', '.join(settings.inherited)}." if settings.inherited else ""
    yield Finding("ok", "settings", f"A DAG is recorded as {settings.flow_urn('DAG_ID')}.{inherited}")
    yield from _filters(settings)
    yield from _listener(settings)
    token = settings.token and settings.token.get_secret_value()
    for conn_id in settings.conn_ids:
        yield from _connection(partial(runtime.find_lineage_connection, settings, conn_id), token=token)
    yield from _outbox(settings)


def diagnose_connections(conn_ids: Iterable[str]) -> Iterator[Finding]:
    for conn_id in conn_ids:
        yield from _connection(partial(find_connection, conn_id))


def _filters(settings: Settings) -> Iterator[Finding]:
    narrowing = ["dag_filter_str", "dataset_pattern", "capture_executions", "enable_datajob_lineage"]
    narrowing += ["capture_airflow_assets", "enable_extractors"]
    if used := [name for name in narrowing if getattr(settings, name) != Settings.model_fields[name].default]:
        yield Finding("warn", "filters", f"Some lineage is left out by {', '.join(used)}.", "Unset what hides yours.")


def _listener(settings: Settings) -> Iterator[Finding]:
    from airflow.listeners.listener import get_listener_manager

    from airflow_provider_metahub.plugin.listener import Listener

    has_backend = conf.get("lineage", "backend", fallback="").endswith(".MetahubLineageBackend")
    switch_on = "Set [metahub] enabled = True for the scheduler and the workers, and restart them."
    if settings.enabled and any(isinstance(plugin, Listener) for plugin in get_listener_manager().pm.get_plugins()):
        yield Finding("ok", "listener", f"Airflow {airflow.__version__} has registered it.")
    elif settings.enabled:
        yield Finding("FAIL", "listener", "Airflow did not load the plugin.", "Run `airflow plugins` to see the error.")
    elif has_backend and airflow.__version__.startswith("2."):
        yield Finding("warn", "listener", "Only [lineage] backend is on, which sees no failed task.", switch_on)
    else:
        yield Finding("FAIL", "listener", "Lineage is switched off.", switch_on)
    if runtime.official_plugin_is_active():
        remedy = "Uninstall acryl-datahub-airflow-plugin, or set [datahub] enabled = False."
        yield Finding("warn", "listener", "The official plugin is active too, and writes to the same tasks.", remedy)


def _connection(find: Callable[[], Any], **overrides: Any) -> Iterator[Finding]:
    try:
        connection = find()
    except ConfigError as error:
        yield Finding("FAIL", "connection", str(error))
        return
    first, *others = probe(connection, must_write=True, **overrides)
    named = f"{connection.conn_id!r} is of type {connection.conn_type}."
    if first.subject == "connection":
        yield first._replace(text=f"{named} {first.text}")
    else:
        yield from (Finding("ok", "connection", named), first)
    yield from others


def _outbox(settings: Settings) -> Iterator[Finding]:
    try:
        outbox = runtime.open_outbox(settings)
        yield from _backlog(outbox)
        outbox.try_writing()
    except MetahubError as error:
        yield Finding("FAIL", "outbox", str(error), "Set [metahub] outbox_url to a place that tasks may write to.")
        return
    executor = conf.get("core", "executor", fallback="")
    in_pod = "KUBERNETES_SERVICE_HOST" in os.environ or "Kubernetes" in executor
    is_local = all(name.strip().endswith(("LocalExecutor", "SequentialExecutor")) for name in executor.split(","))
    if runtime.outbox_folder(settings) is None:
        yield Finding("ok", "durability", "The outbox is in object storage.")
    elif is_local and not in_pod:
        yield Finding("ok", "durability", "The outbox is on the machine that runs the scheduler and the tasks.")
    else:
        risk = "is lost with its pod" if in_pod else "is out of the scheduler's reach"
        remedy = "Set [metahub] outbox_url to object storage, or to a volume that they all mount."
        yield Finding("warn", "durability", f"Unless the folder is a shared volume, a worker's outbox {risk}.", remedy)


def _backlog(outbox: Outbox) -> Iterator[Finding]:
    if entries := outbox.entries():
        since = datetime.fromtimestamp(entries[0].time_ms / 1000, UTC)
        text = f"{len(entries):,} entries wait in {outbox.location}, the oldest since {since:%Y-%m-%d %H:%M}Z."
        yield Finding("warn", "outbox", text, "The scheduler retries them; `metahub outbox drain` does so now.")
    else:
        yield Finding("ok", "outbox", f"Nothing waits in {outbox.location}.")
    if aside := sum(entry.state == "aside" for entry in outbox.all_entries()):
        remedy = "`metahub outbox list` says why; then replay or discard them."
        yield Finding("warn", "outbox", f"{aside:,} entries were set aside, since they kept failing.", remedy)
    if dropped := outbox.dropped():
        remedy = "Raise [metahub] outbox_max_entries or outbox_max_bytes."
        yield Finding("warn", "outbox", f"{dropped:,} entries were dropped while it was full.", remedy)
