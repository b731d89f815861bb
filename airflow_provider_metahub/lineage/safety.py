"""Takes out of a report what is not known to be safe. Nothing is sent or stored before it has been here."""

import logging
import re
from collections.abc import Callable, Iterator
from concurrent.futures import wait
from itertools import islice

from msgspec.structs import replace

from airflow_provider_metahub.lineage.budget import MAX_COLUMN_EDGES, MAX_PARSED_TABLES
from airflow_provider_metahub.lineage.guards import begin, contained
from airflow_provider_metahub.lineage.masking import bare_uri, clean_urls, mask_credentials, mask_literals
from airflow_provider_metahub.lineage.proposals.script_lineage import ScriptReader
from airflow_provider_metahub.lineage.report import Column, Dag, Found, Observed, Report, Run, Script, Task
from airflow_provider_metahub.lineage.settings import Settings
from airflow_provider_metahub.transport import Deadline

log = logging.getLogger(__name__)

_MAX_STATEMENTS, _MAX_STATEMENT_CHARACTERS, _MAX_SHOWN_CHARACTERS = 50, 20_000, 100_000
_MAX_REREAD_CHARACTERS = 200_000
_PARSE_SECONDS = 5
_ERROR_CLASS = re.compile(r"\w+(?=: |$)")
_WITHHELD = "/* This statement is not shown, since its values could not be told from its names. */"


class Safety:
    """`hide` masks the secrets that Airflow knows. A report that is already safe stays as it is."""

    def __init__(self, settings: Settings, reader: ScriptReader, hide: Callable[[str], str]) -> None:
        self._settings = settings
        self._reader = reader
        self._hide = hide

    def made_safe(self, report: Report, deadline: Deadline) -> Report:
        """SQL that cannot be read by the deadline is left out."""
        return replace(
            report,
            dag=_dag(report.dag),
            tasks=tuple(map(_task, report.tasks)),
            runs=tuple(map(self._run, report.runs)),
            observed=report.observed and self._observed(report.observed, deadline),
        )

    def _run(self, run: Run) -> Run:
        error = run.error
        if error and self._settings.capture_errors == "class":
            error = found[0] if (found := _ERROR_CLASS.match(error)) else None
        return replace(run, url=run.url and clean_urls(run.url), error=error and mask_credentials(error))

    def _observed(self, observed: Observed, deadline: Deadline) -> Observed:
        read = [(script, False) for script in observed.scripts if script.found]
        if unread := [script for script in observed.scripts if not script.found]:
            wait([begin(lambda: self._read_all(unread, deadline, read))], deadline.remaining)
        # The thread may still be at work.
        read = read.copy()
        if len(read) < len(observed.scripts):
            log.warning("Some SQL gives no lineage, since it could not be read in time")
        columns = [
            Column(bare_uri(one.upstream), one.upstream_column, bare_uri(one.downstream), one.downstream_column)
            for one in observed.columns[:MAX_COLUMN_EDGES]
        ]
        return replace(
            observed,
            inlets=tuple(map(bare_uri, observed.inlets)),
            outlets=tuple(map(bare_uri, observed.outlets)),
            columns=tuple(columns),
            scripts=tuple(script for script, _ in read),
            is_cut_off=observed.is_cut_off or len(read) < len(observed.scripts) or any(cut for _, cut in read),
        )

    def _read_all(self, scripts: list[Script], deadline: Deadline, read: list[tuple[Script, bool]]) -> None:
        # The parser gives up columns at about this time, and then needs as long again to find the tables.
        seconds = min(_PARSE_SECONDS, deadline.remaining * 0.4) / len(scripts)
        tables = columns = 0
        for script in scripts:
            with contained("reading a task's SQL"):
                parsed = self._reader.parse(script, script.statements, seconds)
                found = self._reader.found(script, parsed)
                tables += len({*found.inputs, *found.outputs, *found.effects})
                columns += len(found.columns)
                is_too_wide = tables > MAX_PARSED_TABLES
                if is_too_wide:
                    log.warning("Some SQL gives no lineage, since it names over %d tables", MAX_PARSED_TABLES)
                    found = Found()
                elif columns > MAX_COLUMN_EDGES:
                    found = replace(found, columns=(), wanted_schemas=())
                for problem in () if found.wanted_schemas else parsed.problems:
                    log.info("The lineage of this SQL is incomplete: %s", problem)
                read.append(
                    (self._shown(replace(script, found=found, parsed=parsed)), parsed.is_cut_off or is_too_wide)
                )

    def _shown(self, script: Script) -> Script:
        is_reread = script.found and script.found.wanted_schemas
        is_short = sum(map(len, script.statements)) <= _MAX_REREAD_CHARACTERS
        shown = tuple(islice(self._shown_statements(script), _MAX_STATEMENTS))
        redacted = None
        if is_reread and not (self._settings.capture_sql == "redacted" and _is_whole(script)):
            texts = script.statements if is_short else ()
            redacted = tuple(self._redacted(text, script, _MAX_REREAD_CHARACTERS) for text in texts)
        return replace(script, statements=shown, redacted=redacted)

    def _shown_statements(self, script: Script) -> Iterator[str]:
        room = 0 if self._settings.capture_sql == "none" else _MAX_SHOWN_CHARACTERS
        for text in script.statements:
            if room <= 0:
                return
            if self._settings.capture_sql == "redacted":
                yield self._redacted(text, script, _MAX_STATEMENT_CHARACTERS)
            else:
                # More is masked than is shown, so that the cut does not divide a secret.
                masked = self._hide(mask_literals(text[: 2 * _MAX_STATEMENT_CHARACTERS], self._hide))
                yield mask_credentials(masked)[:_MAX_STATEMENT_CHARACTERS]
            room -= min(len(text), _MAX_STATEMENT_CHARACTERS)

    def _redacted(self, text: str, script: Script, max_characters: int) -> str:
        # Only a task that ran SQL pays for the parser.
        from airflow_provider_metahub.sql.redaction import redact_sql

        redacted = redact_sql(text, self._reader.platform_of(script), max_characters)
        return _WITHHELD if redacted is None else self._hide(redacted)


def _is_whole(script: Script) -> bool:
    lengths = [len(text) for text in script.statements]
    is_few = len(lengths) <= _MAX_STATEMENTS and sum(lengths) <= _MAX_SHOWN_CHARACTERS
    return is_few and max(lengths, default=0) <= _MAX_STATEMENT_CHARACTERS


def _dag(dag: Dag) -> Dag:
    tags = tuple(map(clean_urls, dag.tags))
    return replace(dag, name=_prose(dag.name), description=_prose(dag.description), url=_prose(dag.url), tags=tags)


def _task(task: Task) -> Task:
    return replace(
        task,
        name=_prose(task.name),
        description=_prose(task.description),
        url=_prose(task.url),
        inlets=tuple(map(bare_uri, task.inlets)),
        outlets=tuple(map(bare_uri, task.outlets)),
    )


def _prose(text: str | None) -> str | None:
    return text and clean_urls(text)
