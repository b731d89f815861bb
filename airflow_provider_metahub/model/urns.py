"""Builds, parses and checks DataHub's URNs."""

import json
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple, Self

from airflow_provider_metahub.errors import InvalidRecordError
from airflow_provider_metahub.model.generated.index import ENVIRONMENTS, KEY_FIELDS

MAX_ENCODED_URN_LENGTH = 512

_URN = re.compile(r"urn:li:(\w+):(.+)", re.ASCII | re.DOTALL)
_DELIMITER = re.compile(r"[(),]")
# What Java's form encoding, by which the server measures a URN, leaves at one character.
_UNESCAPED = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-*_ "


class Urn(NamedTuple):
    """A URN split at its top-level commas. The parts stay escaped, since the escaping cannot be undone."""

    entity_type: str
    parts: tuple[str, ...]

    @classmethod
    def parse(cls, text: str) -> Self:
        found = _URN.fullmatch(text) if isinstance(text, str) else None
        if not found:
            raise _invalid(text, "it must look like urn:li:<type>:<id>")
        entity_type, key = found.groups()
        return cls(entity_type, _split(text, key) if key.startswith("(") else (key,))

    def __str__(self) -> str:
        key = self.parts[0] if len(self.parts) == 1 else f"({','.join(self.parts)})"
        return f"urn:li:{self.entity_type}:{key}"


@lru_cache(maxsize=1024)
def validate_urn(text: str) -> Urn:
    """Parse a URN, refusing what the server would silently drop from a batch."""
    urn = Urn.parse(text)
    if text != text.strip():
        raise _invalid(text, "it ends with white space")
    if "␟" in text:
        raise _invalid(text, "it holds the reserved character U+241F")
    if urn.entity_type != "schemaField" and (length := _encoded_length(text)) > MAX_ENCODED_URN_LENGTH:
        raise _invalid(
            text, f"it takes {length} characters once URL-encoded, and the limit is {MAX_ENCODED_URN_LENGTH}"
        )
    if fields := KEY_FIELDS.get(urn.entity_type):
        check_parts(text, urn, fields)
    return urn


def check_parts(text: str, urn: Urn, fields: Mapping[str, str]) -> None:
    if len(urn.parts) != len(fields):
        raise _invalid(text, f"a {urn.entity_type} is named by ({', '.join(fields)})")
    for part, (name, kind) in zip(urn.parts, fields.items(), strict=True):
        if kind == "env" and part not in ENVIRONMENTS:
            raise _invalid(text, f"its {name} must be one of {', '.join(ENVIRONMENTS)}")
        if kind == "urn" and not part.startswith("urn:li:"):
            raise _invalid(text, f"its {name} must be a URN")


@lru_cache(maxsize=1024)
def is_doubtful(text: str) -> bool:
    """Whether only some servers take this valid URN. DataHub 1.3 does not know the environment CERT."""
    return has_raw_delimiter(text) or text.endswith(",CERT)")


def has_raw_delimiter(text: str) -> bool:
    """Whether a name holds a comma or a bracket, which a server with strict validation refuses."""
    return any(_DELIMITER.search(part) for part in validate_urn(text).parts if not part.startswith("urn:li:"))


def _split(text: str, key: str) -> tuple[str, ...]:
    parts, start, depth = [], 1, 0
    for delimiter in _DELIMITER.finditer(key):
        mark = delimiter[0]
        depth += (mark == "(") - (mark == ")")
        if depth == 0 or (depth == 1 and mark == ","):
            parts.append(key[start : delimiter.start()])
            start = delimiter.end()
        if depth == 0:
            break
    if depth or start != len(key):
        raise _invalid(text, "its parentheses do not balance")
    if not all(parts):
        raise _invalid(text, "one of its parts is empty")
    return tuple(parts)


def _encoded_length(text: str) -> int:
    try:
        encoded = text.encode()
    except UnicodeEncodeError:
        raise _invalid(text, "it is not valid Unicode") from None
    return len(encoded) + 2 * len(encoded.translate(None, _UNESCAPED))


def _invalid(text: object, reason: str) -> InvalidRecordError:
    return InvalidRecordError(f"{text!r:.600} is not a valid URN: {reason}")


def key_of(urn: str) -> dict[str, str]:
    """The value of the entity's key aspect: the parts of its URN, by name."""
    entity_type, parts = Urn.parse(urn)
    return dict(zip(KEY_FIELDS[entity_type], parts, strict=False))


