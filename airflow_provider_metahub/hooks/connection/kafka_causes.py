"""Why the brokers did not serve, and which field of the form cures it. librdkafka tells causes only in words."""

import re

from airflow_provider_metahub.config.spelling import did_you_mean
from airflow_provider_metahub.errors import AuthenticationError, ConfigError, MetahubError
from airflow_provider_metahub.hooks.connection.form_mistakes import Cause, explain_files, label
from airflow_provider_metahub.provider_info.forms import KAFKA_FORM
from airflow_provider_metahub.transport.kafka import KafkaEmitterConfig
from airflow_provider_metahub.transport.kafka.errors import NoTopicError
from airflow_provider_metahub.transport.kafka.probes import AdvertisedAddressError

_NAMES = (*KAFKA_FORM.labels, *(field.name for field in KAFKA_FORM.fields))
_LABELS = {name: label(KAFKA_FORM, name) for name in _NAMES} | {"port": '"Port"'}
_FILES = {
    "ssl.ca.location": "ca_certificate_path",
    "ssl.certificate.location": "client_certificate_path",
    "ssl.key.location": "client_key_path",
}
_NO_ANSWER = Cause(
    "{kafka} did not answer as a broker does to {protocol}.",
    "Check that {security_protocol} is the one of this port, then {host} and {port}, and any firewall.",
)
# The first whose pattern is in librdkafka's words.
_CAUSES = {
    "^oauth_cb": Cause("The function in {oauth_cb} gave no token.", "Airflow's log says why; correct the function."),
    "sasl.username and sasl.password must": Cause(
        "{sasl_mechanism} needs a login.", "Fill {login} and {password}, or leave {sasl_mechanism} empty."
    ),
    "mechanism GSSAPI|kinit|keytab": Cause(
        "{security_protocol} is {protocol}, which without a login means Kerberos, and that is not set up.",
        "Fill {login} and {password}, or choose a protocol without SASL.",
    ),
    "Unsupported SASL mechanism|No provider for SASL": Cause(
        "{kafka} cannot be used with this {sasl_mechanism}.",
        "Choose the one that the brokers offer: PLAIN, SCRAM-SHA-256, SCRAM-SHA-512 or OAUTHBEARER.",
    ),
    'Invalid value .* "security.protocol"': Cause(
        "{security_protocol} is not one that Kafka has.", "Choose PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL."
    ),
    "not valid in current SASL state": Cause(
        "{kafka} takes no login on this port.",
        "Empty {login} and {password} and choose a {security_protocol} without SASL, or correct {port}.",
    ),
    "does not let this user": Cause(
        "{kafka} does not let this user see the topic {topic}.",
        "Have the user granted Describe and Write on it, or correct {login}.",
    ),
    "refused the login": Cause(
        "{kafka} refused the login.", "Correct {login} and {password}, or {sasl_mechanism} or {oauth_cb}."
    ),
    "certificate verify failed": Cause(
        "The TLS certificate of {kafka} is not trusted, or is for another name.",
        "Enter the path of its authority's PEM file in {ca_certificate_path}, and its own name in {host}.",
    ),
    "SSL alert number": Cause(
        "{kafka} broke off the secure connection.",
        "If it asks for a client certificate, check {client_certificate_path} and {client_key_path}.",
    ),
    # Against a plain port, librdkafka's attempts end in either wording, by chance.
    "SSL handshake failed|Disconnected.* in state SSL_HANDSHAKE": Cause(
        "{kafka} does not speak TLS on this port.",
        "Choose PLAINTEXT or SASL_PLAINTEXT as {security_protocol}, or correct {port}.",
    ),
    "Failed to resolve": Cause(
        "This machine cannot find the host of {kafka}.",
        "Correct {host}. A container's name is known only inside its own network.",
    ),
    "Connect to .* failed": Cause(
        "Nothing accepts connections for {kafka}.", "Start it, or correct {host} and {port}."
    ),
}


def explain_brokers(error: MetahubError, config: KafkaEmitterConfig) -> Cause:
    kafka, topic, words = f"Kafka at {config.connection.bootstrap}", config.proposal_topic, str(error)
    if isinstance(error, NoTopicError):
        remedy = f"Enter the topic that DataHub reads proposals from in {_LABELS['proposal_topic']}."
        return Cause(f"{kafka} has no topic {topic}{did_you_mean(topic, error.others)}.", remedy)
    if isinstance(error, AdvertisedAddressError):
        text = f"{kafka} answers, but sends writers on to {error.address}, which this machine cannot reach."
        return Cause(text, 'Use the "Port" of a listener meant for this network, or correct its advertised.listeners.')
    settings = config.connection.producer_config
    if isinstance(error, ConfigError) and (files := _files_named(words)):
        return explain_files({_LABELS[field]: settings.get(setting) for setting, field in files.items()})
    found = next((cause for pattern, cause in _CAUSES.items() if re.search(pattern, words)), None)
    if not found and isinstance(error, ConfigError):
        setting = re.search(r'property:? "([\w.]+)"', words)
        text = f"The Kafka client refuses {f'the setting {setting[1]!r}' if setting else 'its settings'}."
        return Cause(text, "Check the names and values of 'connection.producer_config' in Extra.")
    found = found or (_CAUSES["refused the login"] if isinstance(error, AuthenticationError) else _NO_ANSWER)
    protocol = str(settings.get("security.protocol", "PLAINTEXT")).upper()
    return Cause(*(part.format(kafka=kafka, topic=topic, protocol=protocol, **_LABELS) for part in found))


def _files_named(words: str) -> dict[str, str]:
    if "Private key check failed" in words:
        words = "ssl.certificate.location ssl.key.location"
    return {setting: field for setting, field in _FILES.items() if setting in words}
