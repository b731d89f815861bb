"""A connection like the one that dbt used, from its profile. Only for PostgreSQL, whose login is plain."""

from collections.abc import Callable, Mapping
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

_OPTIONS = ("host", "port", "user", "password", "dbname", "sslmode", "sslcert", "sslkey", "sslrootcert")
_OTHER_NAMES = {"pass": "password", "database": "dbname"}
_CONNECT_SECONDS = 3


def connector(arguments: Mapping[str, Any], folder: Path, environment: Mapping[str, str]) -> Callable[[], Any] | None:
    """`arguments` are those in the results. The files are read now, and understood only if there is a question."""
    project = next((one for one in (folder, *folder.parents) if (one / "dbt_project.yml").exists()), None)
    project = project or Path(arguments.get("project_dir") or "")
    paths = project / "dbt_project.yml", project / (arguments.get("profiles_dir") or "") / "profiles.yml"
    driver = next(filter(find_spec, ("psycopg2", "psycopg")), None)
    if not (driver and all(path.is_file() for path in paths)):
        return None
    return partial(_connect, driver, arguments, environment, *(path.read_bytes() for path in paths))


def _connect(driver: str, arguments: Mapping[str, Any], environment: Mapping[str, str], *files: bytes) -> Any:
    import yaml
    from jinja2.sandbox import SandboxedEnvironment

    jinja = SandboxedEnvironment()
    jinja.filters |= dict.fromkeys(("as_number", "as_text", "as_bool", "as_native"), str)

    def rendered(value: object) -> str:
        return jinja.from_string(str(value)).render(env_var=environment.get, var=(arguments.get("vars") or {}).get)

    project, profiles = map(yaml.safe_load, files)
    profile = profiles[arguments.get("profile") or rendered(project["profile"])]
    output = profile["outputs"][arguments.get("target") or rendered(profile.get("target", "default"))]
    login = {_OTHER_NAMES.get(name, name): value for name, value in output.items() if value is not None}
    options = {name: rendered(login[name]) for name in _OPTIONS if name in login}
    return import_module(driver).connect(**options, connect_timeout=_CONNECT_SECONDS)
