"""What is wrong with the fields of a connection, under the names that its form gives them."""

import os
import re
from typing import Any, NamedTuple

from airflow_provider_metahub.config.spelling import did_you_mean
from airflow_provider_metahub.errors import ConfigError
from airflow_provider_metahub.hooks.connection.fields import extra_of, is_kafka
from airflow_provider_metahub.provider_info.forms import KAFKA_FORM, REST_FORM, Form

_UNKNOWN = re.compile(r"'([^']*)' is not a known option(.*)")
_KEY = re.compile(r"'([\w.]+)'(: (?=must|Input should))?")
# Options whose fault is best told as that of a standard field.
_REWORDED = {
    "'server': must be a URL": '"Server" must be a name or a URL such as http://datahub-gms, with no spaces or query',
    "'server': must hold no credentials": '"Server" must hold no user or password; the token goes in "Access token"',
    "the header 'Authorization' holds": '"Access token" holds a line break, a curly quote or the like; paste it again',
    "'connection.bootstrap'": '"Brokers" must be names or host:port pairs, separated by commas',
}


class Cause(NamedTuple):
    text: str
    remedy: str


def label(form: Form, name: str) -> str:
    """In quotes, as messages show it."""
    labels = form.labels | {field.name: field.label for field in form.fields}
    return f'"{labels[name]}"'


def explain_fields(error: ConfigError, connection: Any) -> Cause:
    """The connection's id is left out, since Airflow's Test button makes one up."""
    message = str(error).removeprefix(f"connection {connection.conn_id!r}: ")
    try:
        form, other = (KAFKA_FORM, REST_FORM) if is_kafka(connection) else (REST_FORM, KAFKA_FORM)
        labels = _labels(form, extra_of(connection))
    except ConfigError:
        return _split(message)
    causes = [_explain(problem, form, other, labels) for problem in re.split(r"; (?=')", message)]
    return Cause(*(" ".join(dict.fromkeys(parts)) for parts in zip(*causes, strict=True)))


def explain_files(paths: dict[str, str | None]) -> Cause:
    """Why TLS cannot load one of these files, which are given by the names of their fields."""
    named = {field: path for field, path in paths.items() if path}
    for field, path in named.items():
        if "-----BEGIN" in path:
            return Cause(f"{field} holds a file's content.", "Save that as a file, and enter the file's path.")
        if not os.access(path, os.R_OK):
            state = "Airflow may not read" if os.path.exists(path) else "does not exist on this machine"
            remedy = "Correct the path, or put a readable file there on every machine that runs Airflow."
            return Cause(f"{field} names {path}, which {state}.", remedy)
    files = " or ".join(named or paths)
    return Cause(f"The file in {files} cannot be used.", "Name PEM files; a key must belong to its certificate.")


def _explain(problem: str, form: Form, other: Form, labels: dict[str, str]) -> Cause:
    if unknown := _UNKNOWN.fullmatch(problem):
        key = unknown[1]
        if key in {field.name for field in other.fields}:
            text = f"Extra still has {key!r}, the field {label(other, key)} of the type {other.title}."
            return Cause(text, "Remove what is left of the other type from the JSON in Extra.")
        hint = did_you_mean(key, (field.name for field in form.fields)) or unknown[2]
        return Cause(f"Extra has {key!r}, which is not a known option{hint}.", "Correct or remove it in Extra's JSON.")
    if reworded := next((text for start, text in _REWORDED.items() if problem.startswith(start)), None):
        return _split(reworded)
    named = _KEY.sub(lambda key: labels[key[1]] + " " * bool(key[2]) if key[1] in labels else key[0], problem)
    named = named.replace("Input should", "must").partition(", unable to")[0]
    return _split(f"In Extra, {named}" if named.startswith("'") else named)


def _labels(form: Form, extra: dict[str, Any]) -> dict[str, str]:
    """By the key under which an option's error is reported."""
    labels = {prefix + one.name: label(form, one.name) for one in form.fields for prefix in ("", "connection.")}
    return labels | ({"topic_routes": labels["proposal_topic"]} if "proposal_topic" in labels.keys() & extra else {})


def _split(problem: str) -> Cause:
    text, _, remedy = problem.partition("; ")
    return Cause(_sentence(text), _sentence(remedy or "correct it in the connection"))


def _sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:]}."
