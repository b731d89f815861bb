"""Takes out of a report what is not known to be safe. Nothing is sent or stored before it has been here."""

import re
from collections.abc import Callable, Iterator
from concurrent.futures import wait
from itertools import islice

from msgspec.structs import replace

from airflow_provider_metahub.lineage.budget import MAX_COLUMN_EDGES
from airflow_provider_metahub.lineage.guards import begin, contained
from airflow_provider_metahub.lineage.masking import bare_uri, clean_urls, mask_credentials, mask_literals
from airflow_provider_metahub.lineage.proposals.script_lineage import Describe, ScriptReader
from airflow_provider_metahub.lineage.report import Check, Column, Dag, Observed, Report, Run, Script, Task
from airflow_provider_metahub.lineage.settings import Settings
from airflow_provider_metahub.transport import Deadline

_MAX_STATEMENTS, _MAX_STATEMENT_CHARACTERS, _MAX_SHOWN_CHARACTERS = 50, 20_000, 100_000
_MAX_REREAD_CHARACTERS = 200_000
_MAX_GAPS = 20
_ERROR_CLASS = re.compile(r"\w+(?=: |$)")
_WITHHELD = "/* This statement is not shown, since its values could not be told from its names. */"


class Safety:
    """`hide` masks the secrets that Airflow knows. A report that is already safe stays as it is."""

    def __init__(self, settings: Settings, reader: ScriptReader, hide: Callable[[str], str]) -> None:
        self._settings = settings
        self._reader = reader
        self._hide = hide

    def made_safe(self, report: Report, deadline: Deadline, describe: Describe | None = None) -> Report:
        """SQL that cannot be read by the deadline is left out. `describe` gives the catalog's schemas."""
        return replace(
            report,
            dag=_dag(report.dag),
            tasks=tuple(map(_task, report.tasks)),
            runs=tuple(map(self._run, report.runs)),
            observed=report.observed and self.observed(report.observed, deadline, describe),
        )

    def _run(self, run: Run) -> Run:
        error = run.error
        if error and self._settings.capture_errors == "class":
            error = found[0] if (found := _ERROR_CLASS.match(error)) else None
        return replace(run, url=run.url and clean_urls(run.url), error=error and mask_credentials(error))

    def observed(self, observed: Observed, deadline: Deadline, describe: Describe | None = None) -> Observed:
        unread = [script for script in observed.scripts if not script.found]
        read: list[Observed] = []
        if unread:
            wait([begin(lambda: self._read_all(unread, deadline, describe, read))], deadline.remaining)
        # The thread may still be at work.
        read = read.copy()
        if len(read) < len(unread):
            read.append(
                Observed(is_cut_off=True, gaps=("some SQL gives no lineage, since it could not be read in time",))
            )
        observed = sum(read, replace(observed, scripts=tuple(script for script in observed.scripts if script.found)))
        columns = [
            Column(bare_uri(one.upstream), one.upstream_column, bare_uri(one.downstream), one.downstream_column)
            for one in observed.columns[:MAX_COLUMN_EDGES]
        ]
        return replace(
            observed,
            inlets=tuple(map(bare_uri, observed.inlets)),
            outlets=tuple(map(bare_uri, observed.outlets)),
            columns=tuple(columns),
            checks=tuple(map(self._check, observed.checks)),
            rows={bare_uri(reference): count for reference, count in observed.rows.items()},
            gaps=tuple(map(self._hide, observed.gaps[:_MAX_GAPS])),
        )

    def _read_all(
        self, scripts: list[Script], deadline: Deadline, describe: Describe | None, read: list[Observed]
    ) -> None:
        # Only a task that ran SQL pays for the parser.
        from airflow_provider_metahub.lineage.script_reading import ScriptReading

        for one in ScriptReading(self._reader, deadline, describe).read_all(scripts):
            with contained("reading a task's SQL"):
                script = self._shown(replace(one.script, checks=tuple(map(self._check, one.script.checks))))
                read.append(Observed(scripts=(script,), columns=one.columns, is_cut_off=one.is_cut_off, gaps=one.gaps))

    def _check(self, check: Check) -> Check:
        if check.dbt_test:
            return check
        name, description = (text and self._hide(clean_urls(text)) for text in (check.name, check.description))
        return replace(check, name=name, description=description, dataset=check.dataset and bare_uri(check.dataset))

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
