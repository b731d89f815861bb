"""Finds the runs of dbt that a task starts, and reads each one's files before another run or a clean-up takes them.

Python's audit events tell of a child process, of dbt's writes within this process, and of a folder that is about to be
removed, as Cosmos's is. The list of processes tells where a dbt that a shell has started is at work.
"""

import os
import re
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from airflow_provider_metahub.errors import InvalidRecordError
from airflow_provider_metahub.lineage.capture import journal
from airflow_provider_metahub.lineage.guards import contained

_EVENTS = frozenset({"subprocess.Popen", "os.system", "open", "shutil.rmtree"})
_FILES = ("run_results.json", "manifest.json")
_PROGRAMS = ("dbt", "dbt-ol", "dbt.cli.main")
_TARGET_PATH = re.compile(r"^target-path:\s*[\"']?([^\"'#\n]+)", re.MULTILINE)
# dbt takes over a second from its start to its first write.
_FIRST_POLL_SECONDS, _POLL_SECONDS = 0.2, 0.5

_current: "Watch | None" = None


class Watch:
    """From its creation until `stop`. What it finds goes into the journal."""

    def __init__(self, notes: journal.Journal) -> None:
        global _current
        self._journal, self._began = notes, time.time()
        # The commands that may write into each folder, with their variables. None stands for dbt within this process.
        self._commands: dict[Path, dict[str | None, Mapping[str, str]]] = {}
        self._unanswered: set[str] = set()
        self._seen: dict[Path, tuple[int, int]] = {}
        self._lock, self._stopped = threading.RLock(), threading.Event()
        self._poller: threading.Thread | None = None
        _current = self
        _listen()

    def stop(self) -> None:
        global _current
        _current = None
        self._stopped.set()
        self._look(is_last=True)
        if self._unanswered:
            self._journal.miss("dbt ran, and left no run_results.json of that run in its project's target folder")

    def hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            path = Path(arguments[0]).absolute()
            self._look()
            if path.name == _FILES[0]:
                self._commands.setdefault(path.parent, {})[None] = dict(os.environ)
            return
        self._look()
        if event == "subprocess.Popen":
            _, command, folder, environment = arguments
            self._note(list(map(os.fsdecode, command)), Path(os.fsdecode(folder or ".")), environment or os.environ)
        if event != "shutil.rmtree" and self._poller is None:
            self._poller = threading.Thread(target=self._poll, name="metahub-dbt", daemon=True)
            self._poller.start()

    def _poll(self) -> None:
        seconds = _FIRST_POLL_SECONDS
        with contained("looking for dbt"):
            while not self._stopped.wait(seconds):
                import psutil

                for child in psutil.Process().children(recursive=True):
                    with suppress(psutil.Error):
                        if _arguments(command := child.cmdline()):
                            self._note(command, Path(child.cwd()), child.environ())
                self._look()
                seconds = _POLL_SECONDS

    def _note(self, command: Sequence[str], folder: Path, environment: Mapping[Any, Any]) -> None:
        if not (arguments := _arguments(command)):
            return
        with self._lock:
            text = " ".join(arguments)
            if not any(text in known for known in self._commands.values()):
                self._unanswered.add(text)
            for target in _targets(arguments, folder.absolute(), environment):
                self._commands.setdefault(target, {})[text] = dict(environment)

    def _look(self, *, is_last: bool = False) -> None:
        with self._lock:
            for folder, commands in list(self._commands.items()):
                with suppress(OSError):
                    status = (folder / _FILES[0]).stat()
                    version = (status.st_mtime_ns, status.st_size)
                    if self._seen.get(folder) != version and self._read(folder, commands, is_last=is_last):
                        self._seen[folder] = version

    def _read(self, folder: Path, commands: Mapping[str | None, Mapping[str, str]], *, is_last: bool) -> bool:
        """False if the file may be only half written."""
        from airflow_provider_metahub.lineage.dbt.artifacts import COMMANDS, open_manifest, read_results
        from airflow_provider_metahub.lineage.dbt.invocation import observed_in
        from airflow_provider_metahub.lineage.dbt.profile import connector

        try:
            results = read_results(folder)
            stated, invocation = results.args.get("invocation_command"), results.metadata.invocation_id
            own = {one for one in commands if _is_same(one, stated)}
            is_new = results.metadata.generated_at.timestamp() >= self._began
            if own and is_new and results.args.get("which") in COMMANDS:
                with open_manifest(folder) as manifest:
                    if manifest.metadata.invocation_id != invocation:
                        self._journal.miss("another run of dbt replaced manifest.json; give each task a --target-path")
                    else:
                        is_postgres = manifest.metadata.adapter_type == "postgres"
                        connect = connector(results.args, folder, commands[next(iter(own))]) if is_postgres else None
                        self._journal.dbt_runs[invocation] = observed_in(results, manifest, connect)
                self._unanswered -= own
        except InvalidRecordError as error:
            if is_last:
                self._journal.miss(f"dbt's {error}")
            return False
        return True


@cache
def _listen() -> None:
    """An audit hook cannot be taken out again."""
    pid = os.getpid()

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event in _EVENTS and (watch := _current) and (event != "open" or _is_write_of_dbt(*arguments[:2])):
            with contained("looking for dbt"):
                if os.getpid() == pid:
                    watch.hear(event, arguments)

    sys.addaudithook(hook)


def _is_write_of_dbt(path: object, mode: object) -> bool:
    return mode == "w" and str(path).endswith(_FILES)


def _arguments(command: Sequence[str]) -> list[str]:
    """Those of a dbt that builds or tests, and none for any other program."""
    commands = {"build", "clone", "retry", "run", "seed", "snapshot", "test"}
    for index, word in enumerate(command[:3]):
        if os.path.basename(word) in _PROGRAMS and commands.intersection(arguments := list(command[index + 1 :])):
            return [] if {"ls", "list", "compile", "docs", "show", "--help"} & set(arguments[:1]) else arguments
    return []


def _targets(arguments: list[str], folder: Path, environment: Mapping[Any, Any]) -> list[Path]:
    """dbt moves to its project soon after it starts, so `folder` may be either that or where it began."""

    def option(name: str) -> str | None:
        words = [part for word in arguments for part in (word.split("=", 1) if word.startswith("--") else [word])]
        given = words[words.index(f"--{name}") + 1 :][:1] if f"--{name}" in words else []
        variable = name.upper().replace("-", "_")
        return next(filter(None, [*given, *(environment.get(f"DBT_{one}{variable}") for one in ("ENGINE_", ""))]), None)

    found = []
    for start in {folder, folder / (option("project-dir") or "")}:
        if project := next((one for one in (start, *start.parents) if (one / "dbt_project.yml").exists()), None):
            stated = _TARGET_PATH.search((project / "dbt_project.yml").read_text(errors="replace"))
            found.append((project / (option("target-path") or (stated[1].strip() if stated else "target"))).resolve())
    return found


def _is_same(command: str | None, stated: str | None) -> bool:
    """Tasks may share a project, and then only the command tells their results apart. dbt hides secrets in it."""
    if command is None or stated is None:
        return True
    return re.fullmatch(".*".join(map(re.escape, stated.split("*****"))), f"dbt {command}", re.DOTALL) is not None
