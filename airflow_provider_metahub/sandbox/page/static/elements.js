// Building blocks. Text from the catalog only ever becomes a text node, never markup.

const TYPES = { dataFlow: "DAG", dataJob: "Task", dataProcessInstance: "Run", corpuser: "User", corpGroup: "Group" };

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node[name] = value;
    else if (value != null) node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child) node.append(child);
  return node;
}

export const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const byId = (id) => document.getElementById(id);

export const address = (urn, column) => `#${new URLSearchParams(column ? { urn, column } : { urn })}`;

/** Lets a long name wrap after its dots, slashes and underscores. */
export const breakable = (name) => name.split(/(?<=[._/])/).map((part, index) => [index > 0 && html("wbr"), part]);

export const link = (card) => html("a", { href: address(card.urn) }, breakable(card.name));

export const code = (text) => html("code", {}, text);

export const dotted = (...parts) => parts.filter(Boolean).map((part, index) => [index > 0 && " · ", part]);

/** `glossaryTerm` is a "Glossary term". */
export const typeName = (type) => TYPES[type] ??
  type.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`).replace(/^ml|^./, (start) => start.toUpperCase());

/** `mention` says how to show a task's DAG. */
export const caption = (card, mention = (dag) => dag.name) =>
  dotted(typeName(card.type), card.platform, card.dag && mention(card.dag), (card.dag ?? card).scope);

export const button = (onclick, ...label) => html("button", { onclick, type: "button" }, label);

export function result(type, text) {
  const words = text ?? type?.toLowerCase().replaceAll("_", " ") ?? "not run yet";
  return html("span", { class: "result", "data-result": type ?? "NONE" }, words);
}

export function section(title, body, note) {
  const head = html("div", { class: "bar" }, html("h2", {}, title), note && html("span", { class: "faint" }, note));
  return html("section", { "aria-label": title, "data-key": title }, head, body);
}

/** Each row is its key, followed by its cells. */
export function table(headings, rows, empty) {
  if (!rows.length) return html("p", { class: "empty" }, empty);
  const head = html("thead", {}, html("tr", {}, headings.map((text) => html("th", {}, text))));
  const body = rows.map(([key, ...cells]) =>
    html("tr", { "data-key": key }, cells.map((cell, index) => html("td", { "data-label": headings[index] }, cell))));
  return html("div", { class: "rows" }, html("table", {}, head, html("tbody", {}, body)));
}
