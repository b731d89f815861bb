// The box of one entity. Names wrap and are never cut, so no two boxes look alike.

import { address, breakable, dotted, html, link, result, typeName } from "../elements.js";
import { count, counted } from "../format.js";

/** `lit` holds the addresses of the traced columns, and `expand(kind, urn)` asks for what is left out. */
export function drawNode(node, { focus, lit, expand }) {
  const more = (kind, text, label) => {
    const onclick = (event) => {
      // The focused box stays in place as the graph grows, and not every browser gives a clicked button the focus.
      event.target.focus({ preventScroll: true });
      expand(kind, node.urn);
    };
    return html("button", { onclick, class: "more", "data-key": kind, "aria-label": `Show ${label} of ${node.name}` }, text);
  };
  const side = (kind, number, text) => number > 0 && more(kind, text, `${count(number)} more ${kind}`);
  const hidden = counted(node.moreColumns, node.columns.length ? "more column" : "column");
  const isTask = node.type === "dataJob";
  const classes = ["node", isTask && "task", node.urn === focus && "focus"].filter(Boolean).join(" ");
  return html("div", { class: classes, "data-key": node.urn, "data-result": isTask ? node.result ?? "NONE" : null },
    html("div", { class: "head", "data-key": "head" },
      html("a", { class: "name", href: address(node.urn), title: node.name }, breakable(node.label)),
      isTask ? aboutTask(node, focus) : aboutData(node)),
    node.columns.length > 0 &&
      html("div", { class: "columns", "data-key": "columns" }, node.columns.map((name) => column(node, name, lit))),
    node.moreColumns > 0 && more("columns", `+${hidden}`, hidden),
    side("upstream", node.moreUpstream, `← ${count(node.moreUpstream)} more upstream`),
    side("downstream", node.moreDownstream, `${count(node.moreDownstream)} more downstream →`));
}

function aboutTask(node, focus) {
  const isElsewhere = node.dag && node.dag.urn !== focus;
  return [isElsewhere && html("span", { class: "place" }, "in ", link(node.dag)), result(node.result)];
}

function aboutData(node) {
  const kind = node.type !== "dataset" && typeName(node.type);
  const place = dotted(kind, node.platform, node.place && breakable(node.place), node.scope !== "PROD" && node.scope);
  return [html("span", { class: "place" }, place), checks(node.checks)];
}

function checks(results) {
  const total = Object.values(results).reduce((sum, number) => sum + number, 0);
  const [failed, passed] = [(results.FAILURE ?? 0) + (results.ERROR ?? 0), results.SUCCESS ?? 0];
  const all = counted(total, "check");
  if (failed) return result("FAILURE", `${count(failed)} of ${all} failed`);
  if (passed < total) return result("NONE", `${count(total - passed)} of ${all} not run`);
  return total > 0 && result("SUCCESS", `${all} passed`);
}

function column(node, name, lit) {
  const href = address(node.urn, name);
  const attributes = { href, class: lit.has(href) ? "column lit" : "column", "aria-label": `${node.name}.${name}` };
  return html("a", { ...attributes, "data-key": name }, breakable(name));
}
