"""Changes that leave the rest of an aspect as it is, and deletes."""

import time
from typing import Any, ClassVar, Self

from airflow_provider_metahub.errors import InvalidRecordError
from airflow_provider_metahub.model.catalogue import KEY_ASPECTS
from airflow_provider_metahub.model.operations import COLUMNS, JOB_KEYS, JOB_LISTS, LABEL_KEYS, OWNER_KEYS, Operations
from airflow_provider_metahub.model.proposal import Proposal, to_json
from airflow_provider_metahub.model.urns import Urn, make_tag_urn, make_term_urn, make_user_urn, validate_urn

_PROPERTIES_ASPECTS = {
    "chart": "chartInfo",
    "dashboard": "dashboardInfo",
    "dataFlow": "dataFlowInfo",
    "dataJob": "dataJobInfo",
    "dataProduct": "dataProductProperties",
    "dataset": "datasetProperties",
}


class Patch:
    """Collects changes in order. Emit the builder itself, or its `build()`."""

    aspect_name: str
    # With keys the patch takes the generic form; without, it relies on the server's template for the aspect.
    _keys: ClassVar[dict[str, list[str]]] = {}

    def __init__(self, urn: str) -> None:
        self.urn = urn
        self._operations = Operations()
        self._changes = 0

    def __len__(self) -> int:
        return self._changes

    def build(self) -> Proposal:
        if self._keys:
            return _generic(self.urn, self.aspect_name, self._operations, self._keys)
        return Proposal.from_json(self.urn, self.aspect_name, self._operations.items, "PATCH")

    def to_obj(self) -> dict[str, Any]:
        """The patch as a metadata file has it."""
        return self.build().to_obj()

    def _proposals(self) -> list[Proposal]:
        return [self.build()]

    def _add(self, value: object, *path: str) -> Self:
        self._operations.add(*path, value=value)
        return self._changed()

    def _set(self, fields: dict[str, str], *path: str) -> Self:
        self._operations.set_fields(*path, fields=fields)
        return self._changed()

    def _remove(self, *path: str) -> Self:
        self._operations.remove(*path)
        return self._changed()

    def _changed(self) -> Self:
        self._changes += 1
        return self


class TagsPatch(Patch):
    """Takes tags by name or by URN. Adding one again keeps its note; removing one removes it whoever added it."""

    aspect_name = "globalTags"
    _keys = LABEL_KEYS[aspect_name]

    def add(self, tag: str) -> Self:
        return self._set({"tag": make_tag_urn(tag)}, "tags", make_tag_urn(tag), "", "")

    def remove(self, tag: str) -> Self:
        return self._remove("tags", make_tag_urn(tag))


class TermsPatch(Patch):
    """Takes glossary terms by name or by URN, as `TagsPatch` does tags."""

    aspect_name = "glossaryTerms"
    _keys = LABEL_KEYS[aspect_name]

    def __init__(self, urn: str) -> None:
        super().__init__(urn)
        # It is required, and on DataHub 1.3 a generic patch starts from nothing.
        self._operations.add("auditStamp", value=_stamp())

    def add(self, term: str) -> Self:
        return self._set({"urn": make_term_urn(term)}, "terms", make_term_urn(term), "", "")

    def remove(self, term: str) -> Self:
        return self._remove("terms", make_term_urn(term))


class OwnersPatch(Patch):
    """Takes a user name, or the URN of a user or a group."""

    aspect_name = "ownership"
    _keys = OWNER_KEYS

    def add(self, owner: str, type: str = "TECHNICAL_OWNER", type_urn: str | None = None) -> Self:
        fields = {"owner": make_user_urn(owner), "type": type} | ({"typeUrn": type_urn} if type_urn else {})
        # The server would find a wrong type only when it applies the patch.
        Proposal.from_json(self.urn, self.aspect_name, {"owners": [fields]})
        return self._set(fields, "owners", fields["owner"], type, type_urn or "", "")

    def remove(self, owner: str, type: str | None = None) -> Self:
        """Without a type, remove the owner in every role."""
        return self._remove("owners", make_user_urn(owner), *([type] if type else []))


