"""Every typed read of JSON. Before 0.23, msgspec crashes on a type that another thread has only begun to study."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from threading import Lock
from typing import Any, TypeVar, cast

import msgspec

T = TypeVar("T")
#: What to catch around msgspec's own functions, and around a `decoder`. Before 0.21 its errors are no ValueErrors.
NOT_JSON = (msgspec.DecodeError, UnicodeError, RecursionError)

_first_use = Lock()
# A fork waits too, or its child would be left with half of a type.
os.register_at_fork(before=_first_use.acquire, after_in_parent=_first_use.release, after_in_child=_first_use.release)


class DecodeError(msgspec.DecodeError, ValueError):
    """From `decode`, with every release of msgspec."""


class ValidationError(msgspec.ValidationError, ValueError):
    """From `decode` and `convert`, with every release of msgspec."""


@cache
def decoder(shape: Any) -> Any:
    with _first_use:
        return msgspec.json.Decoder(shape)  # noqa: TID251


def decode(text: bytes | str | msgspec.Raw, shape: type[T]) -> T:
    try:
        return cast(T, decoder(cast(Any, shape)).decode(text))
    except msgspec.DecodeError as error:
        kind = ValidationError if isinstance(error, msgspec.ValidationError) else DecodeError
        raise kind(*error.args) from None


def convert(value: Any, shape: type[T], *, str_keys: bool = False) -> T:
    try:
        return cast(T, msgspec.convert(value, decoder(cast(Any, shape)).type, str_keys=str_keys))  # noqa: TID251
    except msgspec.ValidationError as error:
        raise ValidationError(*error.args) from None


@contextmanager
def refusing(subject: str, kind: Callable[[str], Exception]) -> Iterator[None]:
    """Raise this kind of error for what is not JSON, or not of the type that it is read as."""
    try:
        yield
    except NOT_JSON as error:
        raise kind(f"{subject}: {error}") from None
