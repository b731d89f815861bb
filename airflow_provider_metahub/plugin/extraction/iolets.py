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
from airflow_provider_metahub.lineage.report import Observed
from airflow_provider_metahub.lineage.settings import Settings
from airflow_provider_metahub.plugin.extraction.extractor import EndedTask, as_declared

# Other text is a task id on 2.11, or the scheduler's spelling of an object that it does not know.
_REFERENCE = re.compile(rf"urn:li:|{DATASET_PREFIX}|[A-Za-z][\w+.-]*://")


def extract(task: EndedTask) -> Observed:
    operator, failures = task.task_instance.task, []
    # 2.11 takes text among the inlets for task ids, and removes it from the running operator.
    texts = [item for item in as_declared(task.task_instance).inlets if isinstance(item, str)]

    def resolved(items: Iterable[Any], behind: Callable[[Any], list[str]]) -> Iterator[str]:
        for item in items:
            failures.append(item)
            with contained("reading an inlet or outlet"):
                yield from _resolved(item, task, context, behind)
                failures.pop()

    context = cache(task.task_instance.get_template_context)
    written = partial(uris_written_through, task_instance=task.task_instance, context=task.context)
    inlets = tuple(resolved([*inlets_of(operator), *texts], uris_read_through))
    outlets = tuple(resolved(operator.outlets if task.succeeded else (), written))
    return Observed(inlets=inlets, outlets=outlets, is_cut_off=bool(failures))


def unrendered(task: Any, settings: Settings) -> Observed:
    """What needs no lookup, for when `extract` has not finished."""
    known = partial(declared, with_assets=settings.capture_airflow_assets)
    return Observed(inlets=known(inlets_of(task)), outlets=known(task.outlets), is_cut_off=True)


def inlets_of(task: Any) -> list[Any]:
    """The assets that schedule a DAG count as inlets of the tasks that it starts with."""
    return [*(task.inlets or ()), *(() if task.upstream_task_ids else scheduling_assets(task.dag))]


def declared(items: Iterable[Any] | None, *, with_assets: bool) -> tuple[str, ...]:
    """The references that are known before the task runs."""
    texts = (_text(item) for item in items or () if with_assets or not asset_kind(item))
    return tuple(text for text in texts if text and not _is_template(text))


def references(items: Iterable[Any] | None) -> list[object]:
    """As the DAG file gives them, with their templates and aliases."""
    return [_text(item) or getattr(item, "name", None) for item in items or ()]


def _resolved(item: Any, task: EndedTask, context: Callable[[], Any], behind: Callable[[Any], list[str]]) -> list[str]:
    """The references of one attempt. `behind` gives the URIs that an alias stands for."""
    kind = asset_kind(item)
    if kind and not task.settings.capture_airflow_assets:
        return []
    if kind == "alias":
        return behind(item)
    text = uri_of_ref(item) if kind == "ref" else _text(item)
    if text and _is_template(text):
        return [str(task.task_instance.task.render_template(text, context()))]
    return [text] if text else []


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
