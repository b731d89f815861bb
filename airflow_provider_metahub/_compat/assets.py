"""Assets, aliases and references, which 2.11 calls datasets and the scheduler has as classes of its own."""

from collections.abc import Iterator
from typing import Any

from airflow_provider_metahub._compat.task_runs import IS_AIRFLOW_2

_MAX_ALIAS_EVENTS = 100


def asset_kind(item: Any) -> str | None:
    """`asset`, `alias`, `ref`, or None for anything else."""
    for base in type(item).__mro__:
        if base.__module__.startswith(("airflow.sdk.", "airflow.datasets", "airflow.serialization.")):
            name = base.__name__.removeprefix("Serialized").replace("Dataset", "Asset")
            if kind := {"Asset": "asset", "AssetAlias": "alias", "AssetRef": "ref"}.get(name):
                return kind
    return None


def scheduling_assets(dag: Any) -> list[Any]:
    return list(_leaves(getattr(dag.timetable, "dataset_condition" if IS_AIRFLOW_2 else "asset_condition", None)))


def uri_of_ref(ref: Any) -> str:
    """Only in a task of Airflow 3, since 2.11 has no references."""
    from airflow.sdk.execution_time.context import OutletEventAccessors

    return str(OutletEventAccessors()[ref].key.uri)


def uris_read_through(alias: Any) -> list[str]:
    """The assets that the latest DAG run to write to an alias put behind it."""
    events = _alias_events_on_2(alias.name) if IS_AIRFLOW_2 else _alias_events_on_3(alias)
    return [uri for uri, *source in events if source == list(events[0][1:])]


def uris_written_through(alias: Any, task_instance: Any, context: Any | None) -> list[str]:
    """The assets that this attempt put behind an alias. A listener on 2.11 finds them in the database."""
    if not IS_AIRFLOW_2:
        events = task_instance.get_template_context()["outlet_events"][alias].asset_alias_events
        return [event.dest_asset_key.uri for event in events]
    if context is not None:
        return [event["dest_dataset_uri"] for event in context["outlet_events"][alias].dataset_alias_events]
    return [uri for uri, *_ in _alias_events_on_2(alias.name, task_instance)]


def outlet_extras(task_instance: Any, context: Any | None) -> list[tuple[str, Any]]:
    """The URI and the `extra` of each asset event of this attempt. A listener on 2.11 finds them in the database."""
    if not IS_AIRFLOW_2:
        accessors = list(task_instance.get_template_context()["outlet_events"].values())
        aliased = [(event.dest_asset_key.uri, event.extra) for one in accessors for event in one.asset_alias_events]
        return [*((one.key.uri, one.extra) for one in accessors if hasattr(one.key, "uri")), *aliased]
    if context is not None:
        return [(str(key), accessor.extra) for key, accessor in context["outlet_events"].items()]
    from airflow.models.dataset import DatasetEvent, DatasetModel
    from airflow.utils.session import create_session

    with create_session() as session:
        query = session.query(DatasetModel.uri, DatasetEvent.extra).join(
            DatasetModel, DatasetModel.id == DatasetEvent.dataset_id
        )
        return list(_written_by(query, task_instance))


def _leaves(condition: Any) -> Iterator[Any]:
    if asset_kind(condition):
        yield condition
    else:
        for part in getattr(condition, "objects", ()):
            yield from _leaves(part)


def _alias_events_on_3(alias: Any) -> list[tuple[str, str, str]]:
    from airflow.sdk.execution_time.context import InletEventsAccessors

    events = InletEventsAccessors([alias])[alias]
    # Airflow 3.0 gives the whole history as a list.
    latest = events.ascending(False).limit(_MAX_ALIAS_EVENTS) if hasattr(events, "limit") else reversed(events)
    return [(event.asset.uri, event.source_dag_id, event.source_run_id) for event in latest]


def _alias_events_on_2(name: str, writer: Any = None) -> list[tuple[str, str, str]]:
    from airflow.models.dataset import DatasetAliasModel, DatasetEvent, DatasetModel
    from airflow.utils.session import create_session

    with create_session() as session:
        query = (
            session.query(DatasetModel.uri, DatasetEvent.source_dag_id, DatasetEvent.source_run_id)
            .join(DatasetModel, DatasetModel.id == DatasetEvent.dataset_id)
            .filter(DatasetEvent.source_aliases.any(DatasetAliasModel.name == name))
            .order_by(DatasetEvent.id.desc())
        )
        return list(query.limit(_MAX_ALIAS_EVENTS) if writer is None else _written_by(query, writer))


def _written_by(query: Any, writer: Any) -> Any:
    from airflow.models.dataset import DatasetEvent

    return query.filter(
        DatasetEvent.source_dag_id == writer.dag_id,
        DatasetEvent.source_run_id == writer.run_id,
        DatasetEvent.source_task_id == writer.task_id,
        DatasetEvent.source_map_index == writer.map_index,
        # `airflow dags test` gives its one attempt no start.
        DatasetEvent.timestamp >= writer.start_date if writer.start_date else True,
    )
