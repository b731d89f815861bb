"""The bases of the generated aspect types, and how JSON is read into them."""

from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self, TypeAlias, TypeVar

import msgspec
from msgspec import inspect
from msgspec.structs import astuple

from airflow_provider_metahub._decoders import convert
from airflow_provider_metahub.errors import InvalidRecordError

Int = Annotated[int, msgspec.Meta(ge=-(2**31), le=2**31 - 1)]
Long = Annotated[int, msgspec.Meta(ge=-(2**63), le=2**63 - 1)]
UrnText = Annotated[str, msgspec.Meta(pattern="^urn:")]

Place = tuple[str | int, ...]

R = TypeVar("R", bound="Record")
_U = TypeVar("_U")
if TYPE_CHECKING:
    # A union field takes a bare member and holds it wrapped.
    OneOf: TypeAlias = _U | Any
else:
    OneOf = Annotated[_U, "union"]

_AVRO_WRAPPERS = {"string", "boolean", "int", "long", "float", "double", "bytes", "array"}
_MEMBERS_FOR: dict[type, tuple[str, ...]] = {
    str: ("as_string", "as_enum"),
    bool: ("as_boolean",),
    int: ("as_int", "as_double"),
    float: ("as_double",),
}


class Record(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    """A DataHub record.

    `omit_defaults` drops only None: every other default comes from a factory, and so is always written.
    """

    def to_obj(self) -> dict[str, Any]:
        """The record as DataHub's JSON has it."""
        built: dict[str, Any] = msgspec.to_builtins(self, enc_hook=encode_foreign)
        return built

    @classmethod
    def from_obj(cls, obj: Mapping[str, Any]) -> Self:
        """Read DataHub's JSON, leaving out the fields that this release does not know."""
        return convert_record(obj, cls)[0]


class Aspect(Record):
    """A record that DataHub stores under an entity."""

    ASPECT_NAME: ClassVar[str]


class Union(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    """One of several types, which JSON writes as an object with one key."""

    @property
    def value(self) -> Any:
        """The member that is set."""
        return next(member for member in astuple(self) if member is not None)

    @classmethod
    def of(cls, member: Any) -> Any:
        """Wrap a bare member. One that does not belong is left for validation to name."""
        if type(member) is cls:
            members = astuple(member)
            if members.count(None) != len(members) - 1:
                raise ValueError("a union must have exactly one key")
            return member
        kind = str if isinstance(member, str) else type(member)
        for name in _MEMBERS_FOR.get(kind, (f"as_{kind.__name__}",)):
            if name in cls.__struct_fields__:
                return cls(**{name: member})
        return member


def as_latin1(value: Any) -> Any:
    """DataHub's JSON carries bytes as one character each."""
    return value.decode("latin-1") if isinstance(value, bytes) else value


def encode_foreign(value: Any) -> Any:
    """What msgspec does not know by itself: objects of the official SDK, and subclasses of str."""
    if hasattr(value, "to_obj"):
        return value.to_obj()
    if isinstance(value, str):
        return str(value)
    raise TypeError(f"{type(value).__name__} is not a JSON type")


def wire_name(full_name: str) -> str:
    """Avro schemas and snapshots put records in another package than the server's JSON does."""
    return full_name.replace("com.linkedin.pegasus2avro.", "com.linkedin.", 1)


def convert_record(obj: Mapping[str, Any], cls: type[R]) -> tuple[R, dict[Place, Any]]:
    """The typed record, and the fields that it has no place for."""
    unknown: dict[Place, Any] = {}
    try:
        return convert(obj, cls), unknown
    except (msgspec.ValidationError, RecursionError):
        pass
    try:
        return convert(_tidy(obj, _describe(cls), (), unknown), cls), unknown
    except msgspec.ValidationError as error:
        raise InvalidRecordError(str(error).replace("`str` matching regex '^urn:'", "a URN")) from None
    except RecursionError:
        raise InvalidRecordError("the value is nested too deeply") from None


@cache
def _describe(cls: type[Record]) -> inspect.Type:
    return inspect.type_info(cls)


def _tidy(value: Any, kind: inspect.Type, place: Place, unknown: dict[Place, Any]) -> Any:
    if isinstance(kind, inspect.UnionType):
        kind = next(member for member in kind.types if not isinstance(member, inspect.NoneType))
        value = _unwrap_optional(value, kind)
    if isinstance(kind, inspect.StructType) and issubclass(kind.cls, Union):
        return _tidy_union(value, kind, place, unknown)
    if isinstance(kind, inspect.StructType) and isinstance(value, Mapping):
        return _tidy_record(value, kind, place, unknown)
    if isinstance(kind, inspect.ListType) and isinstance(value, list):
        return [_tidy(item, kind.item_type, (*place, index), unknown) for index, item in enumerate(value)]
    if isinstance(kind, inspect.DictType) and isinstance(value, Mapping):
        return {key: _tidy(item, kind.value_type, (*place, key), unknown) for key, item in value.items()}
    return value


def _tidy_record(value: Mapping[str, Any], kind: inspect.StructType, place: Place, unknown: dict[Place, Any]) -> Any:
    fields = {field.encode_name: field.type for field in kind.fields}
    known = {}
    for key, item in value.items():
        if item is None or key == "fieldDiscriminator":
            continue
        if key in fields:
            known[key] = _tidy(item, fields[key], (*place, key), unknown)
        else:
            unknown[*place, key] = item
    return known


def _tidy_union(value: Any, kind: inspect.StructType, place: Place, unknown: dict[Place, Any]) -> Any:
    if not isinstance(value, Mapping):
        return msgspec.to_builtins(kind.cls.of(value))  # type: ignore[attr-defined]
    members = {field.encode_name: field.type for field in kind.fields}
    named = {wire_name(key): item for key, item in value.items()}
    return {
        key: _tidy(item, members[key], (*place, key), unknown) if key in members else item
        for key, item in named.items()
    }


def _unwrap_optional(value: Any, kind: inspect.Type) -> Any:
    """Avro's JSON wraps an optional value in an object that names its type."""
    if not isinstance(value, Mapping) or len(value) != 1:
        return value
    ((key, inner),) = value.items()
    if isinstance(kind, inspect.StructType):
        wrapped = key.startswith("com.linkedin.") and key.endswith(f".{kind.cls.__name__}")
    elif isinstance(kind, inspect.DictType):
        wrapped = key == "map" and isinstance(inner, Mapping)
    else:
        wrapped = key in _AVRO_WRAPPERS or key.startswith("com.linkedin.")
    return inner if wrapped else value
