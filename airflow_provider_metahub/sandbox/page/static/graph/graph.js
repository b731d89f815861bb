// The lineage graph of one entity: its boxes are drawn, measured, laid out and then joined by edges.

import { address, html, svg } from "../elements.js";
import { count } from "../format.js";
import { patch } from "../patch.js";
import { controlsOf, moveWithKeys, nextInList, setTabStop } from "../roving.js";
import { drawEdges } from "./edges.js";
import { around, cornerOf, isMostlyIn, nearest, overlap } from "./geometry.js";
import { arrange, pairKey } from "./layout.js";
import { drawNode } from "./nodes.js";
import { Viewport } from "./viewport.js";

const ZOOM_STEP = 1.3;
const HELP = "Lineage graph. The arrow keys move between boxes, plus and minus zoom, and 0 fits it all in.";

const middleOf = (element) => element.offsetTop + element.offsetHeight / 2;

export class Graph {
  /** By URN: each box's centre and size, its `element`, and the URNs that are `linked` to it. */
  #boxes = new Map();
  #nodes = html("div", { class: "nodes", role: "group", "aria-label": HELP });
  #edges = svg("svg", { "aria-hidden": "true" });
  #status = html("span", { class: "faint in-view" });
  #layout = {};
  #column = "";
  /** The URN of the box whose button the reader has just pressed. */
  #expanded = null;

