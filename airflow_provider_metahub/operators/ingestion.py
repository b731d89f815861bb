"""Run an ingestion recipe as a task."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from airflow.providers.common.compat.sdk import BaseOperator

from airflow_provider_metahub.config.secret_keys import secrets_in
from airflow_provider_metahub.errors import ConfigError
from airflow_provider_metahub.operators.recipe_secrets import hide, is_file_name, reveal
from airflow_provider_metahub.operators.template_errors import naming_the_line

if TYPE_CHECKING:
    from airflow_provider_metahub.ingestion import Pipeline

# Airflow 3 kills a task five seconds after asking it to end, and unsent records must be saved by then.
_DRAIN_SECONDS = 2.5


class IngestionOperator(BaseOperator):
    """Run a DataHub recipe and return its counts. The task fails if a record was not read or not delivered.

    :param recipe: A dict, YAML text, or the path of a YAML, JSON or TOML file. A relative path is looked for beside
        the DAG file and on its `template_searchpath`. Templated, a file's content too.
    :param conn_id: The connection to write to, if the recipe names no server. Templated.
    :param sink_mode: `SYNC`, `ASYNC` or `ASYNC_BATCH`. Overrides the mode of a REST sink.
    :param skip_unchanged: Send only the aspects that differ from what the catalog stores. Needs a REST sink.
    :param dry_run: Read, transform and check, but write nothing.
    :param preview: Stop after this many records, and keep no state.
    :param test_source_connection: Only check that the source can be read.
    :param strict_warnings: Fail after a warning too.
    :param report_to: A file to write the whole report to, as JSON. Templated.
    :param history: Whether the run appears in DataHub's ingestion history.
    """

    template_fields: Sequence[str] = ("recipe", "conn_id", "report_to")
    template_fields_renderers = {"recipe": "json"}

    def __init__(
        self,
        *,
        recipe: Mapping[str, Any] | str | os.PathLike[str],
        conn_id: str = "metahub_default",
        sink_mode: str | None = None,
        skip_unchanged: bool = False,
        dry_run: bool = False,
        preview: int | None = None,
        test_source_connection: bool = False,
        strict_warnings: bool = False,
        report_to: str | None = None,
        history: bool = True,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.recipe = hide(os.fspath(recipe) if isinstance(recipe, os.PathLike) else recipe)
        self.conn_id = conn_id
        self.sink_mode = sink_mode
        self.skip_unchanged = skip_unchanged
        # BaseOperator has a method called dry_run.
        self.is_dry_run = dry_run
        self.preview = preview
        self.test_source_connection = test_source_connection
        self.strict_warnings = strict_warnings
        self.report_to = report_to
        self.history = history
        self._given_recipe_id = id(recipe)
        self._pipeline: Pipeline | None = None

    def render_template(
        self, content: Any, context: Any, jinja_env: Any = None, seen_oids: set[int] | None = None
    ) -> Any:
        # template_ext is no use here: it would also replace the path of a `file` source with that file's content.
        if content is not self.recipe:
            return super().render_template(content, context, jinja_env, seen_oids)
        base = super().render_template
        recipe = reveal(content)
        # What another task produced for a mapped one is data, and Airflow marks it so as not to be rendered.
        if self._given_recipe_id not in (seen_oids or ()):
            with naming_the_line("recipe") if isinstance(recipe, str) else nullcontext():
                recipe = base(recipe, context, jinja_env, seen_oids)
        return hide(self._load(recipe, lambda text: base(text, context, jinja_env)))

    def pre_execute(self, context: Any) -> None:
        # Airflow has stored the rendered fields by now, and a subclass's `execute` may read the recipe.
        self.recipe = reveal(self.recipe)
        super().pre_execute(context)

    def execute(self, context: Any) -> dict[str, int] | None:
        # Imported here because DAG files are parsed far more often than they run.
        from airflow_provider_metahub._compat.moved_names import mask_secret
        from airflow_provider_metahub.config import expand_variables
        from airflow_provider_metahub.hooks.connection.lookup import find_connection
        from airflow_provider_metahub.ingestion import Pipeline

        given = reveal(self.recipe)
        # Listeners see the operator when the task ends.
        self.recipe = hide(given)
        recipe = self._load(given, str)
        for secret in secrets_in(expand_variables(recipe)):
            mask_secret(secret)
        if self.test_source_connection:
            Pipeline.test_source_connection(recipe, resolve_connection=find_connection)
            self.log.info(
                "The source %r can be read. This was a test, so nothing was written.", recipe["source"]["type"]
            )
            return None
        self._pipeline = pipeline = Pipeline.create(
            recipe,
            dry_run=self.is_dry_run,
            preview_mode=self.preview is not None,
            preview_workunits=self.preview or 0,
            report_to=self.report_to,
            history=self.history,
            sink_mode=self.sink_mode,
            skip_unchanged=self.skip_unchanged,
            default_sink=self._connection_sink,
            resolve_connection=find_connection,
        )
        try:
            pipeline.run()
        finally:
            self.log.info("%s", pipeline.summary())
        self._log_link(pipeline)
        pipeline.raise_from_status(raise_warnings=self.strict_warnings)
        return pipeline.counts()

    def on_kill(self) -> None:
        if self._pipeline:
            self._pipeline.stop(_DRAIN_SECONDS)

    def _log_link(self, pipeline: Pipeline) -> None:
        from airflow_provider_metahub.plugin.link import catalog_site
        from airflow_provider_metahub.transport import RestConfig

        config = getattr(pipeline.sink, "config", None)
        rest = config if isinstance(config, RestConfig) else getattr(config, "rest_fallback", None)
        if rest and pipeline.counts()["records_written"] and (site := catalog_site(server=rest.server)):
            self.log.info("Open the catalog: %s", site)

    def _connection_sink(self) -> Any:
        from airflow_provider_metahub.hooks import MetahubHook

        return MetahubHook(self.conn_id).config

    def _load(self, recipe: Any, render: Any) -> Any:
        from airflow_provider_metahub.config import parse_config

        where = "recipe"
        if isinstance(recipe, str) and is_file_name(recipe):
            where, text = recipe, self._read(recipe)
            with naming_the_line(where):
                recipe = render(text)
        return parse_config(recipe, where) if isinstance(recipe, str) else recipe

    def _read(self, name: str) -> str:
        """As text, since a template need not be valid YAML until it is rendered."""
        from airflow_provider_metahub.config.files import MAX_CONFIG_BYTES

        dag = self.get_dag()
        folders = [*([dag.folder, *(dag.template_searchpath or ())] if dag else ()), os.getcwd()]
        candidates = dict.fromkeys(Path(folder, Path(name).expanduser()) for folder in folders)
        if not (path := next(filter(Path.is_file, candidates), None)):
            raise ConfigError(f"no recipe file at {' or '.join(map(str, candidates))}")
        try:
            with path.open(encoding="utf-8-sig") as file:
                return file.read(MAX_CONFIG_BYTES + 1)
        except UnicodeError:
            raise ConfigError(f"{path} is not UTF-8 text; save it as UTF-8") from None
        except OSError as error:
            raise ConfigError(f"cannot read {path}: {error.strerror}") from None
