"""The options that all database sources share, under their official names."""

import logging
from collections.abc import Mapping
from datetime import date
from typing import Annotated, Any, ClassVar, Self

from pydantic import AfterValidator, Field, NonNegativeInt, PositiveFloat, PositiveInt, field_validator, model_validator

from airflow_provider_metahub.config import AllowDenyPattern, Config
from airflow_provider_metahub.config.secret_keys import secrets_in
from airflow_provider_metahub.config.secrets import register_secret
from airflow_provider_metahub.ingestion.options import NativeConfig
from airflow_provider_metahub.ingestion.source import SourceConfig
from airflow_provider_metahub.model.urns import known_environment

log = logging.getLogger(__name__)

_FIELDS_WHEN_CHEAP = 10


class _WithInertOptions(NativeConfig):
    #: Official options that tune its machinery, or that it too disregards for these databases.
    INERT: ClassVar[frozenset[str]] = frozenset()

    @model_validator(mode="before")
    @classmethod
    def _pass_over_inert_options(cls, data: Any) -> Any:
        if not isinstance(data, Mapping) or not (inert := cls.INERT.intersection(data)):
            return data
        log.warning("These options have no effect: %s", ", ".join(sorted(inert)))
        return {key: value for key, value in data.items() if key not in inert}


class ProfilingDays(Config):
    lower_freq_profile_enabled: bool = False
    profile_day_of_week: int | None = Field(None, ge=0, le=6)
    profile_date_of_month: int | None = Field(None, ge=1, le=31)

    @model_validator(mode="after")
    def _has_a_day(self) -> Self:
        if self.lower_freq_profile_enabled and self.profile_day_of_week is self.profile_date_of_month is None:
            raise ValueError("lower_freq_profile_enabled needs profile_day_of_week or profile_date_of_month")
        return self

    def include(self, day: date) -> bool:
        return not self.lower_freq_profile_enabled or (
            self.profile_day_of_week in (None, day.weekday()) and self.profile_date_of_month in (None, day.day)
        )


class ProfilingConfig(_WithInertOptions):
    LACKING = {"tags_to_ignore_sampling": (), "catch_exceptions": (True,)}
    INERT = frozenset(
        {"max_distinct_per_statement", "max_queries_to_combine", "method", "nested_field_max_depth"}
        | {"partition_datetime", "partition_profiling_enabled", "profile_external_tables", "profile_nested_fields"}
        | {"profile_if_updated_since_days", "query_combiner_enabled", "query_combiner_flatten_enabled"}
        | {"report_dropped_profiles", "sample_size", "use_sampling"}
    )

    enabled: bool = False
    operation_config: ProfilingDays | None = None
    limit: PositiveInt | None = None
    offset: NonNegativeInt | None = None
    profile_table_level_only: bool = False
    profile_table_row_count_estimate_only: bool = False
    profile_table_row_limit: PositiveInt | None = 5_000_000
    profile_table_size_limit: PositiveFloat | None = 5
    query_timeout_seconds: PositiveFloat | None = None
    profiling_isolation_level: str | None = None
    max_workers: PositiveInt = 4
    turn_off_expensive_profiling_metrics: bool = False
    max_number_of_fields_to_profile: PositiveInt | None = None
    include_field_null_count: bool = True
    include_field_distinct_count: bool = True
    include_field_min_value: bool = True
    include_field_max_value: bool = True
    include_field_mean_value: bool = True
    include_field_median_value: bool = True
    include_field_stddev_value: bool = True
    include_field_quantiles: bool = False
    include_field_distinct_value_frequencies: bool = False
    include_field_histogram: bool = False
    include_field_sample_values: bool | None = None
    field_sample_values_limit: PositiveInt = 20

    @property
    def is_due(self) -> bool:
        return self.enabled and (self.operation_config is None or self.operation_config.include(date.today()))

    @property
    def wants_samples(self) -> bool:
        chosen = self.include_field_sample_values
        return not self.turn_off_expensive_profiling_metrics if chosen is None else chosen

    @property
    def max_columns(self) -> int | None:
        if self.profile_table_level_only:
            return 0
        default = _FIELDS_WHEN_CHEAP if self.turn_off_expensive_profiling_metrics else None
        return self.max_number_of_fields_to_profile or default


class DatabaseConfig(SourceConfig, _WithInertOptions):
    LACKING: ClassVar[Mapping[str, tuple[object, ...]]] = {"classification": ({"enabled": False},)}
    INERT = frozenset({"database_alias", "include_table_location_lineage", "use_file_backed_cache"})

    # Defaults skip validation, which would build a second validator for each model.
    env: Annotated[str, AfterValidator(known_environment)] = "PROD"
    platform_instance: str | None = None
    convert_urns_to_lowercase: bool = False
    options: dict[str, Any] = Field(default_factory=dict, repr=False)
    schema_pattern: AllowDenyPattern = Field(default_factory=AllowDenyPattern.model_construct)
    table_pattern: AllowDenyPattern = Field(default_factory=AllowDenyPattern.model_construct)
    view_pattern: AllowDenyPattern | None = None
    profile_pattern: AllowDenyPattern = Field(default_factory=AllowDenyPattern.model_construct)
    domain: dict[str, AllowDenyPattern] = Field(default_factory=dict)
    include_tables: bool = True
    include_views: bool = True
    include_view_lineage: bool = True
    include_view_column_lineage: bool = True
    incremental_lineage: bool = False
    profiling: ProfilingConfig = Field(default_factory=ProfilingConfig.model_construct)

    @field_validator("options")
    @classmethod
    def _engine_options(cls, options: dict[str, Any]) -> dict[str, Any]:
        register_secret(*secrets_in(options))
        if not isinstance(options.get("connect_args") or {}, dict):
            raise ValueError("connect_args must be a mapping")
        return {key: value for key, value in options.items() if value is not None}

    def wants(self, name: str, *, is_view: bool) -> bool:
        if is_view:
            return self.include_views and (self.view_pattern or self.table_pattern).allowed(name)
        return self.include_tables and self.table_pattern.allowed(name)

    def wants_procedure(self, name: str) -> bool:
        return False
