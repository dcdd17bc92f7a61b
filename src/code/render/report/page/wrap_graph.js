// Graphviz puts all that one function calls side by side. This breaks such ranks into rows.
/* exported wrapWideGraph */
"use strict";

/** The same graph if it is not much wider than tall. It must have no boxes. @param {Graph} graph */
function wrapWideGraph(graph) {
  if (graph.width < 1400 || graph.width < 3 * graph.height) return graph;
  const [gap, rankGap] = [22, 70];
  const area = graph.nodes.reduce((sum, { bounds: [, , width, height] }) =>
    sum + (width + gap) * (height + gap), 0);
  const width = Math.max(1000, Math.sqrt(1.8 * area));
  const rankOf = (/** @type {GraphNode} */ { bounds }) => bounds[1] + bounds[3] / 2;
  const isSameRank = (/** @type {GraphNode} */ a, /** @type {GraphNode} */ b) =>
    Math.abs(rankOf(a) - rankOf(b)) < 3;
  const nodes = graph.nodes.map((node) => ({ ...node }));
  const waiting = [...nodes].sort((a, b) =>
    isSameRank(a, b) ? a.bounds[0] - b.bounds[0] : rankOf(a) - rankOf(b));
  let [top, bottom] = [0, 0];
  while (waiting.length > 0) {
    let [count, length] = [0, -gap];
    while (count < waiting.length && isSameRank(waiting[count], waiting[0]) &&
      length + gap + waiting[count].bounds[2] <= width)
      length += gap + waiting[count++].bounds[2];
    const row = waiting.splice(0, Math.max(count, 1));
    const endsRank = waiting.length === 0 || !isSameRank(waiting[0], row[0]);
    let left = (width - length) / 2;
    for (const node of row) {
      node.bounds = [left, top, node.bounds[2], node.bounds[3]];
      left += node.bounds[2] + gap;
      bottom = Math.max(bottom, top + node.bounds[3]);
    }
    top = bottom + (endsRank ? rankGap : gap);
  }
  const edges = graph.edges.map((edge) => {
    const [[fromX, fromY, fromWidth, fromHeight], [toX, y, toWidth]] =
      [nodes[edge.from].bounds, nodes[edge.to].bounds];
    const [startX, startY, x] = [fromX + fromWidth / 2, fromY + fromHeight, toX + toWidth / 2];
    return { ...edge, points: [startX, startY, startX, startY + rankGap, x, y - rankGap, x, y] };
  });
  return { ...graph, width, height: bottom, nodes, edges, wrapped: true };
}
