"""What a function, a class or a model of options accepts, without annotations."""

import inspect
from enum import Enum
from inspect import Parameter
from typing import Literal, get_args, get_origin

from pydantic import BaseModel

PACKAGE = "airflow_provider_metahub"
COMPUTED = object()


def is_ours(thing):
    return (getattr(thing, "__module__", None) or "").partition(".")[0] == PACKAGE


def written(name, default=Parameter.empty):
    if default is Parameter.empty:
        return name
    value = default.value if isinstance(default, Enum) else default
    value = int(value) if isinstance(value, float) and value.is_integer() else value
    return f"{name}={value!r}" if isinstance(value, str | int | float | None) else f"{name}=..."


def of_parameters(parameters):
    def of_kind(kind):
        return [written(each.name, each.default) for each in parameters if each.kind is kind]

    by_position, by_name = of_kind(Parameter.POSITIONAL_ONLY), of_kind(Parameter.KEYWORD_ONLY)
    return [
        *([*by_position, "/"] if by_position else []),
        *of_kind(Parameter.POSITIONAL_OR_KEYWORD),
        *(["*args"] if of_kind(Parameter.VAR_POSITIONAL) else ["*"] if by_name else []),
        *by_name,
        *(["**kwargs"] if of_kind(Parameter.VAR_KEYWORD) else []),
    ]


def of_function(function, *, skip=0):
    return of_parameters(list(inspect.signature(function).parameters.values())[skip:])


def of_constructor(cls, owns=is_ours):
    """Follows `**kwargs` through our own bases, so that it does not matter which of them names an argument."""
    if hasattr(cls, "__struct_fields__") or issubclass(cls, tuple):
        return of_function(cls)
    found, is_first = {}, True
    for base in cls.__mro__:
        function = inspect.unwrap(vars(base).get("__init__"))
        if not owns(function):
            continue
        parameters = list(inspect.signature(function).parameters.values())[1:]
        for each in parameters:
            if each.kind is not Parameter.VAR_KEYWORD and (is_first or each.kind is not Parameter.VAR_POSITIONAL):
                found.setdefault(each.name, each if is_first else each.replace(kind=Parameter.KEYWORD_ONLY))
        if all(each.kind is not Parameter.VAR_KEYWORD for each in parameters):
            return of_parameters(found.values())
        is_first = False
    if is_first and issubclass(cls, Exception):
        return ["message", "/"]
    takes_more = not is_first or hasattr(cls, "template_fields")
    return of_parameters(found.values()) + (["**kwargs"] if takes_more else [])


def of_model(key, model):
    """Entries for the options of a pydantic model, for their choices, and for the models inside them."""
    model.model_rebuild()
    options = {name: field for own, field in model.model_fields.items() for name in _spellings(own, field)}
    yield f"{key}()", ["*", *(written(name, _default(field)) for name, field in options.items())]
    if lacking := getattr(model, "LACKING", None):
        yield f"{key} also accepts", sorted(lacking)
    for name, field in options.items():
        kinds = list(_kinds(field.annotation))
        if choices := [choice for kind in kinds for choice in _choices(kind)]:
            yield f"{key}.{name} choices", choices
        for kind in kinds:
            if inspect.isclass(kind) and issubclass(kind, BaseModel):
                yield from of_model(f"{key}.{name}", kind)


def _spellings(name, field):
    return getattr(field.validation_alias, "choices", None) or [field.validation_alias or name]


def _default(field):
    return Parameter.empty if field.is_required() else COMPUTED if field.default_factory else field.default


def _kinds(annotation):
    if get_origin(annotation) in (None, Literal):
        yield annotation
    else:
        for argument in get_args(annotation):
            yield from _kinds(argument)


def _choices(kind):
    if get_origin(kind) is Literal:
        return get_args(kind)
    return [member.value for member in kind] if inspect.isclass(kind) and issubclass(kind, Enum) else []
