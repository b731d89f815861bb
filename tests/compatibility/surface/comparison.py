"""Tells a break from compatible growth."""

from typing import NamedTuple

PASS_THROUGH = ["*args", "**kwargs"]


class Parameter(NamedTuple):
    position: int | None
    by_name: bool
    default: str | None


def breaks(recorded, today):
    """A sentence for each way in which a program written against `recorded` could fail with `today`."""
    return [
        f"{key}: {problem}"
        for key, old in recorded.items()
        for problem in (_changes(key, old, today[key]) if key in today else ["is gone"])
    ]


def _changes(key, old, new):
    if key.endswith("()"):
        return _signature_changes(old, new)
    if key.endswith("must define"):
        return [f"{name} is new" for name in new if name not in old]
    if isinstance(old, list):
        return [f"lost {name}" for name in old if name not in new]
    return [] if old == new else [f"was {old!r} and is {new!r}"]


def _signature_changes(old, new):
    if old == PASS_THROUGH:
        # Such a method takes what its base takes, which is another package's to keep.
        return
    yield from (f"lost {rest}" for rest in PASS_THROUGH if rest in old and rest not in new)
    before, after = _parameters(old), _parameters(new)
    # An argument that could not be given by name is known by its place alone.
    unnamed = {was.position: name for name, was in before.items() if not was.by_name}
    after = {unnamed.get(now.position, name): now for name, now in after.items()}
    for name, was in before.items():
        if (now := after.get(name)) is None:
            yield f"lost {name}"
        elif was.position not in (None, now.position):
            yield f"{name} is no longer argument {was.position + 1}"
        elif was.by_name and not now.by_name:
            yield f"{name} can no longer be given by name"
        elif was.default is not None and now.default is None:
            yield f"{name} lost its default"
        elif was.default not in (None, "...", now.default):
            yield f"the default of {name} was {was.default} and is {now.default}"
    yield from (f"{name} is new and required" for name in after if name not in before and after[name].default is None)


def _parameters(signature):
    found, positional = {}, True
    for text in signature:
        if text == "/":
            found = {name: parameter._replace(by_name=False) for name, parameter in found.items()}
        elif text.startswith("*"):
            positional = False
        else:
            name, has_default, default = text.partition("=")
            found[name] = Parameter(len(found) if positional else None, True, default if has_default else None)
    return found
