"""Lets a task, or an extractor for its operator, say what it read, wrote and checked.

None of these functions raises, and while lineage is off they do nothing.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

from airflow_provider_metahub.errors import ConfigError, MetahubError
from airflow_provider_metahub.lineage.capture import journal
from airflow_provider_metahub.lineage.capture.sites import Site, overrides_in
from airflow_provider_metahub.lineage.entities import reference_of

if TYPE_CHECKING:
    from airflow_provider_metahub.lineage.report import Column

F = TypeVar("F", bound=Callable[[Any], object])

EXTRACTORS: dict[str, Callable[[Any], object]] = {}


def record(
    *, inputs: Any = (), outputs: Any = (), columns: Mapping[Any, Any] | None = None, rows: int | None = None
) -> None:
    """Say that the task read `inputs` and wrote `outputs`: each a URI, a URN, a `Dataset`, an `Asset`, or a list.

    `columns` maps a column that was written to the one that it was made from, or to a list of them. A column is a pair
    of dataset and name, or only a name where the call has one input or one output. `rows` were written to each output.
    """
    if notes := journal.current:
        with _noting(notes, "record"):
            read, written = _references(inputs), _references(outputs)
            edges = list(_edges(columns or {}, read, written))
            for reference in (*read, *(edge.upstream for edge in edges)):
                notes.put(notes.inputs, reference, "record")
            for reference in (*written, *(edge.downstream for edge in edges)):
                notes.put(notes.outputs, reference, "record")
            for edge in edges:
                notes.put(notes.columns, edge)
            for reference in written if rows is not None else ():
                notes.put(notes.rows, reference, notes.rows.get(reference, 0) + _count(rows))


def record_sql(
    sql: str | Iterable[str],
    conn_id: str | None = None,
    *,
    platform: str | None = None,
    database: str | None = None,
    schema: str | None = None,
    rows: int | None = None,
) -> None:
    """Say that the task ran this SQL, on an Airflow connection or else on a `platform`, such as `snowflake`."""
    if notes := journal.current:
        with _noting(notes, "record_sql"):
            if not (conn_id or platform):
                raise ConfigError("it needs a conn_id or a platform")
            site = Site(conn_id, platform, overrides_in({"database": database, "schema": schema}))
            texts = sql if isinstance(sql, list | tuple) else [sql]
            for text in texts:
                count = -1 if rows is None or len(texts) > 1 else _count(rows)
                notes.statements.channel(site).add(text, count, "record_sql")


def record_check(
    dataset: Any, name: str, passed: bool, *, column: str | None = None, description: str | None = None
) -> None:
    """Give the result of a check, which becomes an assertion on the dataset even if the task then fails."""
    if notes := journal.current:
        from airflow_provider_metahub.lineage.report import Check

        with _noting(notes, "record_check"):
            for reference in _references(dataset):
                # Of several results under one name, a failure counts.
                earlier = notes.checks.get(key := (reference, str(name)))
                has_passed = bool(passed) and (earlier is None or earlier.result == "SUCCESS")
                check = Check(
                    name=str(name),
                    result="SUCCESS" if has_passed else "FAILURE",
                    dataset=reference,
                    column=column and str(column),
                    description=description and str(description),
                )
                notes.put(notes.checks, key, check)


def record_dbt(folder: str | os.PathLike[str]) -> None:
    """Read now the `manifest.json` and `run_results.json` of a dbt run, from this folder or its `target`."""
    if notes := journal.current:
        from airflow_provider_metahub.lineage.dbt.artifacts import open_manifest, read_results, target_in
        from airflow_provider_metahub.lineage.dbt.invocation import observed_in

        with _noting(notes, "record_dbt"):
            results = read_results(target := target_in(folder))
            with open_manifest(target) as manifest:
                notes.dbt_runs[results.metadata.invocation_id] = observed_in(results, manifest)


def extractor(*operators: type | str) -> Callable[[F], F]:
    """Have a function called with each of these operators, or a subclass, once it has run.

    An operator is a class, its name or its import path. The function calls `record` and its kin.
    """

    def register(function: F) -> F:
        for operator in operators:
            EXTRACTORS[operator if isinstance(operator, str) else path_of(operator)] = function
        return function

    return register


def path_of(kind: type) -> str:
    return f"{kind.__module__}.{kind.__name__}"


@contextmanager
def _noting(notes: journal.Journal, function: str) -> Iterator[None]:
    try:
        yield
    except MetahubError as error:
        notes.miss(f"a call of {function} was left out, since {error}")
    except Exception as error:  # noqa: BLE001 - no failure of lineage fails a task
        notes.miss(
            f"a call of {function} was left out, since an argument is not as it should be ({type(error).__name__})"
        )


def _references(given: Any) -> list[str]:
    is_many = isinstance(given, Iterable) and not isinstance(given, str | os.PathLike) and not hasattr(given, "uri")
    found = [reference_of(item) for item in (given if is_many else [] if given is None else [given])]
    if None in found:
        raise ConfigError("a dataset must be a URI, a URN, a Dataset or an Asset, and a bare name tells no platform")
    return list(filter(None, found))


def _edges(columns: Mapping[Any, Any], read: list[str], written: list[str]) -> "Iterator[Column]":
    from airflow_provider_metahub.lineage.report import Column

    for target, sources in columns.items():
        is_one = isinstance(sources, str) or (isinstance(sources, tuple) and reference_of(sources[0]))
        for source in [sources] if is_one else sources:
            yield Column(*_column(source, read, "input"), *_column(target, written, "output"))


def _column(column: Any, datasets: list[str], side: str) -> tuple[str, str]:
    if not isinstance(column, str):
        dataset, name = column
        return _references(dataset)[0], str(name)
    if len(datasets) != 1:
        raise ConfigError(f"a column needs its dataset, as in (dataset, name), unless the call has one {side}")
    return datasets[0], column


def _count(rows: Any) -> int:
    if not 0 <= (count := int(rows)) < 2**63:
        raise ConfigError("rows must be a count")
    return count
