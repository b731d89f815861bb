"""What a forked child must make anew: it has its parent's locks and sockets, but none of its threads."""

import os
from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

_renewals: WeakKeyDictionary[object, Callable[[Any], None]] = WeakKeyDictionary()
_abandoned: list[object] = []


def on_fork(method: Any) -> None:
    """Call a bound method in each child forked while its object lives, before anything else runs there."""
    _renewals[method.__self__] = method.__func__


def abandon(inherited: object) -> None:
    """Keep something of the parent's from being destroyed, which could wait for ever on a lock or a thread."""
    _abandoned.append(inherited)


def _renew_all() -> None:
    for owner, renew in list(_renewals.items()):
        renew(owner)


os.register_at_fork(after_in_child=_renew_all)
