"""Our SQL parser, the official one and OpenLineage's, on the public cases: how often each is right, and its CPU."""

import json
import os
import re
import subprocess
from pathlib import Path
from statistics import median

from benchmarks import table
from benchmarks.airflows import OFFICIAL, OURS
from benchmarks.measure import ROOT
from tests.sql import test_public_cases as public
from tests.support.official import confined_environment

ROUNDS = 3
# The official packages install sqlglot's compiled build, so the last row runs our parser in their environment.
PARSERS = {"official": OFFICIAL, "openlineage-sql": OFFICIAL, "ours": OURS, "ours, on the official's sqlglot": OFFICIAL}


def run(folder: Path) -> None:
    cases = list(public_cases())
    (folder / "cases.json").write_text(json.dumps(cases))
    env = os.environ | confined_environment(folder / "guard")
    env["PYTHONPATH"] += f"{os.pathsep}{ROOT}"
    runs: dict[str, list[dict]] = {name: [] for name in PARSERS}
    for _ in range(ROUNDS):
        for name, python in PARSERS.items():
            command = [python, Path(__file__).parent / "probe/parse_sql.py", name.split(",")[0], folder / "cases.json"]
            runs[name].append(json.loads(subprocess.check_output(command, env=env, stderr=subprocess.DEVNULL)))
    columns = "Tables right", "Columns right", "CPU s, parsing", "CPU s, with start-up", "Official's CPU over this"
    table.heading(f"{len(cases)} public scripts. In brackets, those that count for us", "Parser", *columns)
    parsing, whole = (
        {name: median(one[key] for one in runs[name]) for name in PARSERS} for key in ("parsing", "whole")
    )
    for name in PARSERS:
        right = (score(cases, runs[name][0]["results"], key) for key in ("tables", "columns"))
        ratios = f"**{parsing['official'] / parsing[name]:.1f}x**, {whole['official'] / whole[name]:.1f}x"
        table.row(name, *right, f"{parsing[name]:.2f}", f"{whole[name]:.2f}", ratios)


def public_cases():
    for name in ("datahub_sql_cases.json", "sqllineage_table_cases.json", "sqllineage_column_cases.json"):
        aside = {one for group in public.EXCEPTIONS[name].get("left_aside", []) for one in group["cases"]}
        for case in public.load(name):
            platform = public.PLATFORMS.get(case["dialect"], case["dialect"])
            given = {key: case.get(key) for key in ("sql", "default_db", "default_schema", "schemas")}
            if "expected" in case:
                *tables, columns = public.datahub_results(case)[1]
            elif "column_lineage" in case:
                tables, columns = None, public.column_results(case)[1]
                given["schemas"] = public.assumed_target(case, platform)
            else:
                tables, columns = public.table_results(case)[1], None
            truth = {
                "tables": tables and list(map(sorted, tables)),
                "columns": None if columns is None else list(columns),
            }
            yield given | truth | {"platform": platform, "counts": case["id"].rpartition("::")[2] not in aside}


def score(cases: list[dict], results: list[dict | None], key: str) -> str:
    def plain(items):
        """A table by its last name, since each parser has its own way to say where it is."""
        return {tuple(re.split(r"[./]", (part or "").lower())[-1] for part in item) for item in items}

    def is_right(case, result):
        if key == "tables":
            return result and all(
                plain(zip(ours)) == plain(zip(true)) for ours, true in zip(result[key], case[key], strict=True)
            )
        edges = [edge for edge in result[key] if edge[2] or case["tables"]] if result else None
        return edges is not None and plain(edges) == plain(case[key])

    judged = [
        (case["counts"], bool(is_right(case, one)))
        for case, one in zip(cases, results, strict=True)
        if case[key] is not None
    ]
    counted = [is_good for counts, is_good in judged if counts]
    return f"{sum(is_good for _, is_good in judged)} of {len(judged)} ({sum(counted)} of {len(counted)})"
