"""What one run of dbt read, wrote and tested."""

import hashlib
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Any
from urllib.parse import quote

from airflow_provider_metahub.errors import InvalidRecordError
from airflow_provider_metahub.lineage.budget import MAX_DBT_CHARACTERS, MAX_DBT_EDGES, MAX_DBT_PARSED_MODELS
from airflow_provider_metahub.lineage.dbt.artifacts import COMMANDS, Manifest, Node, Result, RunResults
from airflow_provider_metahub.lineage.entities import DBT_PREFIX
from airflow_provider_metahub.lineage.report import Change, Check, Observed, Script
from airflow_provider_metahub.model.tables import canonical_platform
from airflow_provider_metahub.sql.names import UnreadableError, split_name
from airflow_provider_metahub.sql.platforms import rules_of, stored_spelling

SOURCE = "dbt"
_PLATFORMS = {"fabric": "mssql", "synapse": "mssql", "spark": "hive"}
_TABLE_KINDS = ("model", "seed", "snapshot", "source")
# As DataHub's dbt connector has them by default.
_TEST_RESULTS = {"pass": "SUCCESS", "success": "SUCCESS", "warn": "SUCCESS", "fail": "FAILURE", "error": "ERROR"}
_EFFECTS = {"table": "CREATE", "seed": "INSERT", "view": None}
# With these, another run of the same command takes other models.
_VARYING_SELECTORS = ("state:", "result:", "source_status:")


def observed_in(results: RunResults, manifest: Manifest, connect: Callable[[], Any] | None = None) -> Observed:
    """`connect` leads to the database that dbt ran on."""
    if (command := results.args.get("which") or results.args.get("rpc_method")) not in (*COMMANDS, None):
        raise InvalidRecordError(f"these are the results of `dbt {command}`, which builds and tests nothing")
    return _Invocation(results, manifest).observed(connect)


