"""Decide which entities have gone."""

from collections.abc import Iterable, Iterator
from typing import Any

from airflow_provider_metahub.errors import ConfigError
from airflow_provider_metahub.ingestion.source import Source, StatefulIngestionConfig
from airflow_provider_metahub.ingestion.state import checkpoint
from airflow_provider_metahub.ingestion.state.stores import open_store
from airflow_provider_metahub.model import Proposal
from airflow_provider_metahub.model.catalogue import ENTITY_ASPECTS

# Runs and queries are history: a source that no longer mentions one has not lost it.
_NEVER_STALE = frozenset({"dataProcessInstance", "query"})


class StaleEntities:
    """One run's comparison with the last checkpoint: `watch` the stream, `find` what is gone, then `commit`."""

    def __init__(self, source: Source[Any], config: StatefulIngestionConfig) -> None:
        if not source.ctx.pipeline_name:
            raise ConfigError("stateful_ingestion needs a pipeline_name at the top of the recipe")
        self._source, self._config, self._pipeline_name = source, config, source.ctx.pipeline_name
        self._store = open_store(config.state_provider, source.ctx, self._pipeline_name, source.platform)
        self._seen: set[str] = set()
        self._remembered: set[str] = set()

    def watch(self, proposals: Iterable[Proposal]) -> Iterator[Proposal]:
        """Pass the stream on, then mark its entities as present: an earlier run may have removed them."""
        with_status: set[str] = set()
        for proposal in proposals:
            self._seen.add(proposal.urn)
            if proposal.aspect_name == "status" or proposal.change_type == "DELETE":
                with_status.add(proposal.urn)
            yield proposal
        for urn in sorted(filter(_has_status, self._seen - with_status - self._source.foreign_urns)):
            yield Proposal.from_json(urn, "status", {"removed": False})

    def find(self) -> list[str]:
        """The URNs to soft-delete. Whatever is missing but spared stays in the checkpoint, for a later run."""
        last = None if self._config.ignore_old_state else self._store.load()
        before = _tracked(checkpoint.decode(last)) if last else set()
        now = _tracked(self._seen - self._source.foreign_urns)
        types = self._source.entity_types
        ours = {urn for urn in before if types is None or _type_of(urn) in types}
        gone = ours - self._seen - self._source.foreign_urns
        if gone and not self._is_safe(len(gone), len(ours)):
            gone = set()
        self._remembered = now | (before - gone - self._source.foreign_urns)
        return sorted(filter(_has_status, gone))

    def commit(self) -> None:
        if not self._config.ignore_new_state:
            run_id, max_bytes = self._source.ctx.run_id, self._config.max_checkpoint_state_size
            self._store.save(checkpoint.encode(self._remembered, self._pipeline_name, run_id, max_bytes))

    def _is_safe(self, gone: int, before: int) -> bool:
        report, threshold = self._source.report, self._config.fail_safe_threshold
        if report.failures:
            report.warn("stateful_ingestion", "nothing was removed, because the source was not read completely")
        elif not self._seen:
            report.fail("stateful_ingestion", "nothing was removed, because the source yielded nothing at all")
        elif 100 * gone > threshold * before:
            problem = f"{gone} of {before} entities are gone, more than the fail_safe_threshold of {threshold:g}%"
            report.fail("stateful_ingestion", f"nothing was removed: {problem}. If that is right, raise the threshold")
        return not report.failures


def _type_of(urn: str) -> str:
    return urn.removeprefix("urn:li:").partition(":")[0]


def _tracked(urns: set[str]) -> set[str]:
    return {urn for urn in urns if _type_of(urn) not in _NEVER_STALE}


def _has_status(urn: str) -> bool:
    return "status" in ENTITY_ASPECTS.get(_type_of(urn), ())
