"""The functions and classes that a program may import, and the objects that the manual has it reach through them."""

import dataclasses
import inspect
import pkgutil
from enum import Enum
from importlib import import_module
from importlib.util import find_spec

from pydantic import BaseModel

import airflow_provider_metahub
from airflow_provider_metahub import errors
from airflow_provider_metahub.delivery import MetahubRestSink, PipelineContext
from airflow_provider_metahub.ingestion import Pipeline
from airflow_provider_metahub.model import aspects
from airflow_provider_metahub.sandbox import Sandbox
from airflow_provider_metahub.transport import MetahubClient
from tests.compatibility.surface.signatures import PACKAGE, is_ours, of_constructor, of_function, of_model
from tests.support.records import ORDERS

# Airflow's database and users' settings hold these paths, although no `__all__` has them.
STORED_PATHS = (
    "hooks.kafka.MetahubKafkaHook",
    "lineage.entities.Dataset",
    "lineage.entities.Urn",
    "model.changes.GenericAspect",
    "model.changes.MetadataChangeEvent",
    "model.changes.MetadataChangeProposal",
    "model.changes.MetadataChangeProposalWrapper",
    "model.changes.Snapshot",
    "plugin.link.CatalogLink",
    "transport.kafka.msk.oauth_cb",
    "triggers.deferred.CheckWaitTrigger",
    "triggers.deferred.EventWaitTrigger",
)
NEED_AIRFLOW_3_3 = ("triggers.MetahubEventTrigger", "triggers.triggering_events")
AIRFLOW_BASES = {"AirflowPlugin", "BaseHook", "BaseOperator", "BaseOperatorLink", "BaseSensorOperator", "BaseTrigger"}
PROTOCOLS = {"__enter__", "__exit__", "__iter__", "__call__"}
# Users derive from these and from the abstract classes, so none of them may gain an abstract method.
SUBCLASSED = {"delivery.NoopWriteCallback", "delivery.WriteCallback", "hooks.MetahubHook"}
# The class attributes that Airflow reads or a subclass sets. Others are how a class happens to be built.
SETTINGS = {"accepts", "config_class", "entity_types", "gives"}
CONSTANTS = {"conn_name_attr", "conn_type", "default_conn_name", "name"}


def has_watchers():
    return find_spec("airflow.triggers.shared_stream") is not None


def describe(inherited):
    exported = dict(exported_names())
    public_names = {thing: key for key, thing in reversed(exported.items()) if inspect.isclass(thing)}
    for key, thing in (exported | {path: pkgutil.resolve_name(f"{PACKAGE}.{path}") for path in STORED_PATHS}).items():
        if inspect.isclass(thing):
            yield from _class(key, thing, public_names, inherited)
        elif inspect.isfunction(thing) and not key.startswith("testing."):
            yield f"{key}()", of_function(thing)
        else:
            yield key, "exists"
    yield from _aspects()
    yield from _reached()


def exported_names():
    for found in pkgutil.iter_modules(airflow_provider_metahub.__path__):
        if found.name.startswith("_"):
            continue
        module = import_module(f"{PACKAGE}.{found.name}")
        names = [name for name, thing in vars(errors).items() if is_ours(thing)] if module is errors else []
        for name in getattr(module, "__all__", names):
            if (key := f"{found.name}.{name}") not in NEED_AIRFLOW_3_3 or has_watchers():
                yield key, getattr(module, name)


def _class(key, cls, public_names, inherited):
    bases = [
        public_names.get(base, base.__name__)
        for base in cls.__mro__[1:-1]
        if base in public_names or base.__module__ == "builtins" or base.__name__ in AIRFLOW_BASES
    ]
    yield f"{key} is a", sorted({"object", *bases})
    if issubclass(cls, Enum):
        yield f"{key} members", [f"{name}={member.value}" for name, member in cls.__members__.items()]
        return
    if issubclass(cls, BaseModel):
        yield from of_model(key, cls)
    elif not getattr(cls, "_is_protocol", False):
        yield f"{key}()", of_constructor(cls)
    if inherited or inspect.isabstract(cls) or key in SUBCLASSED:
        yield f"{key} must define", sorted(getattr(cls, "__abstractmethods__", ()))
    if templated := getattr(cls, "template_fields", None):
        yield f"{key} templates", list(templated)
    yield from _members(key, cls, inherited)


