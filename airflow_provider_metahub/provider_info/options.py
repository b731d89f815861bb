"""The `[metahub]` options, in the format of Airflow's provider configuration.

An option that the official plugin also has declares no default here, and states it in its description. Airflow writes
declared defaults into every new airflow.cfg, where they would hide the value under `[datahub]`.
"""

_INHERITS = "the same option under ``[datahub]``"


def _option(kind: str, description: str, default: str | None = None, example: str | None = None) -> dict[str, object]:
    return {"description": description, "version_added": None, "type": kind, "example": example, "default": default}


def _shared(kind: str, description: str, otherwise: str, example: str | None = None) -> dict[str, object]:
    return _option(kind, f"{description} If unset: {_INHERITS}, else {otherwise}.", example=example)


OPTIONS: dict[str, dict[str, object]] = {
    "enabled": _option(
        "boolean",
        "Record DAGs, tasks, runs and lineage. This registers a listener, and Airflow refuses DAGs that use "
        "``end_from_trigger`` while any listener is registered.",
        "False",
    ),
    "conn_id": _shared(
        "string",
        "The REST or Kafka connection to send lineage to, or several separated by commas.",
        "``metahub_default``, or ``datahub_rest_default`` where only that one exists",
        "metahub_default,metahub_staging",
    ),
    "token": {
        **_shared("string", "An access token for REST connections that have none.", "no token"),
        "sensitive": True,
    },
    "emit_mode": _shared("string", "The emit mode of a task's REST writes.", "the connection's", "ASYNC"),
    "cluster": _shared("string", "The last part of every DAG's URN.", "``prod``", "dev"),
    "platform_instance": _shared(
        "string", "The name of this Airflow installation, put before the DAG id in URNs.", "none", "eu"
    ),
    "env": _option(
        "string",
        "The environment of datasets. If unset: ``cluster`` where that names an environment, else ``PROD``.",
        example="DEV",
    ),
    "dataset_naming": _option(
        "string",
        "JSON that sets ``platform``, ``platform_instance``, ``env``, ``lowercase``, ``database`` or ``schema`` for "
        "the datasets behind a connection id or a URI prefix.",
        example='{{"shop_pg": {{"platform_instance": "eu"}}, "s3://scratch": {{"env": "DEV"}}}}',
    ),
    "path_specs": _option(
        "string",
        "A JSON list of path specs, as DataHub's S3, GCS and Azure sources take them. All files under a ``table`` "
        "folder are one dataset.",
        example='["s3://lake/raw/{{table}}/**"]',
    ),
    "fold_partitions": _option(
        "boolean", "Make one dataset of the files and tables whose names differ only in a partition or a date.", "False"
    ),
    "dbt_platform_instance": _option(
        "string", "The ``platform_instance`` of your dbt recipe, so that its assertions and ours are the same."
    ),
    "dag_filter_str": _shared(
        "string", "JSON with ``allow`` and ``deny`` patterns for DAG ids.", "every DAG", '{{"deny": ["tmp_.*"]}}'
    ),
    "dataset_pattern": _shared(
        "string",
        "JSON with ``allow`` and ``deny`` patterns for datasets, matched against ``platform:name``.",
        "every dataset",
        '{{"deny": ["s3:scratch/.*"]}}',
    ),
    "capture_ownership_info": _shared("boolean", "Record the owners of DAGs and tasks.", "true"),
    "capture_ownership_as_group": _shared("boolean", "Record owners as groups instead of users.", "false"),
    "capture_tags_info": _shared("boolean", "Record DAG tags on DAGs and tasks.", "true"),
    "capture_executions": _shared("boolean", "Record DAG runs, task runs and dataset updates.", "true"),
    "capture_airflow_assets": _shared("boolean", "Take lineage from Airflow Assets.", "true"),
    "capture_cursors": _option(
        "boolean",
        "Take lineage from the cursors of a hook's ``get_conn()`` and from DuckDB, by wrapping their methods.",
        "False",
    ),
    "ask_database": _option(
        "boolean",
        "Ask a task's database for its search path, and for the columns of tables that the catalog does not have.",
        "True",
    ),
    "capture_sql": _option(
        "string",
        "How a task's SQL is recorded: ``redacted`` has no literal's value and no comment, ``full`` masks only what "
        "looks like a credential, and ``none`` records no SQL.",
        "redacted",
    ),
    "capture_errors": _option(
        "string",
        "What is recorded of a task's error: its ``class``, or also the first line of its ``message``.",
        "class",
    ),
    "edge_expiry_days": _option(
        "float", "A task that has not changed loses an edge when its runs have not seen it for this long.", "45"
    ),
    "materialize_iolets": _shared("boolean", "Create the datasets that lineage names in the catalog.", "true"),
    "enable_datajob_lineage": _shared("boolean", "Record the edges of tasks.", "true"),
    "enable_extractors": _shared("boolean", "Take lineage from SQL, dbt, checks and what hooks report.", "true"),
    "datajob_url_link": _shared("string", "The Airflow page a task links to: ``tasks`` or ``grid``.", "``tasks``"),
    "openlineage_facets": _option(
        "boolean",
        "Also ask operators for their OpenLineage facets, for at most ``timeout_seconds``. They may run queries.",
        "False",
    ),
    "timeout_seconds": _option(
        "float", "The longest that a task waits for the catalog, its start and its end together.", "3"
    ),
    "catalog_url": _option(
        "string",
        'The address of the catalog\'s web pages, for the "Open in catalog" link. If unset, it is derived from the '
        "first REST connection.",
        example="https://datahub.example.com",
    ),
    "outbox_url": _option(
        "string",
        "Where lineage waits while the catalog is unreachable: a folder, or an object storage URL with an optional "
        "connection id. If unset: ``metahub/outbox`` under ``AIRFLOW_HOME``.",
        example="s3://aws_default@bucket/metahub-outbox",
    ),
    "outbox_max_entries": _option("integer", "The outbox drops new entries once it holds this many.", "10000"),
    "outbox_max_bytes": _option("integer", "The outbox drops new entries once it is this large.", "268435456"),
    "outbox_drain_seconds": _option("float", "How often the scheduler tries to deliver the outbox.", "15"),
    "callback_allowlist": _option(
        "string",
        "The ``module:function`` paths, separated by commas, that a Kafka connection may name as ``oauth_cb``.",
        "",
        "my_company.kafka:token",
    ),
}
OFFICIAL_OPTIONS = [name for name, option in OPTIONS.items() if _INHERITS in str(option["description"])]
