"""An official connector as one of our sources."""

import logging
import threading
from collections.abc import Iterable, Iterator
from typing import Any

from airflow_provider_metahub.delivery import PipelineContext
from airflow_provider_metahub.errors import InvalidRecordError, MetahubError
from airflow_provider_metahub.ingestion.official.environments import interpreter_for
from airflow_provider_metahub.ingestion.official.process import Child, child_environment
from airflow_provider_metahub.ingestion.recipe import ConnectorRecipe
from airflow_provider_metahub.ingestion.source import Source, SourceConfig
from airflow_provider_metahub.model import Proposal, to_proposals
from airflow_provider_metahub.transport import MetahubClient

log = logging.getLogger(__name__)


class OfficialSource(Source[SourceConfig]):
    """The connector checks its own options and keeps its own state, which it commits only when we say so."""

    def __init__(self, recipe: ConnectorRecipe, options: dict[str, Any], ctx: PipelineContext) -> None:
        super().__init__(SourceConfig(), ctx)
        self._type_name, self._recipe, self._options = recipe.source.type, recipe, options
        self._child: Child | None = None
        self._stale: list[str] = []
        self._stopped = threading.Event()

    @classmethod
    def options_from(cls, connection: Any) -> dict[str, Any]:
        if unused := sorted(connection.extra_dejson):
            log.warning("The connector is not given %s from the extra of %s", ", ".join(unused), connection.conn_id)
        return super().options_from(connection)

    def records(self) -> Iterator[Proposal]:
        for kind, body in self._start(test_connection=False):
            if kind == "record":
                yield from self._proposals(body)
            elif kind == "stale":
                self._stale.append(body)
            else:
                (self.report.fail if kind == "failure" else self.report.warn)(self._type_name, body)

    def test_connection(self) -> None:
        list(self._start(test_connection=True))

    def removals(self) -> Iterable[str]:
        return self._stale

    def commit(self) -> None:
        if self._child:
            list(self._child.ask("commit"))

    def stop(self) -> None:
        self._stopped.set()
        if self._child:
            self._child.kill()

    def close(self) -> None:
        if self._child:
            self._child.close()

    def _proposals(self, record: dict[str, Any]) -> list[Proposal]:
        try:
            return to_proposals(record)
        except InvalidRecordError as error:
            self.report.reject(record.get("entityUrn") or self._type_name, error)
            return []

    def _start(self, test_connection: bool) -> Iterator[tuple[str, Any]]:
        runtime, ctx = self._recipe.source.official, self.ctx
        environment = child_environment(runtime.env)
        python = runtime.python or interpreter_for(runtime.requirements, environment, self._stopped)
        self._child = Child(python, environment)
        if self._stopped.is_set():
            raise MetahubError("the run was stopped")
        modes = {"dry_run": ctx.dry_run, "preview_mode": ctx.preview}
        return self._child.ask({"recipe": self._official_recipe(), "modes": modes, "test_connection": test_connection})

    def _official_recipe(self) -> dict[str, Any]:
        """Holds only what the user set, since a release refuses options that are newer than itself.

        The child opens no sink. The one named here only says where the connector reads the catalog.
        """
        section, flags, ctx = self._recipe.source, self._recipe.flags, self.ctx
        server = _official_client_config(ctx.client) if ctx.client else None
        return {
            "source": section.model_dump(exclude={"official", "config"}, exclude_none=True) | {"config": self._options},
            "transformers": [each.model_dump() for each in section.official.transformers],
            "flags": flags.model_dump(exclude_unset=True, exclude_none=True) if flags else {},
            "run_id": ctx.run_id,
            "pipeline_name": ctx.pipeline_name,
            "datahub_api": server if self.casing_server else None,
            "sink": {"type": "datahub-rest", "config": server} if server else {"type": "blackhole"},
        }


def _official_client_config(client: MetahubClient) -> dict[str, Any]:
    config = client.session.config
    shared = ("server", "timeout_sec", "ca_certificate_path", "client_certificate_path", "client_key_path")
    return {
        **config.model_dump(include={*shared, "disable_ssl_verification"}, exclude_none=True),
        "token": config.token and config.token.get_secret_value(),
        "extra_headers": {name: value.get_secret_value() for name, value in config.extra_headers.items()},
    }
