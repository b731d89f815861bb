// Shows what the address asks for, and again whenever the catalog changes.

import { Activity } from "./activity.js";
import { get, latest, setToken } from "./api.js";
import { byId } from "./elements.js";
import { Graph } from "./graph/graph.js";
import { patch } from "./patch.js";
import { Search } from "./search.js";
import { badLink, entityView, overview } from "./views.js";

const POLL_MS = 2000;

let version = null;
let visit = null;

/** What the reader has done since opening an entity. `column` is the one on show, and undefined before the first. */
const newVisit = (urn) => ({ urn, activity: new Activity(), expansions: [], column: undefined, graph: null });

const actions = {
  expand(kind, urn) {
    visit.expansions.push([kind, urn]);
    show();
  },
  showOlder(list) {
    visit.activity.extend(list);
    show();
  },
  showNewer(list) {
    visit.activity.release(list);
    show();
  },
  async loadAspect(details) {
    if (!details.open) return;
    const value = await get("aspect", { urn: visit.urn, name: details.dataset.key }).catch(report);
    if (value) patch(details.querySelector("pre"), [new Text(JSON.stringify(value, null, 2))]);
  },
};

function report(error) {
  const message = error?.message ?? "";
  byId("login").hidden = error?.status !== 401;
  if (byId("trouble").textContent !== message) byId("trouble").textContent = message;
  byId("trouble").hidden = !message;
  // The next poll tries again.
  if (error) version = null;
}

async function load({ urn, expansions }, column, signal) {
  try {
    const [lists, entity, graph] = await Promise.all([
      get("activity", { urn, ...visit.activity.limits }, signal),
      urn && get("entity", { urn }, signal),
      urn && get("graph", { urn, column, expand: JSON.stringify(expansions) }, signal),
    ]);
    const activity = visit.activity.update(lists);
    const parts = urn ? entityView({ entity, graph, activity, column }, actions) : overview(activity, actions);
    return { parts, graph, title: entity?.name };
  } catch (error) {
    if (error.status === 400) return { parts: badLink(urn), title: "Not a valid link" };
    // What was on show must not pass for the entity in the address.
    if (!signal.aborted && visit.column === undefined) byId("view").replaceChildren();
    throw error;
  }
}

const show = latest(async (signal) => {
  const { urn = "", column = "" } = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  const isFirst = !visit;
  if (urn !== visit?.urn) visit = newVisit(urn);
  const { parts, graph, title } = await load(visit, column, signal);
  const [isOpening, isNewTrace] = [visit.column === undefined, column !== visit.column];
  visit.column = column;
  if (isOpening) {
    byId("view").replaceChildren();
    search.unfold(!urn);
  }
  report(null);
  patch(byId("view"), parts);
  document.querySelectorAll(".aspects details").forEach(actions.loadAspect);
  document.title = [title, "Metahub sandbox"].filter(Boolean).join(" · ");
  search.mark(urn);
  if (isOpening) goToTop(!isFirst);
  drawGraph(graph, isNewTrace);
}, report);

function goToTop(takesFocus) {
  for (const pane of [document.querySelector("main"), document.documentElement]) pane.scrollTop = 0;
  if (takesFocus) document.querySelector("h1").focus({ preventScroll: true });
}

function drawGraph(graph, isNewTrace) {
  const slot = byId("graph");
  byId("skip").hidden = !slot;
  if (!slot) return;
  const isNew = visit.graph?.element !== slot;
  if (isNew) visit.graph = new Graph(slot, visit.urn, actions.expand);
  visit.graph.draw(graph, visit.column);
  if (isNew || (isNewTrace && visit.column)) visit.graph.frame();
  if (isNewTrace && visit.column) {
    slot.closest("section").scrollIntoView({ block: "nearest" });
    visit.graph.focus();
  }
}

async function follow() {
  try {
    const before = version;
    ({ version } = await get("version"));
    if (version !== before) await Promise.all([search.refresh(), show()]);
  } catch (error) {
    report(error);
  }
  setTimeout(follow, POLL_MS);
}

const search = new Search(report);
byId("login").addEventListener("submit", (event) => {
  event.preventDefault();
  setToken(event.target.token.value);
  search.refresh();
  show();
});
byId("skip").addEventListener("click", () => {
  byId("graph").scrollIntoView({ block: "nearest" });
  visit.graph.focus();
});
addEventListener("hashchange", show);
// The boxes are bigger for a finger, and then need a new layout.
matchMedia("(pointer: coarse)").addEventListener("change", show);
follow();
