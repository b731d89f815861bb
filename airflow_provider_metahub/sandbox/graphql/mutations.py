"""The fields of `Mutation`. Each writes a whole aspect, as DataHub's pages do."""

import uuid

import msgspec

from airflow_provider_metahub.sandbox.batch import ACTOR
from airflow_provider_metahub.sandbox.changes import Change
from airflow_provider_metahub.sandbox.graphql.entities import Context
from airflow_provider_metahub.sandbox.messages import HttpError
from airflow_provider_metahub.sandbox.store import Json, entity_type_of, now_ms

_SYSTEM_TYPE = "urn:li:ownershipType:__system__"
# A real server makes these at its first start.
_BUILT_IN = (ACTOR, *(_SYSTEM_TYPE + name for name in ("technical_owner", "business_owner", "data_steward", "none")))


class Mutation:
    def __init__(self, context: Context) -> None:
        self._writer, self._store, self._user = context.writer, context.store, context.user
        self._release = context.release

    def create_tag(self, given: Json) -> str:
        urn = f"urn:li:tag:{given.pop('id', uuid.uuid4())}"
        self._user.require("", "CREATE_TAGS", "MANAGE_TAGS")
        if self._store.exists(urn):
            raise HttpError(400, f"{urn} already exists")
        self._write(urn, "tagProperties", given)
        self._own(urn, self._user.urn, "TECHNICAL_OWNER")
        return urn

    def add_tag(self, given: Json) -> bool:
        tags = self._tags_of(given["resourceUrn"])
        self._find(given["tagUrn"], "tag")
        if all(each["tag"] != given["tagUrn"] for each in tags):
            tags.append({"tag": given["tagUrn"]})
        return self._write(given["resourceUrn"], "globalTags", {"tags": tags})

    def remove_tag(self, given: Json) -> bool:
        tags = [each for each in self._tags_of(given["resourceUrn"]) if each["tag"] != given["tagUrn"]]
        return self._write(given["resourceUrn"], "globalTags", {"tags": tags})

    def add_owner(self, given: Json) -> bool:
        """The owner must exist, but the resource need not."""
        self._user.require(entity_type_of(given["resourceUrn"]), "EDIT_ENTITY", "EDIT_ENTITY_OWNERS")
        self._find(given["ownerUrn"], "corpuser" if given["ownerEntityType"] == "CORP_USER" else "corpGroup")
        if type_urn := given.get("ownershipTypeUrn"):
            self._find(type_urn, "ownershipType")
        elif "type" not in given:
            raise HttpError(400, "Either type or ownershipTypeUrn is needed")
        elif self._release < (1, 6):
            raise HttpError(500, "Failed to add owner: this release needs ownershipTypeUrn")
        return self._own(given["resourceUrn"], given["ownerUrn"], given.get("type", "NONE"), type_urn)

    def report_operation(self, given: Json) -> bool:
        urn, time = given.pop("urn"), given.get("timestampMillis", now_ms())
        self._user.require(entity_type_of(urn), "EDIT_ENTITY", "EDIT_ENTITY_OPERATIONS")
        value = given | {"timestampMillis": time, "lastUpdatedTimestamp": time, "actor": self._user.urn}
        if "customProperties" in given:
            value["customProperties"] = {entry["key"]: entry.get("value") for entry in given["customProperties"]}
        if "partition" in given:
            value["partitionSpec"] = {"type": "PARTITION", "partition": value.pop("partition")}
        return self._write(urn, "operation", value)

    def _tags_of(self, urn: str) -> list[Json]:
        self._user.require(entity_type_of(urn), "EDIT_ENTITY", "EDIT_ENTITY_TAGS")
        self._find(urn, entity_type_of(urn))
        return list(self._store.value(urn, "globalTags").get("tags", ()))

    def _find(self, urn: str, entity_type: str) -> None:
        if entity_type_of(urn) != entity_type or not (urn in _BUILT_IN or self._store.exists(urn)):
            raise HttpError(400, f"The {entity_type} {urn} does not exist")

    def _own(self, urn: str, owner: str, kind: str, type_urn: str | None = None) -> bool:
        new = {"owner": owner, "type": kind, "typeUrn": type_urn or _SYSTEM_TYPE + kind.lower()}
        ownership = self._store.value(urn, "ownership")
        others = [each for each in ownership.get("owners", ()) if _role(each) != _role(new)]
        ownership["owners"] = [*others, new | {"source": {"type": "MANUAL"}}]
        return self._write(urn, "ownership", ownership | {"lastModified": {"time": now_ms(), "actor": self._user.urn}})

    def _write(self, urn: str, name: str, value: Json) -> bool:
        change = Change(urn, name, "UPSERT", msgspec.json.encode(value), metadata={"properties": {"appSource": "ui"}})
        self._writer.checker.check(change)
        self._writer.write([change], asynchronous=False)
        return True


def _role(owner: Json) -> tuple[str, str]:
    return owner["owner"], owner.get("typeUrn") or _SYSTEM_TYPE + owner["type"].lower()