  constructor(element, urn, expand) {
    Object.assign(this, { element, urn });
    this.expand = (kind, of) => {
      this.#expanded = of;
      expand(kind, of);
    };
    this.viewport = new Viewport(html("div", { class: "drawing" }, this.#edges, this.#nodes), () => this.#countVisible());
    const tools = [
      ["-", "Zoom out", "−", () => this.viewport.zoomBy(1 / ZOOM_STEP)],
      ["+=", "Zoom in", "+", () => this.viewport.zoomBy(ZOOM_STEP)],
      ["0", "Fit", "Fit", () => this.viewport.fit()],
      ["1", "Reset", "Reset", () => this.frame()],
    ];
    const buttons = tools.map(([keys, label, text, onclick]) =>
      html("button", { onclick, "aria-label": label, title: `${label} (${keys[0]})` }, text));
    element.append(this.viewport.element, html("div", { class: "tools" }, this.#status, buttons));
    element.addEventListener("keydown", (event) => {
      if (!event.ctrlKey && !event.metaKey) tools.find(([keys]) => keys.includes(event.key))?.[3]();
    });
    moveWithKeys(this.#nodes, (key, control) => this.#next(key, control));
  }

  /** The box that the reader is at stays where it is on the screen. */
  draw(graph, column) {
    const focused = this.#boxOf(document.activeElement);
    const view = this.viewport.visible;
    const remaining = graph.nodes.map((node) => this.#boxes.get(node.urn)).filter(Boolean);
    const anchor = remaining.includes(focused) && overlap(view, focused) ? focused : nearest(remaining, view);
    // A graph that is only watched may as well stay in the middle as it grows.
    const isInUse = Boolean(focused) || this.element.matches(":hover") || this.viewport.hasAddedRoom;
    this.#column = column;
    this.#drawNodes(graph);
    this.#place(graph);
    if (anchor) {
      const [from, to, corner] = [anchor, this.#boxes.get(anchor.urn), view].map(cornerOf);
      this.viewport.panTo(corner.x + to.x - from.x, corner.y + to.y - from.y, isInUse);
    }
    this.#revealExpansion(new Set(remaining.map((box) => box.urn)));
    // A button that has shown all it had is gone, and its box takes the focus.
    if (focused && !this.#nodes.contains(document.activeElement)) {
      this.#boxes.get(focused.urn)?.element.querySelector("a").focus({ preventScroll: true });
    }
    setTabStop(this.#nodes, this.#subject());
  }

  /** Brings the trace into view, or else the whole, at a size that can be read. */
  frame() {
    const all = [...this.#boxes.values()];
    const traced = all.filter((box) => box.element.querySelector(".lit"));
    const subject = this.#subject();
    const box = this.#boxOf(subject);
    const core = { ...box, y: box.y - box.height / 2 + middleOf(subject), height: subject.offsetHeight };
    this.viewport.frame(around(traced.length ? traced : all), around([core]));
  }

  focus() {
    const subject = this.#subject();
    subject.focus({ preventScroll: true });
    subject.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  /** The traced column, or the open entity. A DAG has no box, so there it is a failed task, or else the first. */
  #subject() {
    const own = this.#boxes.get(this.urn)?.element;
    if (own) return columnsOf(own).get(this.#column) ?? own.querySelector("a");
    const tasks = [...this.#boxes.values()].filter((box) => box.dag?.urn === this.urn).sort((a, b) => a.x - b.x || a.y - b.y);
    return (tasks.find((box) => box.element.dataset.result === "FAILURE") ?? tasks[0]).element.querySelector("a");
  }

  /** At the edge of the view, the boxes that a button adds would all be out of sight. */
  #revealExpansion(known) {
    const from = this.#boxes.get(this.#expanded);
    const added = [...from?.linked ?? []].filter((urn) => !known.has(urn)).map((urn) => this.#boxes.get(urn));
    this.#expanded = null;
    const view = this.viewport.visible;
    if (added.some((box) => isMostlyIn(view, box))) return;
    nearest(added, from)?.element.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  #boxOf(control) {
    return this.#boxes.get(control.closest(".node")?.dataset.key);
  }

  #drawNodes(graph) {
    const traced = graph.columnEdges.filter((edge) => edge.traced).flatMap((edge) => [edge.from, edge.to]);
    const lit = new Set([[this.urn, this.#column], ...traced].map((end) => address(...end)));
    patch(this.#nodes, graph.nodes.map((node) => drawNode(node, { focus: this.urn, lit, expand: this.expand })));
    this.#edges.classList.toggle("tracing", traced.length > 0);
  }

  #place(graph) {
    const elements = [...this.#nodes.children];
    const indexes = new Map(graph.nodes.map((node, index) => [node.urn, index]));
    const columns = elements.map(columnsOf);
    const link = (ends, partOf) => {
      const [from, to] = ends.map(([urn]) => indexes.get(urn));
      return { from, to, fromY: middleOf(partOf(from, ends[0][1])), toY: middleOf(partOf(to, ends[1][1])) };
    };
    const links = graph.edges.map((ends) => link(ends.map((urn) => [urn]), (index) => elements[index].firstChild));
    const columnLinks = graph.columnEdges.map(({ from, to, via, traced }) =>
      ({ ...link([from, to], (index, name) => columns[index].get(name)), via: indexes.get(via), traced }));
    const layout = this.#arrange(elements, links, columnLinks);

    this.#boxes = new Map(graph.nodes.map(({ urn, dag }, index) =>
      [urn, { ...layout.boxes[index], urn, dag, element: elements[index], linked: new Set() }]));
    for (const ends of graph.edges) ends.forEach((urn, end) => this.#boxes.get(urn).linked.add(ends[1 - end]));
    for (const { element, x, y, width, height } of this.#boxes.values()) {
      Object.assign(element.style, { left: `${x - width / 2}px`, top: `${y - height / 2}px` });
    }
    patch(this.#edges, drawEdges(links, columnLinks, layout));
    this.viewport.resize(layout);
  }

  /** Most writes change no shape, and need no new layout. */
  #arrange(elements, links, columnLinks) {
    const groups = Map.groupBy(columnLinks, (link) => pairKey(link.from, link.to)).values();
    const shape = {
      sizes: elements.map((element) => ({ width: element.offsetWidth, height: element.offsetHeight })),
      edges: links.map(({ from, to }) => [from, to]),
      strands: [...groups].map((group) => ({ from: group[0].from, to: group[0].to, via: group[0].via, number: group.length })),
    };
    const key = JSON.stringify(shape);
    if (key !== this.#layout.key) this.#layout = { ...arrange(shape), key };
    return this.#layout;
  }

  /** Up and down go through a layer. Left and right go to the next layer, along an edge if one ends there. */
  #next(key, control) {
    const [here, all] = [this.#boxOf(control), [...this.#boxes.values()]];
    const direction = { ArrowLeft: -1, ArrowRight: 1 }[key];
    if (!direction) {
      const layer = all.filter((box) => Math.abs(box.x - here.x) < 1).sort((a, b) => a.y - b.y);
      return nextInList(layer.flatMap((box) => controlsOf(box.element)), key, control);
    }
    const ahead = all.filter((box) => (box.x - here.x) * direction > 1);
    const step = ahead.reduce((least, box) => Math.min(least, Math.abs(box.x - here.x)), Infinity);
    const layer = ahead.filter((box) => Math.abs(box.x - here.x) < step + 1);
    const linked = layer.filter((box) => here.linked.has(box.urn));
    return nearest(linked.length ? linked : layer, here)?.element.querySelector("a");
  }

  #countVisible() {
    const [view, total] = [this.viewport.visible, this.#boxes.size];
    const seen = [...this.#boxes.values()].filter((box) => isMostlyIn(view, box)).length;
    patch(this.#status, [new Text(`${count(seen)} of ${count(total)} in view`)]);
  }
}

const columnsOf = (element) => new Map([...element.querySelectorAll(".column")].map((each) => [each.dataset.key, each]));
