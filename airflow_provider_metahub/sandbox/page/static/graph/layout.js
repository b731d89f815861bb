// Has dagre place the boxes in layers from left to right, and find each edge a way that no box stands in.

import { Graph, layout } from "../vendor/dagre.esm.js";
import { bundled } from "./bundles.js";

const MARGIN = 20;
const GAP = { narrow: 52, wide: 96, boxes: 18, edges: 14 };
const STRAND = 7;
const WIDEST_LANE = 70;
// The best layering takes seconds on a big graph, and looks little better there.
const MOST_EDGES_FOR_BEST_LAYERS = 150;

export const pairKey = (from, to) => `${from} ${to}`;

/**
 * `sizes` has each box's width and height, and edges are pairs of its indexes. Each of `strands` stands for the `number`
 * of column edges `from` one box `to` another, perhaps `via` the task that joins them.
 *
 * Each box comes back with its centre, the `left` and `right` of its layer, and the lane `below` it. A route is the
 * list of the places that an edge passes between its ends, one in each layer, with the `room` that is free there.
 */
export function arrange({ sizes, edges, strands }) {
  const graph = new Graph();
  const passing = Map.groupBy(strands, (strand) => strand.via);
  sizes.forEach(({ width, height }, index) => {
    const number = (passing.get(index) ?? []).reduce((sum, strand) => sum + strand.number, 0);
    const lane = number && Math.min(WIDEST_LANE, number * STRAND) + STRAND;
    graph.setNode(index, { width, height: height + lane, lane });
  });
  const addJunction = () => graph.setNode(graph.nodeCount(), { width: 0, height: 0 }).nodeCount() - 1;
  const direct = strands.filter(({ from, to, via }) => from !== to && via === undefined);
  const pairs = new Map([...edges, ...direct.map(({ from, to }) => [from, to])].map((edge) => [pairKey(...edge), edge]));
  const paths = bundled([...pairs.values()], addJunction);
  for (const path of paths) path.slice(1).forEach((to, index) => graph.setEdge(path[index], to, {}));

  const ranksep = direct.length ? GAP.wide : GAP.narrow;
  const ranker = graph.edgeCount() > MOST_EDGES_FOR_BEST_LAYERS ? "tight-tree" : "network-simplex";
  layout(graph.setGraph({ rankdir: "LR", ranker, ranksep, nodesep: GAP.boxes, edgesep: GAP.edges }));
  if (isUpsideDown(sizes.map((_, index) => graph.node(index)))) for (const point of pointsOf(graph)) point.y *= -1;
  const whole = settle(graph);
  const routes = new Map(paths.map((path) => [pairKey(path[0], path.at(-1)), routeOf(graph, path)]));
  return { ...whole, boxes: sizes.map((_, index) => boxOf(graph.node(index))), routes };
}

/** An edge has a point at each end, in each layer that it crosses, and in the middle of each gap. */
const bendsOf = (edge) => edge.points.slice(1, -1).filter((_, index) => index % 2 === 1);

const pointsOf = (graph) =>
  [...graph.nodes().map((id) => graph.node(id)), ...graph.edges().flatMap((edge) => bendsOf(graph.edge(edge)))];

/** The boxes come sorted by name, and dagre is as happy with the reverse of that order. */
function isUpsideDown(boxes) {
  const layers = [...Map.groupBy(boxes, (box) => Math.round(box.x)).values()];
  const moves = layers.flatMap((layer) => layer.slice(1).map((box, index) => Math.sign(box.y - layer[index].y)));
  return moves.reduce((sum, move) => sum + move, 0) < 0;
}

const routeOf = (graph, path) =>
  path.slice(1).flatMap((to, index) => [...bendsOf(graph.edge(path[index], to)), graph.node(to)]).slice(0, -1);

function boxOf({ x, y, width, height, lane, left, right }) {
  const below = { x, y: y + (height - lane + STRAND) / 2, left, right, room: Math.max(0, lane - 2 * STRAND) };
  return { x, y: y - lane / 2, width, height: height - lane, left, right, below };
}

/** Adds the margin and each point's layer, and gives the size of the whole. dagre's own leaves out the edges. */
function settle(graph) {
  const all = pointsOf(graph);
  const top = all.reduce((least, { y, height = 0 }) => Math.min(least, y - height / 2), Infinity) - MARGIN;
  const whole = { width: 0, height: 0 };
  for (const layer of Map.groupBy(all, (point) => Math.round(point.x)).values()) {
    const half = layer.reduce((most, { width = 0 }) => Math.max(most, width), 0) / 2;
    for (const point of layer) {
      const [x, y] = [point.x + MARGIN, point.y - top];
      Object.assign(point, { x, y, left: x - half, right: x + half, room: GAP.edges / 2 });
      whole.width = Math.max(whole.width, point.right + MARGIN);
      whole.height = Math.max(whole.height, y + (point.height ?? 0) / 2 + MARGIN);
    }
  }
  return whole;
}