class _Invocation:
    def __init__(self, results: RunResults, manifest: Manifest) -> None:
        self._results, self._manifest = results, manifest
        adapter = manifest.metadata.adapter_type or ""
        self._platform = canonical_platform(_PLATFORMS.get(adapter, adapter))
        self._project = quote(manifest.metadata.project_name or "", safe="")
        self._references: dict[str, str | None] = {}
        self._parents: dict[str, list[str]] = {}

    def observed(self, connect: Callable[[], Any] | None) -> Observed:
        self._manifest.expect(len(results := self._results.results))
        ran = [(result, node) for result in results if (node := self._manifest.node(result.unique_id))]
        built = [(result, node) for result, node in ran if result.status == "success" and self._reference(node)]
        outlets = [reference for _, node in built if (reference := self._reference(node))]
        inlets = list(dict.fromkeys(parent for _, node in built for parent in self._tables_behind(node)))
        tested = [parent for _, node in ran if node.resource_type == "test" for parent in self._tables_behind(node)]
        inlets += sorted(set(tested) - {*inlets, *outlets})
        gaps = []
        if is_too_wide := len(inlets) + len(outlets) > MAX_DBT_EDGES:
            gaps.append(f"dbt ran so many models that only {MAX_DBT_EDGES:,} of its edges are kept")
            inlets, outlets = _outermost(inlets, outlets)
        models = [(result, node) for result, node in built if node.resource_type != "seed"]
        statements = () if is_too_wide else tuple(self._statements(models))
        if not is_too_wide and len(statements) < len(models):
            gaps.append(f"{len(models) - len(statements):,} of dbt's models have no column edges: too many, or not SQL")
        database, address = models[0][1].database if models else None, f"dbt://{self._project}"
        script = Script(
            statements=statements,
            platform=self._platform,
            database=database,
            address=address,
            is_own=True,
            connect=connect,
        )
        return Observed(
            inlets=tuple(inlets),
            outlets=tuple(outlets),
            scripts=(script,) if statements else (),
            changes=tuple(self._change(*pair) for pair in built),
            checks=tuple(check for pair in ran for check in self._checks(*pair)),
            fixed=self._digest([node for _, node in ran]),
            sources=(SOURCE,),
            gaps=tuple(gaps),
        )

    def _reference(self, node: Node) -> str | None:
        """None for what is no table, such as an ephemeral model."""
        if node.unique_id not in self._references:
            is_table = node.resource_type in _TABLE_KINDS and node.materialized != "ephemeral"
            parts = self._name_parts(node) if is_table else None
            path = parts and "/".join(quote(part, safe="") for part in ["", "", *parts][-3:])
            self._references[node.unique_id] = f"{DBT_PREFIX}{self._project}/{self._platform}/{path}" if path else None
        return self._references[node.unique_id]

    def _name_parts(self, node: Node) -> list[str] | None:
        rules = rules_of(self._platform)
        try:
            name = split_name(node.relation_name or _unquoted_name(node), rules.dialect)
        except UnreadableError:
            return None
        return [stored_spelling(word.text, word.quoted, rules.table_case) for word in name]

    def _tables_behind(self, node: Node) -> list[str]:
        """Those that it reads, through any ephemeral models."""
        if node.unique_id not in self._parents:
            found = self._parents[node.unique_id] = []
            for parent in filter(None, map(self._manifest.node, node.parents)):
                if reference := self._reference(parent):
                    found.append(reference)
                elif parent.materialized == "ephemeral":
                    found += dict.fromkeys(one for one in self._tables_behind(parent) if one not in found)
        return self._parents[node.unique_id]

    def _statements(self, models: list[tuple[Result, Node]]) -> Iterator[str]:
        room = MAX_DBT_CHARACTERS
        for result, node in models[:MAX_DBT_PARSED_MODELS]:
            query = result.compiled_code or node.compiled_code
            if query and node.language == "sql" and (room := room - len(query)) >= 0:
                kind = "VIEW" if node.materialized == "view" else "TABLE"
                yield f"CREATE {kind} {node.relation_name or _unquoted_name(node)} AS\n{query.strip()}"

    def _change(self, result: Result, node: Node) -> Change:
        rows = result.adapter_response.get("rows_affected")
        # Snowflake counts its own message as a row, and a snapshot's count is that of its last statement alone.
        is_counted = node.resource_type != "snapshot" and (self._platform, node.materialized) != ("snowflake", "table")
        return Change(
            dataset=self._reference(node) or "",
            effect=_EFFECTS.get(node.materialized or "", "UPDATE"),
            rows=rows if is_counted and isinstance(rows, int) and rows >= 0 else None,
            time_ms=self._time_ms(result, "completed_at"),
        )

    def _checks(self, result: Result, test: Node) -> Iterator[Check]:
        if test.resource_type != "test" or result.status not in _TEST_RESULTS:
            return
        parents = list(filter(None, map(self._manifest.node, test.parents)))
        for parent in (one for one in parents if self._reference(one)):
            yield Check(
                name=test.name,
                result=_TEST_RESULTS[result.status],
                dataset=self._reference(parent),
                # Of a test between two tables, the column is that of the last.
                column=test.column_name.strip('"`') if test.column_name and parent is parents[-1] else None,
                failures=result.failures,
                time_ms=self._time_ms(result, "started_at"),
                dbt_test=test.unique_id,
                dbt_parent=parent.unique_id if len(parents) > 1 else None,
                dbt_invocation=self._results.metadata.invocation_id,
            )

    def _time_ms(self, result: Result, which: str) -> int:
        moments: list[datetime | None] = [getattr(one, which) for one in result.timing if one.name == "execute"]
        return int((next(filter(None, moments), None) or self._results.metadata.generated_at).timestamp() * 1000)

    def _digest(self, nodes: list[Node]) -> str:
        """Of the models, if the next run is bound to take the same. A change of them then changes the task."""
        arguments = self._results.args
        selection = repr([arguments.get("select"), arguments.get("exclude")])
        is_retry = "retry" in f"{arguments.get('which')} {arguments.get('invocation_command')}".split()
        if is_retry or arguments.get("state") or any(word in selection for word in _VARYING_SELECTORS):
            return ""
        parts = sorted((one.unique_id, one.checksum.get("checksum"), self._tables_behind(one)) for one in nodes)
        return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _unquoted_name(node: Node) -> str:
    return ".".join(filter(None, [node.database, node.schema, node.alias or node.name]))


def _outermost(inlets: list[str], outlets: list[str]) -> tuple[list[str], list[str]]:
    """The sources first, then the models that nothing reads, and then the others from last to first."""
    read, written = set(inlets), set(outlets)
    sources = [one for one in inlets if one not in written][: MAX_DBT_EDGES // 2]
    models = [one for is_read in (False, True) for one in reversed(outlets) if (one in read) is is_read]
    return sources, models[: MAX_DBT_EDGES - len(sources)]
