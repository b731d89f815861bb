// Draws the edges. They bend only in the gaps between layers, and cross a layer level, where the layout left room.

import { svg } from "../elements.js";
import { pairKey } from "./layout.js";

// An edge against the flow is set lower, so that it does not cover its opposite.
const BACKWARD_DROP = 10;
const LOOP = 22;

/**
 * A link has `from` and `to` as indexes of boxes, and `fromY` and `toY` as distances from the tops of those. One
 * between columns may go `via` a task, and then passes below it.
 */
export function drawEdges(links, columnLinks, { boxes, routes }) {
  const route = (from, to) => routes.get(pairKey(from, to)) ?? [];
  const draw = ({ from, to, via, fromY, toY, across = 0 }, kind) => {
    const drop = kind === "edge" && boxes[to].x < boxes[from].x ? BACKWARD_DROP : 0;
    const end = (box, y) => ({ ...box, y: box.y - box.height / 2 + y + drop });
    const stops = via === undefined ? route(from, to) : [...route(from, via), boxes[via].below, ...route(via, to)];
    const spread = stops.map((stop) => ({ ...stop, y: stop.y + across * stop.room }));
    const points = [end(boxes[from], fromY), ...spread, end(boxes[to], toY)];
    return svg("path", { class: drop ? "edge backward" : kind, d: from === to ? loop(...points) : line(points) });
  };
  const level = (link) => boxes[link.from].y - boxes[link.from].height / 2 + link.fromY;
  const lanes = Map.groupBy(columnLinks, (link) => link.via ?? pairKey(link.from, link.to));
  const strands = [...lanes.values()].flatMap((lane) => lane.toSorted((a, b) => level(a) - level(b) || a.toY - b.toY)
    .map((link, index) => ({ ...link, across: lane.length > 1 ? index / (lane.length - 1) - 0.5 : 0.5 })));
  return [
    svg("marker", { id: "arrow", viewBox: "0 0 8 8", refX: 7, refY: 4, markerWidth: 5, markerHeight: 5, orient: "auto" },
      svg("path", { d: "M0 0L8 4L0 8z" })),
    links.map((link) => draw(link, "edge")),
    strands.toSorted((a, b) => a.traced - b.traced).map((link) => draw(link, `column-edge${link.traced ? " traced" : ""}`)),
  ];
}

function line(points) {
  const side = (box, towards) => box.x + Math.sign(towards.x - box.x) * box.width / 2;
  const steps = points.slice(1).map((to, index) => {
    const from = points[index];
    const [start, end] = from.x < to.x ? [from.right, to.left] : [from.left, to.right];
    const middle = (start + end) / 2;
    return from.y === to.y ? "" : `H${start}C${middle} ${from.y} ${middle} ${to.y} ${end} ${to.y}`;
  });
  return `M${side(points[0], points[1])} ${points[0].y}${steps.join("")}H${side(points.at(-1), points.at(-2))}`;
}

function loop(from, to) {
  const x = from.x + from.width / 2;
  return `M${x} ${from.y}C${x + LOOP} ${from.y - 8} ${x + LOOP} ${to.y + 8} ${x} ${to.y}`;
}
