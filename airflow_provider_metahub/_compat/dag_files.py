"""Imports DAG files as Airflow does: those of its bundles on Airflow 3, and of its DAG folder on 2.11."""

import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from airflow import settings
from airflow.providers.common.compat.sdk import conf

from airflow_provider_metahub._compat.task_runs import IS_AIRFLOW_2

# In a task these name its DAG, and a file that makes many DAGs may then make only that one.
_PARSING_CONTEXT = ("_AIRFLOW_PARSING_CONTEXT_DAG_ID", "_AIRFLOW_PARSING_CONTEXT_TASK_ID")
_ERROR_CLASS = re.compile(r"^(?:\w+\.)*(\w*(?:Error|Exception|Exit|Timeout|Violation|Found))\b", re.MULTILINE)


class Loaded(NamedTuple):
    """`problems` name what could not be read. They leave out an error's text, which may hold a secret."""

    dags: dict[str, Any]
    problems: list[str]


def load_dags(path: Path | None, on_file: Callable[[int, int], None]) -> Loaded:
    """Those at a path, or else all of this Airflow's but its examples. `on_file` gets the files done and in all."""
    loaded = Loaded({}, [])
    for name, root in [(None, path)] if path else _bundles(loaded.problems):
        if not root.exists():
            loaded.problems.append(f"{root} does not exist")
            continue
        with _importing_from(_import_root(root)):
            _load_folder(root, name, loaded, on_file)
    return loaded


def is_all_dags(path: Path | None) -> bool:
    """Whether a DAG that is not there can be taken to be gone."""
    return path is None or (path.is_dir() and _import_root(path) == path)


def template_macros() -> Any:
    """With those that plugins add."""
    for home in ("airflow.sdk.plugins_manager", "airflow.plugins_manager"):
        try:
            import_module(home).integrate_macros_plugins()
            break
        except (ImportError, AttributeError):
            continue
    return import_module("airflow.macros" if IS_AIRFLOW_2 else "airflow.sdk.execution_time.macros")


def _import_root(path: Path) -> Path:
    own = Path(settings.DAGS_FOLDER).resolve()
    return own if own in path.parents else path if path.is_dir() else path.parent


def _bundles(problems: list[str]) -> Iterator[tuple[str | None, Path]]:
    if IS_AIRFLOW_2:
        yield None, Path(settings.DAGS_FOLDER).resolve()
        return
    from airflow.dag_processing.bundles.manager import DagBundlesManager

    for name in (one["name"] for one in conf.getjson("dag_processor", "dag_bundle_config_list") or ()):
        try:
            bundle = DagBundlesManager().get_bundle(name)
            bundle.initialize()
            path = Path(bundle.path).resolve()
        except Exception as error:  # noqa: BLE001 - each kind of bundle has errors of its own
            problems.append(f"the bundle {name} cannot be read ({type(error).__name__})")
        else:
            yield name, path


def _load_folder(root: Path, bundle: str | None, loaded: Loaded, on_file: Callable[[int, int], None]) -> None:
    from airflow.utils.file import list_py_file_paths

    folder, bag = root if root.is_dir() else root.parent, _empty_bag(root, bundle)
    errors = dict(_unreadable(root))
    files = sorted(list_py_file_paths(root, safe_mode=conf.getboolean("core", "dag_discovery_safe_mode")))
    for done, file in enumerate(files):
        on_file(done, len(files))
        try:
            bag.process_file(file, safe_mode=conf.getboolean("core", "dag_discovery_safe_mode"))
        except (Exception, SystemExit) as error:  # noqa: BLE001 - the file is the user's code
            errors[file] = f"fails to import ({type(error).__name__})"
    for file, text in bag.import_errors.items():
        lines = re.findall(rf'{re.escape(os.path.basename(file))}", (line \d+)', text)
        details = ", ".join([*_ERROR_CLASS.findall(text)[-1:], *lines[-1:]])
        errors[file] = f"fails to import ({details})" if details else "fails to import"
    loaded.problems.extend(f"{os.path.relpath(folder / file, folder)} {what}" for file, what in sorted(errors.items()))
    loaded.problems.extend(f"two bundles have a DAG {one}" for one in sorted(bag.dags.keys() & loaded.dags.keys()))
    loaded.dags.update(bag.dags)


def _empty_bag(root: Path, bundle: str | None) -> Any:
    try:
        from airflow.dag_processing.dagbag import DagBag
    except ImportError:
        from airflow.models.dagbag import DagBag

    place = {} if IS_AIRFLOW_2 else {"bundle_path": root if root.is_dir() else root.parent}
    named = {"bundle_name": bundle} if "bundle_name" in DagBag.__init__.__code__.co_varnames else {}
    return DagBag(root, collect_dags=False, load_op_links=False, **place, **named)


def _unreadable(root: Path) -> Iterator[tuple[str, str]]:
    """Airflow passes over these as if they held no DAG."""
    failures: list[OSError] = []
    for folder, folders, files in os.walk(root, onerror=failures.append) if root.is_dir() else ():
        folders[:] = [name for name in folders if not name.startswith(".")]
        for path in (os.path.join(folder, name) for name in files if not name.startswith(".")):
            if not (os.access(path, os.R_OK) if path.endswith((".py", ".zip")) else os.path.exists(path)):
                yield path, "cannot be read"
    yield from ((error.filename, "cannot be read") for error in failures)


@contextmanager
def _importing_from(folder: Path) -> Iterator[None]:
    """Airflow reads each bundle in processes of its own, so two of them may have modules of one name."""
    context = {name: os.environ.pop(name) for name in _PARSING_CONTEXT if name in os.environ}
    search_path, modules = sys.path.copy(), set(sys.modules)
    others = {str(Path(settings.DAGS_FOLDER).resolve()), settings.DAGS_FOLDER}
    sys.path[:] = [*(one for one in sys.path if one not in others), str(folder)]
    try:
        yield
    finally:
        os.environ.update(context)
        for name in sys.modules.keys() - modules:
            if _is_within(sys.modules[name], folder):
                del sys.modules[name]
        sys.path[:] = [*search_path, *(one for one in sys.path if one not in (*search_path, str(folder)))]


def _is_within(module: Any, folder: Path) -> bool:
    """A virtual environment may lie in the folder too."""
    file = getattr(module, "__dict__", {}).get("__file__") or ""
    return file.startswith(f"{folder}{os.sep}") and "-packages/" not in file
