"""From the `source` and `transformers` of a recipe to objects, or to an error that shows the way forward."""

from typing import Any, TypeVar

from airflow_provider_metahub.config import Registry, redact, register_secret
from airflow_provider_metahub.config.secret_keys import secrets_in
from airflow_provider_metahub.config.spelling import did_you_mean
from airflow_provider_metahub.delivery import PipelineContext
from airflow_provider_metahub.errors import ConfigError, MetahubError
from airflow_provider_metahub.ingestion.official_types import OFFICIAL_TYPES, OFFICIAL_VERSION, SOURCES_WITH_EXTRA
from airflow_provider_metahub.ingestion.options import NotBuiltInError
from airflow_provider_metahub.ingestion.recipe import ConnectorRecipe, Plugin, Recipe, SourceSection
from airflow_provider_metahub.ingestion.source import Source
from airflow_provider_metahub.ingestion.transfer import describe
from airflow_provider_metahub.ingestion.transformer import Transformer
from airflow_provider_metahub.ingestion.transformers import BUILT_IN

PluginT = TypeVar("PluginT", Source[Any], Transformer[Any])

_SOURCES = Registry(
    "source",
    {
        "file": f"{__package__}.file_source:FileSource",
        "mariadb": f"{__package__}.databases.mysql.source:MariaDbSource",
        "mysql": f"{__package__}.databases.mysql.source:MySqlSource",
        "postgres": f"{__package__}.databases.postgres.source:PostgresSource",
        "sqlalchemy": f"{__package__}.databases.generic:SqlAlchemySource",
    },
)
_TRANSFORMERS = Registry("transformer", BUILT_IN)


def create_source(recipe: Recipe, ctx: PipelineContext) -> Source[Any]:
    section = recipe.source
    if isinstance(recipe, ConnectorRecipe):
        from airflow_provider_metahub.ingestion.official.source import OfficialSource

        # A built-in source has the official one's options, and knows what more a connection holds for it.
        reader = _SOURCES.get(section.type) if section.type in _SOURCES.builtins else OfficialSource
        return OfficialSource(recipe, _source_options(section, reader, ctx), ctx)
    try:
        source_class: type[Source[Any]] = _find(_SOURCES, section.type, Source)
        return _create(source_class, _source_options(section, source_class, ctx), ctx)
    except NotBuiltInError as error:
        raise NotBuiltInError(
            f"{error}. To run the official connector in a process of its own, add:\n{_official_lines(section)}"
        ) from None


def create_transformer(plugin: Plugin, index: int, source: SourceSection, ctx: PipelineContext) -> Transformer[Any]:
    where = f"transformers.{index} ({plugin.type})"
    try:
        transformer_class: type[Transformer[Any]] = _find(_TRANSFORMERS, plugin.type, Transformer)
        return _create(transformer_class, plugin.config, ctx)
    except NotBuiltInError as error:
        raise NotBuiltInError(
            f"{where}: {error}. To run it under the official package, move it, with its config, to the source:\n"
            f"{_official_lines(source)}\n    transformers:\n      - type: {plugin.type}"
        ) from None
    except ConfigError as error:
        raise ConfigError(f"{where}: {error}") from None


def _create(plugin_class: type[PluginT], options: dict[str, Any], ctx: PipelineContext) -> PluginT:
    try:
        return plugin_class.create(options, ctx)
    except MetahubError:
        raise
    except Exception as error:  # noqa: BLE001 - the class may be the user's own
        raise ConfigError(f"cannot create {plugin_class.__name__}: {redact(describe(error))}") from None


def _find(registry: Registry, name: str, base: type) -> Any:
    if name in registry.builtins:
        return registry.get(name)
    if name in OFFICIAL_TYPES[registry.kind]:
        raise NotBuiltInError(f"the {registry.kind} type {name!r} is not built in")
    if "." not in name and ":" not in name:
        raise _unknown(registry, name)
    try:
        found = registry.get(name)
    except ConfigError as error:
        raise NotBuiltInError(str(error)) from None
    if not (isinstance(found, type) and issubclass(found, base)):
        raise NotBuiltInError(f"{name!r} is not a subclass of {__package__}.{base.__name__}")
    return found


def _unknown(registry: Registry, name: str) -> ConfigError:
    problem = f"unknown {registry.kind} type {name!r}"
    if hint := did_you_mean(name, {*registry.builtins, *OFFICIAL_TYPES[registry.kind]}):
        return ConfigError(problem + hint)
    return ConfigError(
        f"{problem}, which DataHub's official package {OFFICIAL_VERSION} lacks too; use an import path or one of: "
        f"{', '.join(sorted(registry.builtins))}. If another package has it, name that under source.official"
    )


def _source_options(section: SourceSection, source_class: type[Source[Any]], ctx: PipelineContext) -> dict[str, Any]:
    options = dict(section.config)
    if not (conn_id := options.pop("conn_id", None)):
        return options
    if ctx.resolve_connection is None:
        raise ConfigError("source.config: conn_id needs Airflow; pass resolve_connection to Pipeline.create")
    given = source_class.options_from(ctx.resolve_connection(str(conn_id)))
    register_secret(*secrets_in(given))
    return _merged(given, options)


def _merged(base: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    """Key by key at every level, so that one driver option in a recipe does not drop the connection's TLS."""
    return base | {
        key: _merged(base[key], value) if isinstance(base.get(key), dict) and isinstance(value, dict) else value
        for key, value in own.items()
        if value is not None
    }


def _official_lines(section: SourceSection) -> str:
    extra = f"[{section.type}]" if section.type in SOURCES_WITH_EXTRA else ""
    return f'source:\n  official:\n    requirements: ["acryl-datahub{extra}=={OFFICIAL_VERSION}"]'
