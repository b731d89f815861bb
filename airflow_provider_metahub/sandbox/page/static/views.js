// The views: an entity, the catalog's recent activity, and a link that leads nowhere.

import { address, breakable, button, caption, code, dotted, html, link, result, section, table } from "./elements.js";
import { count, counted, duration, moment } from "./format.js";

const FIRST_SOURCES = 8;
const FIRST_CHANGES = 3;

const time = (ms) => ms != null && html("time", {}, moment(ms));
const title = (text) => html("h1", { tabindex: -1 }, breakable(text));
const chips = (kind, names) => names.map((name) => html("span", { class: `chip ${kind}`, title: kind }, name));

/** Says what is left out, and offers it. */
const cut = (text, onclick) => html("p", { class: "cut", "data-key": "cut" }, `${text} `, button(onclick, "Show more"));

function folded(items, first) {
  const rest = items.slice(first);
  const summary = html("summary", {}, `and ${count(rest.length)} more`);
  return [items.slice(0, first), rest.length > 0 && html("details", {}, summary, rest)];
}

/** Says how many new rows wait while the reader is in the list. */
function newer(activity, list, noun, actions) {
  const number = activity.waiting?.[list];
  return number > 0 && button(() => actions.showNewer(list), `Show ${counted(number, `newer ${noun}`)}`);
}

function runs(activity, actions) {
  const rows = activity.runs.map((run) => [run.urn, result(run.result), run.of && link(run.of), breakable(run.name),
    time(run.start), run.duration != null && html("time", {}, duration(run.duration)), String(run.attempt)]);
  return section("Runs", [
    table(["Result", "Task or DAG", "Run", "Started", "Took", "Attempt"], rows, "No runs yet."),
    activity.moreRuns > 0 && cut(`${counted(activity.moreRuns, "older run")} not shown.`, () => actions.showOlder("runs")),
  ], newer(activity, "runs", "run", actions));
}

function events(activity, actions) {
  const rows = activity.events.map((event) => [event.position, time(event.time), link(event.entity), code(event.aspect),
    folded(event.changes.map((change) => html("div", {}, change)), FIRST_CHANGES)]);
  const older = `${counted(activity.moreEvents, "older event")} not shown.`;
  return section("Recent events", [
    table(["Time", "Entity", "Aspect", "Change"], rows, "Nothing has been written yet."),
    activity.moreEvents > 0 && cut(older, () => actions.showOlder("events")),
  ], newer(activity, "events", "event", actions));
}

export function overview(activity, actions) {
  const hint = "Pick a dataset, DAG or task to see its lineage. This page follows what is written to the sandbox.";
  return [html("header", {}, title("Recent activity"), html("p", { class: "faint" }, hint)),
    runs(activity, actions), events(activity, actions)];
}

export function badLink(urn) {
  return [html("header", {}, title("Not a valid link"),
    html("p", {}, code(urn), " is not the URN of an entity. Part of the link may have been lost when it was copied."),
    html("p", {}, "Search for the name, or go to the ", html("a", { href: "#" }, "recent activity"), "."))];
}

function heading(entity) {
  const state = entity.removed ? ["soft-deleted"] : entity.stored ? [] : ["nothing is stored about it"];
  return html("header", {},
    html("p", { class: "faint", "data-key": "caption" }, dotted(caption(entity, link), entity.result && result(entity.result))),
    title(entity.name),
    entity.description && html("p", { class: "description", "data-key": "description" }, entity.description),
    html("p", {}, chips("state", state), chips("owner", entity.owners), chips("tag", entity.tags),
      chips("term", entity.glossaryTerms)));
}

function traceNote(entity, graph, column) {
  if (!column) return graph.columnEdges.length > 0 && "Pick a column to trace it";
  const isKnown = entity.columns.some(({ name }) => name === column);
  const words = !isKnown ? "There is no column " : graph.columnEdges.some((edge) => edge.traced) ? "Tracing "
    : "No lineage is known for ";
  return dotted([words, code(column)], html("a", { href: address(entity.urn) }, "stop tracing"));
}

function lineage(entity, graph, column, actions) {
  if (graph.nodes.every((node) => node.urn === entity.urn) && !graph.columnEdges.length) {
    return section("Lineage", html("p", { class: "empty" }, "No lineage is known."), traceNote(entity, graph, column));
  }
  const more = (number, noun, kind) =>
    number > 0 && cut(`${counted(number, noun)} not drawn.`, () => actions.expand(kind, entity.urn));
  return section("Lineage", [
    more(graph.moreTasks, "more task", "tasks"), more(graph.moreTraced, "more traced column", "trace"),
    html("div", { id: "graph", "data-key": "graph", "data-slot": "" }),
  ], traceNote(entity, graph, column));
}

function checks(entity) {
  const rows = entity.checks.map((check) =>
    [check.urn, result(check.result), breakable(check.name), dotted(...check.columns.map(code)), time(check.time)]);
  return section("Checks", table(["Result", "Check", "Columns", "Last run"], rows));
}

function tasks(entity) {
  const rows = entity.tasks.map((task) => [task.urn, link(task), result(task.result)]);
  return section("Tasks", table(["Task", "Last result"], rows), counted(rows.length, "task"));
}

function columns(entity, chosen) {
  const source = (each) => html("a", { class: "source", href: address(each.urn, each.column) },
    html("span", { class: "faint" }, breakable(`${each.name}.`)), each.column);
  const rows = entity.columns.map((column) => [column.name,
    html("a", { href: address(entity.urn, column.name), "aria-current": column.name === chosen || null }, code(column.name)),
    column.type, column.description, folded(column.sources.map(source), FIRST_SOURCES)]);
  return section("Columns", table(["Name", "Type", "Description", "Comes from"], rows, "No columns are known."));
}

function stored(entity, actions) {
  const ontoggle = (event) => actions.loadAspect(event.target);
  const aspects = entity.aspects.map((name) =>
    html("details", { ontoggle, "data-key": name }, html("summary", {}, code(name)), html("pre", { "data-slot": "" })));
  return section("Stored aspects", html("div", { class: "aspects" }, html("p", {}, code(entity.urn)), aspects));
}

export function entityView({ entity, graph, activity, column }, actions) {
  const properties = Object.entries(entity.properties).map(([name, value]) => [name, code(name), value]);
  return [
    heading(entity),
    lineage(entity, graph, column, actions),
    entity.checks.length > 0 && checks(entity),
    entity.tasks.length > 0 && tasks(entity),
    entity.type === "dataset" && columns(entity, column),
    runs(activity, actions),
    properties.length > 0 && section("Properties", table(["Name", "Value"], properties)),
    events(activity, actions),
    stored(entity, actions),
  ];
}
