// Joins the long edges of one node into a trunk with branches. When each task of a long chain reads the same table,
// a lane for each edge would fill the picture, and take seconds to lay out.

import { Graph, graphlib } from "../vendor/dagre.esm.js";

const FEWEST_EDGES = 6;

/** Each edge as the list of nodes that it passes. `addJunction` makes a node of no size, and returns its id. */
export function bundled(edges, addJunction) {
  const depths = depthsOf(edges);
  const span = ([from, to]) => depths.get(to) - depths.get(from);
  const long = edges.filter((edge) => span(edge) > 2);
  const paths = new Map();
  for (const end of [0, 1]) {
    for (const group of Map.groupBy(long.filter((edge) => !paths.has(edge)), (edge) => edge[end]).values()) {
      if (group.length < FEWEST_EDGES) continue;
      const spans = [...new Set(group.map(span))].sort((a, b) => a - b);
      const trunk = spans.map(addJunction);
      for (const edge of group) {
        const junctions = trunk.slice(0, spans.indexOf(span(edge)) + 1);
        paths.set(edge, [edge[0], ...(end ? junctions.reverse() : junctions), edge[1]]);
      }
    }
  }
  return edges.map((edge) => paths.get(edge) ?? edge);
}

/** The longest way to each node, without the edges that close a cycle. */
function depthsOf(edges) {
  const graph = new Graph();
  for (const [from, to] of edges) graph.setEdge(from, to);
  const depths = new Map();
  for (const id of graphlib.alg.postorder(graph, [...graph.sources(), ...graph.nodes()]).reverse()) {
    depths.set(Number(id), Math.max(-1, ...graph.predecessors(id).map((each) => depths.get(Number(each)) ?? -1)) + 1);
  }
  return depths;
}
