"""The commands, flags and arguments of `metahub`."""

import click

from tests.compatibility.surface.provider import entry_points
from tests.compatibility.surface.signatures import COMPUTED, written


def describe():
    return _command("metahub", entry_points()["console_scripts", "metahub"])


def _command(key, command):
    arguments = [each for each in command.params if isinstance(each, click.Argument)]
    options = [each for each in command.params if isinstance(each, click.Option)]
    flags = {flag: option for option in options for flag in (*option.opts, *option.secondary_opts)}
    # An argument's name is not typed, so its place stands for it.
    places = [_written(f"argument{place}", each) for place, each in enumerate(arguments, 1)]
    yield f"{key}()", [*places, "*", *(_written(flag, option) for flag, option in flags.items())]
    for flag, option in flags.items():
        yield f"{key} {flag}", list(_traits(option))
    if isinstance(command, click.Group):
        context = click.Context(command)
        if command.invoke_without_command:
            yield f"{key} runs alone", True
        for name in command.list_commands(context):
            yield from _command(f"{key} {name}", command.get_command(context, name))


def _written(name, parameter):
    if parameter.required:
        return name
    # Releases of click differ in how they say that there is no default.
    is_given = type(parameter.default) in (str, int, float)
    return written(name, parameter.default if is_given else COMPUTED)


def _traits(option):
    yield "switch" if option.is_flag else "takes a value"
    if option.multiple:
        yield "repeats"
    if option.envvar:
        yield f"reads {option.envvar}"
    yield from getattr(option.type, "choices", ())
