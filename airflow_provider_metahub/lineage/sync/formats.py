"""A diff as text for a terminal, as Markdown for a pull request, and as JSON."""

import re
from collections.abc import Callable, Iterable, Iterator

import msgspec

from airflow_provider_metahub.config.printable import one_line, printable_json
from airflow_provider_metahub.lineage.summary import counted
from airflow_provider_metahub.lineage.sync.diffing import (
    Dependent,
    Diff,
    Difference,
    TaskDifference,
    label_of,
    task_differences,
)
from airflow_provider_metahub.lineage.sync.syncing import Synced
from airflow_provider_metahub.model.urns import Urn

# GitHub takes a comment of 65,536 characters.
_MAX_MARKDOWN_CHARACTERS = 60_000
_MAX_DEPENDENTS_IN_MARKDOWN = 50

# How deep it is, with 0 for a heading, and its text.
_Line = tuple[int, str]
_Quote = Callable[[str], str]


def as_text(diff: Diff) -> str:
    return "\n".join([*_indented(_lines(diff, one_line, None)), "", _verdict(diff)]).lstrip("\n")


def as_markdown(diff: Diff) -> str:
    lines, room = [f"### Lineage: {_verdict(diff)}"], _MAX_MARKDOWN_CHARACTERS
    for depth, text in _lines(diff, _code, _MAX_DEPENDENTS_IN_MARKDOWN):
        line = f"{'  ' * (depth - 1)}- {text}" if depth else f"\n#### {text}\n"
        if (room := room - len(line) - 1) < 0:
            lines.append("\nThe rest does not fit into a comment. `metahub diff` prints all of it.")
            break
        lines.append(line)
    return "\n".join(lines)


def as_json(diff: Diff) -> str:
    return printable_json(msgspec.json.format(msgspec.json.encode(diff)).decode())


def dry_run_text(synced: Synced) -> str:
    lines: list[_Line] = [(1, f"- DAG {one_line(Urn.parse(flow).parts[1])}") for flow in synced.pruned]
    for change in synced.changes:
        sign = "+" if change.before is None else "-" if change.after is None else "~"
        lines.append((1, f"{sign} task {one_line(label_of(change.urn))}"))
        lines += (line for one in task_differences([change]) for line in _edges(one, one_line))
    return "\n".join("  " * (depth - 1) + text for depth, text in lines)


def _verdict(diff: Diff) -> str:
    if diff.breaks:
        dependents = {one.urn for removal in diff.removed for one in removal.dependents}
        return f"{counted(diff.breaks, 'removal')} would break {counted(len(dependents), 'dependent')}."
    verdict = "Nothing breaks" if diff.added or diff.removed or diff.tasks else "No change"
    unknown = sum(one.is_relevant for one in diff.unknown)
    return f"{verdict}, but {counted(unknown, 'task')} could not be fully compared." if unknown else f"{verdict}."


def _lines(diff: Diff, quote: _Quote, max_dependents: int | None) -> Iterator[_Line]:
    def listed(differences: Iterable[Difference]) -> list[_Line]:
        return [line for one in differences for line in _difference(one, quote, max_dependents)]

    unknown = [one for one in diff.unknown if one.is_relevant]
    sections = {
        "Removed, and still needed": listed(one for one in diff.removed if one.dependents),
        "Removed": listed(one for one in diff.removed if not one.dependents),
        "Added": listed(diff.added),
        "Only a run can tell": [(1, f"task {quote(one.name)}: {quote('; '.join(one.reasons))}") for one in unknown],
        "Notes": [(1, one_line(note)) for note in diff.notes],
        "Edges": [line for one in diff.tasks for line in ((1, f"task {quote(one.name)}"), *_edges(one, quote))],
    }
    for title, lines in sections.items():
        yield from [(0, title), *lines] if lines else ()


def _difference(difference: Difference, quote: _Quote, max_dependents: int | None) -> Iterator[_Line]:
    by = ", ".join(quote(one.name) for one in difference.by)
    yield 1, f"{difference.kind} {quote(difference.name)}" + (f", by {by}" if by else "")
    shown = difference.dependents[:max_dependents]
    yield from ((2, _dependent(one, quote)) for one in shown)
    if more := len(difference.dependents) - len(shown):
        yield 2, f"and {more:,} more"
    yield from ((2, f"no break: task {quote(one.name)} changes with it") for one in difference.updated)


def _dependent(dependent: Dependent, quote: _Quote) -> str:
    owners = f"owned by {', '.join(map(quote, dependent.owners))}" if dependent.owners else "no owner"
    return f"{'breaks' if dependent.is_sure else 'may break'} {dependent.kind} {quote(dependent.name)} ({owners})"


def _edges(task: TaskDifference, quote: _Quote) -> Iterator[_Line]:
    yield from ((2, f"no longer: {quote(text)}") for text in task.removed)
    yield from ((2, f"now: {quote(text)}") for text in task.added)


def _indented(lines: Iterable[_Line]) -> Iterator[str]:
    return ("  " * depth + text if depth else f"\n{text}:" for depth, text in lines)


def _code(text: str) -> str:
    """In a code span nothing is markup, a link or a mention."""
    text = one_line(text)
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text or not text else f"{fence}{text}{fence}"
