"""The connection forms, as one table from which both Airflow lines are served."""

from typing import Any, Literal, NamedTuple


class FormField(NamedTuple):
    """One key of a connection's extra. Airflow masks by key name, so a secret's name must hold `password`."""

    name: str
    label: str
    help: str
    kind: Literal["string", "password", "number", "boolean"] = "string"
    choices: tuple[str, ...] = ()

    def declaration(self) -> dict[str, Any]:
        schema: dict[str, Any] = {"type": ["string" if self.kind == "password" else self.kind, "null"]}
        if self.kind == "password":
            schema["format"] = "password"
        if self.choices:
            schema["enum"] = list(self.choices)
        return {"label": self.label, "description": self.help, "schema": schema}


class Form(NamedTuple):
    """A connection type. `hidden`, `labels` and `placeholders` apply to Airflow's standard fields."""

    conn_type: str
    title: str
    hook_class: str
    hidden: tuple[str, ...]
    labels: dict[str, str]
    placeholders: dict[str, str]
    fields: tuple[FormField, ...]

    def declaration(self) -> dict[str, Any]:
        return {
            "connection-type": self.conn_type,
            "hook-class-name": self.hook_class,
            "hook-name": self.title,
            "conn-fields": {field.name: field.declaration() for field in self.fields},
            "ui-field-behaviour": {
                "hidden-fields": list(self.hidden),
                "relabeling": dict(self.labels),
                "placeholders": dict(self.placeholders),
            },
        }


_TLS_FIELDS = (
    FormField("ca_certificate_path", "CA certificate", "Path of a PEM file, to trust a private authority."),
    FormField("client_certificate_path", "Client certificate", "Path of a PEM file, for mutual TLS."),
    FormField("client_key_path", "Client key", "Path of the client certificate's key."),
)

# Airflow 3.3's Test button refuses a connection without a port before it asks the hook, so only the form can warn.
_PORT = "Port (Test needs it)"

REST_FORM = Form(
    conn_type="metahub_rest",
    title="Metahub REST (DataHub)",
    hook_class="airflow_provider_metahub.hooks.MetahubHook",
    hidden=("schema", "login"),
    labels={"host": "Server", "port": _PORT, "password": "Access token"},
    placeholders={"host": "http://datahub-gms", "port": "8080, or 443 for HTTPS"},
    fields=(
        FormField("timeout_sec", "Timeout (seconds)", "How long one request may take.", "number"),
        FormField("retry_deadline_sec", "Retry deadline (seconds)", "How long an outage is retried.", "number"),
        FormField("endpoint", "Write API", "RESTLI if empty; every server has it.", choices=("RESTLI", "OPENAPI")),
        FormField("proxy", "Proxy", "URL of an HTTP proxy."),
        *_TLS_FIELDS,
        FormField("disable_ssl_verification", "Skip TLS verification", "Accept any certificate. Unsafe.", "boolean"),
    ),
)

KAFKA_FORM = Form(
    conn_type="metahub_kafka",
    title="Metahub Kafka (DataHub)",
    hook_class="airflow_provider_metahub.hooks.kafka.MetahubKafkaHook",
    hidden=("schema",),
    labels={"host": "Brokers", "port": _PORT, "login": "SASL user", "password": "SASL password"},
    placeholders={"host": "broker-1,broker-2", "port": "9092"},
    fields=(
        FormField("schema_registry_url", "Schema registry", "DataHub's own is http://GMS:8080/schema-registry/api."),
        FormField("schema_registry_user", "Registry user", "For a registry with basic authentication."),
        FormField("schema_registry_password", "Registry password", "The registry user's password.", "password"),
        FormField(
            "security_protocol",
            "Security protocol",
            "If empty, SASL_SSL with a login, SSL with a certificate, else PLAINTEXT.",
            choices=("PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"),
        ),
        FormField(
            "sasl_mechanism",
            "SASL mechanism",
            "If empty, OAUTHBEARER with a callback and PLAIN with a user.",
            choices=("PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER"),
        ),
        FormField("oauth_cb", "OAuth callback", "module:function, listed in [metahub] callback_allowlist."),
        *_TLS_FIELDS,
        FormField("proposal_topic", "Proposal topic", "MetadataChangeProposal_v1 if empty."),
        FormField("client_timeout_seconds", "Timeout (seconds)", "How long one request may take.", "number"),
    ),
)
