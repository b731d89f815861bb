"""The lineage of one script: as a task finds it, and as the catalog's schemas complete it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from msgspec.structs import replace

from airflow_provider_metahub.lineage.proposals.dataset_names import DatasetNamer
from airflow_provider_metahub.lineage.report import Column, Found, Script
from airflow_provider_metahub.model.tables import canonical_platform, procedure_urn, procedures_urn
from airflow_provider_metahub.model.urns import Urn, make_dataset_urn

if TYPE_CHECKING:
    from airflow_provider_metahub.sql import SqlLineage
    from airflow_provider_metahub.sql.names import Place

T = TypeVar("T")
Schemas = Mapping[str, Mapping[str, str]]
Describe = Callable[[Sequence[str]], Schemas]
_REREAD_SECONDS = 2


class ScriptReader:
    """`hide` masks the secrets that Airflow knows."""

    def __init__(self, namer: DatasetNamer, hide: Callable[[str], str] = str) -> None:
        self._namer = namer
        self._hide = hide

    def platform_of(self, script: Script) -> str:
        return canonical_platform(self._namer.rule_of(script).platform or script.platform)

    def is_placed_by_rule(self, script: Script) -> bool:
        return self._namer.rule_of(script).default_schema is not None

    def database_of(self, script: Script) -> str | None:
        return self._namer.rule_of(script).database or script.database

    def parse(self, script: Script, statements: Sequence[str], seconds: float) -> "SqlLineage":
        # Only a task that ran SQL pays for the parser.
        from airflow_provider_metahub.sql import parse_lineage

        rule = self._namer.rule_of(script)
        return parse_lineage(
            statements,
            self.platform_of(script),
            default_db=self.database_of(script),
            default_schema=rule.default_schema or script.search_path or script.schema,
            platform_instance=rule.platform_instance,
            env=self._namer.env_of(rule),
            lowercase=rule.lowercase,
            timeout_seconds=seconds,
            row_counts=script.row_counts,
            temporary_tables=script.temporary,
        )

    def found(self, script: Script, parsed: "SqlLineage") -> Found:
        destination, platform = self._destination(script), self.platform_of(script)
        names = {
            urn: self._without_secrets(urn, platform) for urn in {*parsed.inputs, *parsed.outputs, *parsed.effects}
        }
        # The columns of a query's result lead nowhere.
        is_told = parsed.outputs or destination or not parsed.wanted_schemas
        return Found(
            inputs=tuple(names[urn] for urn in parsed.inputs),
            outputs=(*(names[urn] for urn in parsed.outputs), *filter(None, [destination])),
            columns=tuple(
                Column(names[edge.upstream], edge.upstream_column, downstream, edge.downstream_column)
                for edge in parsed.columns
                if (downstream := names[edge.downstream] if edge.downstream else destination)
            ),
            effects={names[urn]: effect for urn, effect in parsed.effects.items()}
            | ({destination: "INSERT"} if destination else {}),
            wanted_schemas=tuple(parsed.wanted_schemas),
            rows={names[urn]: count for urn, count in parsed.rows.items()},
            problems=tuple(map(self._hide, parsed.problems)) if is_told else (),
            calls=script.found.calls if script.found else (),
        )

    def procedure(self, script: Script, place: "Place", arguments: str | None) -> str:
        rule, platform = self._namer.rule_of(script), self.platform_of(script)
        flow = procedures_urn(platform, place.database, place.schema, self._namer.env_of(rule), rule.platform_instance)
        return procedure_urn(flow, place.table, arguments)

    def completed(self, script: Script, schemas: Schemas) -> Found:
        found = script.found or Found()
        if not any(urn in schemas for urn in found.wanted_schemas):
            return found
        if script.parsed is None:
            return self._reread(script, found, schemas)
        return self.found(script, script.parsed.with_schemas(schemas))

    def _reread(self, script: Script, found: Found, schemas: Schemas) -> Found:
        """The outbox has the SQL without its literals, so only the difference that the schemas make counts."""
        parsed = self.parse(script, script.statements if script.redacted is None else script.redacted, _REREAD_SECONDS)
        before, after = self.found(script, parsed), self.found(script, parsed.with_schemas(schemas))
        known = {*found.inputs, *found.outputs, *found.effects, *found.wanted_schemas}
        columns = _changed(found.columns, before.columns, after.columns)
        effects = _changed(found.effects.items(), before.effects.items(), after.effects.items())
        return replace(
            found,
            inputs=tuple(known & _changed(found.inputs, before.inputs, after.inputs)),
            outputs=tuple(known & _changed(found.outputs, before.outputs, after.outputs)),
            columns=tuple(one for one in columns if {one.upstream, one.downstream} <= known),
            effects={urn: effect for urn, effect in effects if urn in known},
            rows=dict(_changed(found.rows.items(), before.rows.items(), after.rows.items())),
            problems=tuple(one for one in found.problems if one in after.problems or one not in before.problems),
        )

    def _destination(self, script: Script) -> str | None:
        if script.destination is None:
            return None
        parts = [script.database or "", *script.destination.split(".")]
        return self._namer.table(script.platform, parts, self._namer.rule_of(script))

    def _without_secrets(self, urn: str, platform: str) -> str:
        """A file's name comes from a literal. A table's stays as it is, even if it is also somebody's password."""
        if urn.startswith(f"urn:li:dataset:(urn:li:dataPlatform:{platform},"):
            return urn
        store, name, env = Urn.parse(urn).parts
        return urn if (hidden := self._hide(name)) == name else make_dataset_urn(store, hidden, env)


def schemas_in(urns: Iterable[str], aspect: Callable[[str, str], Mapping[str, Any]]) -> Schemas:
    return {
        urn: {field["fieldPath"]: field.get("nativeDataType", "") for field in fields}
        for urn in urns
        if (fields := aspect(urn, "schemaMetadata").get("fields"))
    }


def _changed(found: Iterable[T], before: Iterable[T], after: Iterable[T]) -> set[T]:
    before, after = set(before), set(after)
    return (set(found) - (before - after)) | (after - before)