class PropertiesPatch(Patch):
    """The name, description and custom properties of a dataset, job, flow, chart, dashboard or data product."""

    def __init__(self, urn: str) -> None:
        super().__init__(urn)
        entity_type = validate_urn(urn).entity_type
        if entity_type not in _PROPERTIES_ASPECTS:
            raise InvalidRecordError(f"properties can be patched on {', '.join(_PROPERTIES_ASPECTS)}, not on {urn}")
        self.aspect_name = _PROPERTIES_ASPECTS[entity_type]

    def build(self) -> Proposal:
        patch = super().build()
        if self.aspect_name not in ("dataFlowInfo", "dataJobInfo"):
            return patch.replace(always_applies=True)
        # The server's templates for these two lack their required fields.
        kind = {"type": {"string": "COMMAND"}} if self.aspect_name == "dataJobInfo" else {}
        return patch.replace(first_value=to_json({"name": Urn.parse(self.urn).parts[1], **kind}))

    def set_name(self, name: str) -> Self:
        return self._add(name, "title" if self.aspect_name in ("chartInfo", "dashboardInfo") else "name")

    def set_description(self, description: str) -> Self:
        return self._add(description, "description")

    def add(self, key: str, value: str) -> Self:
        return self._add(value, "customProperties", key)

    def remove(self, key: str) -> Self:
        return self._remove("customProperties", key)


class _LineagePatch(Patch):
    """Both lineage aspects hold column edges, between schemaField URNs, in the same way."""

    def add_column(self, upstream: str, downstream: str, operation: str = "NONE", query: str = "NONE") -> Self:
        return self._add({"confidenceScore": 1.0}, COLUMNS, operation, _urn(downstream), query, _urn(upstream))

    def remove_column(self, upstream: str, downstream: str, operation: str = "NONE", query: str = "NONE") -> Self:
        return self._remove(COLUMNS, operation, downstream, query, upstream)


class UpstreamLineagePatch(_LineagePatch):
    """What a dataset is made from."""

    aspect_name = "upstreamLineage"

    def add(self, dataset: str, type: str = "TRANSFORMED") -> Self:
        return self._add({"dataset": _urn(dataset), "type": type, "auditStamp": _stamp()}, "upstreams", dataset)

    def remove(self, dataset: str) -> Self:
        return self._remove("upstreams", dataset)


class JobLineagePatch(_LineagePatch):
    """What a job reads, writes and follows. `properties` are stored on the edge."""

    aspect_name = "dataJobInputOutput"

    def __init__(self, urn: str) -> None:
        super().__init__(urn)
        self._lists = Operations()

    def add_input(self, urn: str, properties: dict[str, str] | None = None) -> Self:
        """Add a dataset that the job reads, or a job that it follows."""
        return self._add_edge(_input_edges(urn), urn, properties)

    def remove_input(self, urn: str) -> Self:
        return self._remove_edge(_input_edges(urn), urn)

    def add_output(self, dataset: str, properties: dict[str, str] | None = None) -> Self:
        return self._add_edge("outputDatasetEdges", dataset, properties)

    def remove_output(self, dataset: str) -> Self:
        return self._remove_edge("outputDatasetEdges", dataset)

    def _proposals(self) -> list[Proposal]:
        """Only a plain patch reaches columns, and only a generic one the job's lists, which `build` so leaves out."""
        lists = [_generic(self.urn, self.aspect_name, self._lists, JOB_KEYS)] if self._lists.items else []
        return [self.build(), *lists]

    def _add_edge(self, field: str, urn: str, properties: dict[str, str] | None) -> Self:
        edge = {"destinationUrn": _urn(urn), **({"properties": properties} if properties else {})}
        self._lists.add(JOB_LISTS[field], urn, value=urn)
        return self._add(edge, field, urn)

    def _remove_edge(self, field: str, urn: str) -> Self:
        self._lists.remove(JOB_LISTS[field], urn)
        return self._remove(field, urn)


def soft_delete(urn: str) -> Proposal:
    """Hide an entity, keeping its metadata."""
    return Proposal.from_json(urn, "status", {"removed": True})


def hard_delete(urn: str, aspect: str | None = None) -> Proposal:
    """Erase an entity, or one of its aspects. Only REST can carry this."""
    entity_type = validate_urn(urn).entity_type
    if aspect is None and entity_type not in KEY_ASPECTS:
        raise InvalidRecordError(f"cannot delete {urn}: the entity type {entity_type} is not known")
    return Proposal.from_json(urn, aspect or KEY_ASPECTS[entity_type], None, "DELETE")


def _urn(text: str) -> str:
    """A queued patch is applied later, so the server's refusal of a plain name would go unseen."""
    Urn.parse(text)
    return text


def _generic(urn: str, aspect_name: str, operations: Operations, keys: dict[str, list[str]]) -> Proposal:
    return Proposal.from_json(urn, aspect_name, operations.generic(keys), "PATCH").replace(always_applies=True)


def _stamp() -> dict[str, Any]:
    return {"time": int(time.time() * 1000), "actor": "urn:li:corpuser:unknown"}


def _input_edges(urn: str) -> str:
    return "inputDatajobEdges" if urn.startswith("urn:li:dataJob:") else "inputDatasetEdges"
