"""Loaded into each Airflow process of the benchmark: keeps it on loopback, and logs what a task's process cost."""

import json
import os
import resource
import sys
import time

_exit = os._exit
_forked_at = 0.0
_in_listeners = 0.0
_task: tuple[int, str] | None = None


def measure(label: str) -> None:
    """Called by a task, to have its process logged when it ends."""
    global _task
    _task = os.getpid(), label


def time_listeners() -> None:
    """Add up the CPU time of the calls that Airflow makes to its listeners."""
    from pluggy import HookCaller

    call = HookCaller.__call__

    def timed(hook: HookCaller, **arguments: object) -> object:
        global _in_listeners
        before = _cpu_seconds()
        try:
            return call(hook, **arguments)
        finally:
            _in_listeners += _cpu_seconds() - before

    HookCaller.__call__ = timed


def _cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def _note_fork() -> None:
    global _forked_at
    _forked_at = time.monotonic()


def _log_and_exit(status: int) -> None:
    if _task and _task[0] == os.getpid():
        with open(os.environ["BENCHMARK_LOG"], "a") as log:
            print(
                json.dumps(
                    [_task[1], _cpu_seconds() * 1000, _in_listeners * 1000, time.monotonic() - _forked_at, _forked_at]
                ),
                file=log,
            )
    _exit(status)


def _stay_on_loopback(event: str, arguments: tuple) -> None:
    if event == "socket.getaddrinfo" and arguments[0] not in (None, "127.0.0.1", "localhost", os.uname().nodename):
        raise OSError(f"the benchmark may not reach {arguments[0]}")


os.register_at_fork(after_in_child=_note_fork)
os._exit = _log_and_exit
sys.addaudithook(_stay_on_loopback)
