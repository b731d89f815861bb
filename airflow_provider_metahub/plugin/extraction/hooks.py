"""What Airflow's hooks report of their own reads and writes."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from airflow.providers.common.compat.lineage.hook import get_hook_lineage_collector
from airflow.providers.common.compat.sdk import conf

from airflow_provider_metahub.lineage.capture import journal
from airflow_provider_metahub.lineage.capture.sites import site_of_hook
from airflow_provider_metahub.lineage.guards import contained

SOURCE = "hooks"
Key = tuple[str, int, str]


def listen() -> Counter[Key]:
    """Gives the counts of the assets so far: `dag.test()` runs every task in one process, where those add up.

    Airflow's collector drops every statement after the first 200 and has no way to subscribe, so each call to this one
    object is heard on its way there.
    """
    collector = get_hook_lineage_collector()
    if not hasattr(add_extra := collector.add_extra, "__wrapped__"):

        def hear(context: Any, key: str, value: Any) -> None:
            add_extra(context=context, key=key, value=value)
            with contained("noting a hook's statement"):
                if notes := journal.current:
                    _note_statement(notes, context, key, value)

        hear.__wrapped__ = add_extra  # type: ignore[attr-defined]
        collector.add_extra = hear
    return Counter({key: entry.count for key, entry in _assets()})


def note_collected(notes: journal.Journal, before: Counter[Key] | None) -> None:
    """`before` is None for 2.11's backend, which does not hear of a task's start."""
    if not (collector := get_hook_lineage_collector()).has_collected:
        return
    for key, entry in _assets():
        # A local file that a hook uploads or downloads is the task's scratch space, and no dataset.
        is_dataset = not entry.asset.uri.startswith("file:") or type(entry.context).__name__ == "ObjectStoragePath"
        if is_dataset and entry.count > (before or Counter())[key]:
            notes.put(notes.inputs if key[0] == "inputs" else notes.outputs, entry.asset.uri, SOURCE)
    collected, limit = collector.collected_assets, conf.getint("lineage", "max_assets_per_collector", fallback=100)
    if max(len(collected.inputs), len(collected.outputs)) >= limit:
        notes.miss(f"Airflow keeps only {limit} of the files that hooks read, and of those that they write")
    if before is None:
        for entry in collected.extra:
            _note_statement(notes, entry.context, entry.key, entry.value)
        if len(collected.extra) >= 200:
            notes.miss("Airflow tells its lineage backend of only 200 statements")


def _note_statement(notes: journal.Journal, hook: Any, key: str, value: Any) -> None:
    if key == "sql_job":
        site = site_of_hook(hook, value.get("default_db"), value.get("default_schema"))
        notes.statements.channel(site).add(value.get("sql"), value.get("row_count", -1), SOURCE)


def _assets() -> Iterator[tuple[Key, Any]]:
    if (collector := get_hook_lineage_collector()).has_collected:
        collected = collector.collected_assets
        for kind, entries in (("inputs", collected.inputs), ("outputs", collected.outputs)):
            yield from (((kind, id(entry.context), entry.asset.uri), entry) for entry in entries)
