"""A task's inlets and outlets, in whatever form a DAG gives them, as the references that reports hold."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from typing import Any

from airflow_provider_metahub._compat.assets import (
    asset_kind,
    outlet_extras,
    scheduling_assets,
    uri_of_ref,
    uris_read_through,
    uris_written_through,
)
from airflow_provider_metahub.lineage.entities import reference_of
from airflow_provider_metahub.lineage.guards import contained
from airflow_provider_metahub.lineage.report import Observed
from airflow_provider_metahub.lineage.settings import Settings
from airflow_provider_metahub.plugin.extraction.dbt import replaces_cosmos
from airflow_provider_metahub.plugin.extraction.extractor import EndedTask, as_declared

_ROW_COUNTS = ("row_count", "rows", "num_rows", "rowcount")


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
    own = [
        one for one in operator.outlets if task.succeeded and not (asset_kind(one) == "alias" and replaces_cosmos(task))
    ]
    outlets, rows = tuple(resolved(own, written)), {}
    with contained("reading the row counts of outlets"):
        extras = outlet_extras(task.task_instance, task.context) if any(map(asset_kind, own)) else []
        rows = {uri: count for uri, extra in extras if (count := _row_count(extra)) is not None}
    return Observed(
        inlets=inlets,
        outlets=outlets,
        rows=rows,
        is_cut_off=bool(failures),
        sources=("inlets and outlets",) if inlets or outlets else (),
        gaps=("an inlet or outlet that could not be read",) if failures else (),
    )


def unrendered(task: Any, settings: Settings) -> Observed:
    """What needs no lookup, for when `extract` has not finished."""
    known = partial(declared, with_assets=settings.capture_airflow_assets)
    inlets, outlets = known(inlets_of(task)), known(task.outlets)
    return Observed(inlets=inlets, outlets=outlets, is_cut_off=True, sources=("inlets and outlets",))


def inlets_of(task: Any) -> list[Any]:
    """The assets that schedule a DAG count as inlets of the tasks that it starts with."""
    return [*(task.inlets or ()), *(() if task.upstream_task_ids else scheduling_assets(task.dag))]


def declared(items: Iterable[Any] | None, *, with_assets: bool) -> tuple[str, ...]:
    """The references that are known before the task runs."""
    texts = (_text(item) for item in items or () if with_assets or not asset_kind(item))
    return tuple(text for text in texts if text and not is_template(text))


def references(items: Iterable[Any] | None) -> list[object]:
    """As the DAG file gives them, with their templates and aliases."""
    return [_text(item) or getattr(item, "name", None) for item in items or ()]


def predicted(items: Iterable[Any], render: Callable[[str], str], *, with_assets: bool) -> list[str | None]:
    """The references before a run. None stands for an alias, or an asset by its name, which only a run resolves."""
    texts = [_text(item) for item in items if (with_assets if asset_kind(item) else reference_of(item))]
    return [text and (render(text) if is_template(text) else text) for text in texts]


def _resolved(item: Any, task: EndedTask, context: Callable[[], Any], behind: Callable[[Any], list[str]]) -> list[str]:
    """The references of one attempt. `behind` gives the URIs that an alias stands for."""
    kind = asset_kind(item)
    if kind and not task.settings.capture_airflow_assets:
        return []
    if kind == "alias":
        return behind(item)
    text = uri_of_ref(item) if kind == "ref" else _text(item)
    if text and is_template(text):
        return [str(task.task_instance.task.render_template(text, context()))]
    return [text] if text else []


def _text(item: Any) -> str | None:
    if kind := asset_kind(item):
        return getattr(item, "uri", None) if kind != "alias" else None
    return reference_of(item)


def _row_count(extra: Any) -> int | None:
    counts = (extra.get(name) for name in _ROW_COUNTS) if isinstance(extra, dict) else ()
    return next((count for count in counts if type(count) is int and 0 <= count < 2**63), None)


def is_template(text: str) -> bool:
    return "{{" in text or "{%" in text