def _members(key, cls, inherited=False):
    owners = [base for base in cls.__mro__ if inherited or is_ours(base)]
    names = {name for base in owners for name in vars(base) if not name.startswith("_") or name in PROTOCOLS}
    attributes, on_class = set(_fields(cls)), []
    for name in sorted(names - {"model_post_init"}):
        member = inspect.getattr_static(cls, name)
        if isinstance(member, classmethod | staticmethod):
            on_class.append(name)
            yield f"{key}.{name}()", _of_method(member.__func__, skip=isinstance(member, classmethod))
        elif inspect.isfunction(member) and name not in PROTOCOLS:
            yield f"{key}.{name}()", _of_method(member, skip=1)
        elif name in CONSTANTS and isinstance(member, str):
            yield f"{key}.{name}", member
        elif name in SETTINGS | PROTOCOLS or hasattr(member, "__get__"):
            attributes.add(name)
    if on_class:
        yield f"{key} class methods", on_class
    if attributes:
        yield f"{key} attributes", sorted(attributes)


def _of_method(function, skip):
    # Some of the methods that other packages' classes hand down are written in C and have no signature.
    return of_function(function, skip=skip) if inspect.isfunction(function) else ["*args", "**kwargs"]


def _fields(cls):
    # Airflow's operators are dataclasses too, with fields that differ from release to release.
    if any(is_ours(base) and "__dataclass_fields__" in vars(base) for base in cls.__mro__):
        return [field.name for field in dataclasses.fields(cls) if not field.name.startswith("_")]
    return getattr(cls, "__struct_fields__", ())


def _aspects():
    """One line for each type, since there are hundreds. A type counts only if both of its spellings give it."""
    known = set(dir(aspects))
    for name in sorted(name for name in known if f"{name}Class" in known):
        if (cls := getattr(aspects, name)) is not getattr(aspects, f"{name}Class"):
            continue
        if hasattr(cls, "__struct_fields__"):
            stored_as = f" as {cls.ASPECT_NAME}" if hasattr(cls, "ASPECT_NAME") else ""
            yield f"model.aspects.{name}{stored_as}()", of_function(cls)
        else:
            yield f"model.aspects.{name}", [member for member in dir(cls) if not member.startswith("_")]
    for method in ("from_obj", "to_obj"):
        function = getattr(aspects.Status(), method)
        yield f"model.aspects.Status.{method}()", of_function(function)


def _reached():
    with Sandbox() as sandbox, MetahubClient(sandbox.url) as client:
        client.exists(ORDERS)
        source = Pipeline.create({"source": {"type": "file", "config": {"path": "."}}}, dry_run=True).source
        with MetahubRestSink.create({"server": sandbox.url}, PipelineContext(run_id="surface")) as sink:
            yield from _members("sandbox.Sandbox.faults", type(sandbox.faults))
            yield from _members("sandbox.Sandbox.faults.status(...)", type(sandbox.faults.status(503)))
            yield "ingestion.Source.report.fail()", of_function(source.report.fail)
            yield "ingestion.Source instances", _having(source, "config ctx report")
            yield "delivery.MetahubRestSink.report", sorted(_fields(type(sink.report)) or vars(sink.report))
            request = sandbox.requests[0]
            yield "sandbox.Sandbox.requests[0]", _having(request, "method path query headers body status writes")


def _having(thing, names):
    return [name for name in names.split() if hasattr(thing, name)]
