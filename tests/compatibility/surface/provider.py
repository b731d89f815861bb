"""What the package declares to Airflow and to installers."""

import pkgutil
import tomllib

from airflow_provider_metahub.provider_info import get_provider_info
from tests.support.needs import ROOT


def entry_points():
    """By group and name. They are read from the checkout, as an installed copy of them may be out of date."""
    project = _project()
    groups = {"console_scripts": project["scripts"], **project["entry-points"]}
    return {(group, name): pkgutil.resolve_name(path) for group in groups for name, path in groups[group].items()}


def describe():
    yield "package name", _project()["name"]
    yield "package extras", sorted(_project()["optional-dependencies"])
    yield "package entry points", sorted(map(" ".join, entry_points()))
    info = get_provider_info()
    for section, content in info["config"].items():
        for name, option in content["options"].items():
            secret = ["sensitive"] if option.get("sensitive") else []
            yield f"setting {section}.{name}", [option["type"], f"default={option['default']}", *secret]
    for form in info["connection-types"]:
        key = f"connection {form['connection-type']}"
        yield f"{key} hook", [form["hook-class-name"]]
        for name, field in form["conn-fields"].items():
            schema = field["schema"]
            secret = [schema["format"]] if "format" in schema else []
            yield f"{key} field {name}", [*schema["type"], *secret, *schema.get("enum", ())]


def _project():
    return tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
