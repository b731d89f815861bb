"""A run's report in words."""

from collections.abc import Iterator, Mapping
from typing import Any

from airflow_provider_metahub.config.printable import one_line

_SHOWN = 10
_ENDINGS = {"SUCCESS": "finished successfully", "FAILURE": "failed", "CANCELLED": "was stopped before the end"}


def summarise(report: Mapping[str, Any]) -> str:
    """Counts, then the first problems of each kind, then the outcome."""
    lines = []
    for side in ("source", "sink"):
        details = report[side]["report"]
        counts = ", ".join(f"{name}={value}" for name, value in details.items() if type(value) is int)
        lines.append(f"{side.title()} ({report[side]['type']}): {counts}")
        for kind in ("failure", "warning"):
            lines.extend(f"  {kind}: {line}" for line in _lines(details, kind))
    return "\n".join([*map(one_line, lines), outcome(report)])


def outcome(report: Mapping[str, Any]) -> str:
    counts = report["counts"]
    is_queued = report["sink"]["report"].get("queued")
    done = f"{counts['records_written']} {'queued' if is_queued else 'written'}"
    if unchanged := counts.get("records_unchanged"):
        done += f", {unchanged} unchanged"
    done = "nothing written (dry run)" if report["dry_run"] else done
    text = (
        f"Run {report['run_id']} {_ENDINGS.get(report['status'], 'has not finished')}: "
        f"{counts['records_read']} records read, {done}, {counts['failures']} failures, "
        f"{counts['warnings']} warnings, in {report['duration_seconds']:.1f} s."
    )
    if is_queued:
        text += " DataHub stores queued records later, and does not report those that it loses."
    if saved := report["sink"]["report"].get("failed_records_file"):
        text += f" The undelivered records are in {saved}; to send them, run a recipe with that file as its source."
    return one_line(text)


def first_problem(report: Mapping[str, Any], kind: str) -> str | None:
    return next((line for side in ("source", "sink") for line in _lines(report[side]["report"], kind)), None)


def problems(details: Mapping[str, Any], kind: str) -> list[tuple[str, str]]:
    """The place and the message of each failure or warning in a source's or a sink's report."""
    return [
        (each["where"], each["message"])
        if "where" in each
        else (each["workunit_id"], each.get("error", each.get(kind)))
        for each in details.get(f"{kind}s", ())
    ]


def _lines(details: Mapping[str, Any], kind: str) -> Iterator[str]:
    """One line a cause: an outage fails every record in the same words."""
    places: dict[str, list[str]] = {}
    for where, message in problems(details, kind):
        places.setdefault(message, []).append(where)
    for message, (first, *others) in list(places.items())[:_SHOWN]:
        yield one_line(f"{first} and others: {message}" if others else f"{first}: {message}")
    if len(places) > _SHOWN:
        yield "there are more; the JSON report lists them"
