"""A task's inlets and outlets, in whatever form a DAG gives them, as the references that reports hold."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from typing import Any

from airflow_provider_metahub._compat.assets import (
    asset_kind,
    scheduling_assets,
    uri_of_ref,
    uris_read_through,
    uris_written_through,
)
from airflow_provider_metahub.lineage.entities import DATASET_PREFIX, Dataset, Urn
from airflow_provider_metahub.lineage.guards import contained
from airflow_provider_metahub.lineage.masking import bare_uri
from airflow_provider_metahub.lineage.report import Observed
from airflow_provider_metahub.plugin.extraction.extractor import EndedTask

# Other text is a task id on 2.11, or the scheduler's spelling of an object that it does not know.
_REFERENCE = re.compile(rf"urn:li:|{DATASET_PREFIX}|[A-Za-z][\w+.-]*://")


def extract(task: EndedTask) -> Observed:
    operator = task.task_instance.task
    # 2.11 takes text among the inlets for task ids, and removes it from the running operator.
    as_declared = operator.dag.task_dict.get(operator.task_id, operator)
    inlets = [*inlets_of(operator), *(item for item in as_declared.inlets if isinstance(item, str))]
    written = partial(uris_written_through, task_instance=task.task_instance, context=task.context)
    return Observed(
        inlets=tuple(_resolved(inlets, task, uris_read_through)),
        outlets=tuple(_resolved(operator.outlets if task.succeeded else (), task, written)),
    )


def inlets_of(task: Any) -> list[Any]:
    """The assets that schedule a DAG count as inlets of the tasks that it starts with."""
    return [*(task.inlets or ()), *(() if task.upstream_task_ids else scheduling_assets(task.dag))]


def declared(items: Iterable[Any] | None, *, with_assets: bool) -> tuple[str, ...]:
    """The references that are known before the task runs."""
    texts = (_text(item) for item in items or () if with_assets or not asset_kind(item))
    return tuple(bare_uri(text) for text in texts if text and not _is_template(text))


def _resolved(items: Iterable[Any], task: EndedTask, behind: Callable[[Any], list[str]]) -> Iterator[str]:
    """The references of one attempt. `behind` gives the URIs that an alias stands for."""
    operator, context = task.task_instance.task, cache(task.task_instance.get_template_context)
    for item in items:
        with contained("reading an inlet or outlet"):
            kind = asset_kind(item)
            if kind and not task.settings.capture_airflow_assets:
                continue
            if kind == "alias":
                yield from map(bare_uri, behind(item))
            elif text := uri_of_ref(item) if kind == "ref" else _text(item):
                yield bare_uri(str(operator.render_template(text, context())) if _is_template(text) else text)


def _text(item: Any) -> str | None:
    if kind := asset_kind(item):
        return getattr(item, "uri", None) if kind != "alias" else None
    if isinstance(item, str):
        return item if _REFERENCE.match(item) else None
    if isinstance(item, Dataset | Urn):
        return str(item)
    # The official plugin's entities have `urn`, and Airflow's own `File` has `url`.
    if isinstance(text := getattr(item, "urn", None) or getattr(item, "url", None), str):
        return f"file://{text}" if text.startswith("/") else text
    if type(item).__name__ == "Table" and hasattr(item, "cluster"):
        server = item.cluster if "://" in item.cluster else f"{item.cluster}://"
        return f"{server}/{item.database}.{item.name}"
    return None


def _is_template(text: str) -> bool:
    return "{{" in text or "{%" in text
