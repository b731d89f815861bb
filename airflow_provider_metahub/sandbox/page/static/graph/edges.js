// Draws the edges. They bend only in the gaps between layers, and cross a layer level, where the layout left room.

import { svg } from "../elements.js";
import { pairKey } from "./layout.js";

// An edge against the flow is set lower, so that it does not cover its opposite.
const BACKWARD_DROP = 10;
const LOOP = 22;
// So many curves from one point merge into a blot.
const FEWEST_IN_FAN = 16;
const CORNER = 8;

/**
 * A link has `from` and `to` as indexes of boxes, and `fromY` and `toY` as distances from the tops of those. One
 * between columns may go `via` a task, and then passes below it.
 */
export function drawEdges(links, columnLinks, { boxes, routes }) {
  const route = (from, to) => routes.get(pairKey(from, to)) ?? [];
  const plan = ({ from, to, via, fromY, toY, across = 0 }, kind) => {
    const drop = kind === "edge" && boxes[to].x < boxes[from].x ? BACKWARD_DROP : 0;
    const end = (box, y) => ({ ...box, y: box.y - box.height / 2 + y + drop });
    const stops = via === undefined ? route(from, to) : [...route(from, via), boxes[via].below, ...route(via, to)];
    const spread = stops.map((stop) => ({ ...stop, y: stop.y + across * stop.room }));
    const points = [end(boxes[from], fromY), ...spread, end(boxes[to], toY)];
    return { kind: drop ? "edge backward" : kind, points, steps: from === to ? [] : stepsOf(points) };
  };
  const level = (link) => boxes[link.from].y - boxes[link.from].height / 2 + link.fromY;
  const lanes = Map.groupBy(columnLinks, (link) => link.via ?? pairKey(link.from, link.to));
  const strands = [...lanes.values()].flatMap((lane) => lane.toSorted((a, b) => level(a) - level(b) || a.toY - b.toY)
    .map((link, index) => ({ ...link, across: lane.length > 1 ? index / (lane.length - 1) - 0.5 : 0.5 })));
  const paths = [
    ...links.map((link) => plan(link, "edge")),
    ...strands.toSorted((a, b) => a.traced - b.traced).map((link) => plan(link, `column-edge${link.traced ? " traced" : ""}`)),
  ];
  addTrunks(paths.flatMap((path) => path.steps));
  return [
    svg("marker", { id: "arrow", viewBox: "0 0 8 8", refX: 7, refY: 4, markerWidth: 5, markerHeight: 5, orient: "auto" },
      svg("path", { d: "M0 0L8 4L0 8z" })),
    paths.map(({ kind, points, steps }) => svg("path", { class: kind, d: steps.length ? line(points, steps) : loop(...points) })),
  ];
}

/** The way across each gap, from `start` at the height `fromY` to `end` at `toY`. */
function stepsOf(points) {
  return points.slice(1).map((to, index) => {
    const from = points[index];
    const [start, end] = from.x < to.x ? [from.right, to.left] : [from.left, to.right];
    return { start, end, fromY: from.y, toY: to.y };
  });
}

/** The steps that fan out from one point, or in to one, share an upright `trunk`. Each fan in a gap has its own. */
function addTrunks(steps) {
  for (const gap of Map.groupBy(steps, (step) => Math.round(step.start)).values()) {
    const fans = [];
    for (const [shared, other] of [["fromY", "toY"], ["toY", "fromY"]]) {
      const taken = new Set(fans.flat());
      const groups = Map.groupBy(gap.filter((step) => !taken.has(step)), (step) => step[shared]).values();
      fans.push(...[...groups].filter((group) => new Set(group.map((step) => step[other])).size >= FEWEST_IN_FAN));
    }
    fans.forEach((fan, index) => {
      for (const step of fan) step.trunk = step.start + (step.end - step.start) * (index + 1) / (fans.length + 1);
    });
  }
}

function bend({ start, end, fromY, toY, trunk }) {
  if (fromY === toY) return "";
  const middle = (start + end) / 2;
  if (trunk === undefined) return `H${start}C${middle} ${fromY} ${middle} ${toY} ${end} ${toY}`;
  const radius = Math.min(CORNER, ...[(toY - fromY) / 2, trunk - start, end - trunk].map(Math.abs));
  const [dx, dy] = [end - start, toY - fromY].map((way) => Math.sign(way) * radius);
  return `H${trunk - dx}q${dx} 0 ${dx} ${dy}V${toY - dy}q0 ${dy} ${dx} ${dy}`;
}

function line(points, steps) {
  const side = (box, towards) => box.x + Math.sign(towards.x - box.x) * box.width / 2;
  return `M${side(points[0], points[1])} ${points[0].y}${steps.map(bend).join("")}H${side(points.at(-1), points.at(-2))}`;
}

function loop(from, to) {
  const x = from.x + from.width / 2;
  return `M${x} ${from.y}C${x + LOOP} ${from.y - 8} ${x + LOOP} ${to.y + 8} ${x} ${to.y}`;
}