def known_environment(text: str) -> str:
    """An option's value, in any case, as URNs have it."""
    if text.upper() not in ENVIRONMENTS:
        raise ValueError(f"must be one of {', '.join(ENVIRONMENTS)}")
    return text.upper()


def escape(part: str) -> str:
    """Escape the four characters that DataHub reserves inside a part, and no others."""
    return part.replace(",", "%2C").replace("(", "%28").replace(")", "%29").replace("␟", "%E2%90%9F")


def make_guid(key: Mapping[str, object]) -> str:
    """DataHub's id for an entity that is named by several values. Keys whose value is None do not count."""
    from hashlib import md5

    present = {name: value for name, value in key.items() if value is not None}
    return md5(json.dumps(present, sort_keys=True, separators=(",", ":")).encode(), usedforsecurity=False).hexdigest()


def _simple(entity_type: str, name: str) -> str:
    prefix = f"urn:li:{entity_type}:"
    return name if name.startswith(prefix) else prefix + escape(name)


def _within(platform_instance: str | None, name: str) -> str:
    return escape(f"{platform_instance}.{name}" if platform_instance else name)


def make_data_platform_urn(platform: str) -> str:
    """A kind of system, such as `postgres`."""
    return _simple("dataPlatform", platform)


def make_dataplatform_instance_urn(platform: str, instance: str) -> str:
    """One installation of a platform, for companies that have several."""
    if instance.startswith("urn:li:dataPlatformInstance:"):
        return instance
    return f"urn:li:dataPlatformInstance:({make_data_platform_urn(platform)},{escape(instance)})"


def make_dataset_urn(platform: str, name: str, env: str = "PROD", platform_instance: str | None = None) -> str:
    """A table, view, file or topic. `name` is its full name, such as `shop.public.orders`."""
    return f"urn:li:dataset:({make_data_platform_urn(platform)},{_within(platform_instance, name)},{env.upper()})"


def make_dataset_urn_with_platform_instance(
    platform: str, name: str, platform_instance: str | None, env: str = "PROD"
) -> str:
    """`make_dataset_urn` with the official SDK's order of arguments."""
    return make_dataset_urn(platform, name, env, platform_instance)


def make_schema_field_urn(parent_urn: str, field_path: str) -> str:
    """A column of the dataset with this URN."""
    return f"urn:li:schemaField:({parent_urn},{escape(field_path)})"


def make_data_flow_urn(
    orchestrator: str, flow_id: str, cluster: str = "prod", platform_instance: str | None = None
) -> str:
    """A pipeline. For a DAG, `orchestrator` is `airflow` and `flow_id` is its id."""
    return f"urn:li:dataFlow:({escape(orchestrator)},{_within(platform_instance, flow_id)},{escape(cluster)})"


def make_data_job_urn_with_flow(flow_urn: str, job_id: str) -> str:
    """A task of the pipeline with this URN."""
    return f"urn:li:dataJob:({flow_urn},{escape(job_id)})"


def make_data_job_urn(
    orchestrator: str, flow_id: str, job_id: str, cluster: str = "prod", platform_instance: str | None = None
) -> str:
    """A task. In Airflow, `flow_id` is the DAG's id and `job_id` the task's."""
    return make_data_job_urn_with_flow(make_data_flow_urn(orchestrator, flow_id, cluster, platform_instance), job_id)


def make_process_instance_urn(orchestrator: str, cluster: str | None, id: str) -> str:
    """One run of a pipeline or of a task."""
    return f"urn:li:dataProcessInstance:{make_guid({'orchestrator': orchestrator, 'cluster': cluster, 'id': id})}"


def make_container_urn(**key: str | None) -> str:
    """From `platform`, `instance`, `database` and `schema`. The environment is no part of a container's id."""
    return f"urn:li:container:{make_guid({**key, 'env': None})}"


def make_tag_urn(tag: str) -> str:
    """A tag's URN is returned as it is."""
    return _simple("tag", tag)


def make_term_urn(term: str) -> str:
    """The official SDK leaves a term's or a domain's name unescaped, and so makes URNs that servers refuse."""
    return _simple("glossaryTerm", term)


def make_domain_urn(domain: str) -> str:
    """An area of the business, by its id. A domain's URN is returned as it is."""
    return _simple("domain", domain)


def make_user_urn(username: str) -> str:
    """The URN of a user or of a group is returned as it is."""
    return username if username.startswith("urn:li:corpGroup:") else _simple("corpuser", username)


def make_group_urn(groupname: str) -> str:
    """The URN of a user or of a group is returned as it is."""
    return groupname if groupname.startswith("urn:li:corpuser:") else _simple("corpGroup", groupname)
