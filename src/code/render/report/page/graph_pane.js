// Draws a graph that Graphviz has laid out, and marks the selection in it.
/* exported GraphPane */
"use strict";

class GraphPane {
  // page_data.cpp sizes the nodes by the same three figures.
  static titleHeight = 22;
  static rowHeight = 16;
  static padding = 8;

  /** @param {(node: GraphNode) => void} choose */
  constructor(choose) {
    this.choose = choose;
    this.view = new GraphView(byId("graph"));
    /** @type {Graph} */
    this.graph = { width: 0, height: 0, folded: "", nodes: [], boxes: [], edges: [] };
    /** @type {Element[]} */
    this.nodes = [];
    /** @type {Element[]} */
    this.edges = [];
    /** @type {GraphNode | undefined} */
    this.selected = undefined;
    byId("zoom-in").addEventListener("click", () => this.zoom(1));
    byId("zoom-out").addEventListener("click", () => this.zoom(-1));
    byId("zoom-fit").addEventListener("click", () => this.view.fit(0));
    byId("zoom-selected").addEventListener("click", () => this.zoomToSelection());
    new ResizeObserver(() => this.revealSelection()).observe(byId("canvas"));
  }

  /** Call this once the panes have their sizes. @param {Graph | undefined} laidOut */
  load(laidOut) {
    this.selected = undefined;
    if (!laidOut) return;
    const showsCalls = laidOut.nodes.some(({ symbol }) => symbol !== undefined);
    const graph = this.graph = showsCalls ? wrapWideGraph(laidOut) : laidOut;
    this.nodes = graph.nodes.map((node) => this.drawNode(node));
    if (showsCalls) this.nodes.forEach((element, at) => this.makeFocusable(element, at));
    this.edges = graph.edges.map(({ from, to, kind, points }) =>
      GraphPane.drawEdge(kind, from === to ? GraphPane.selfLoop(graph.nodes[from]) : points));
    const boxes = graph.boxes.map(({ bounds: [x, y, width, height], title, irreducible }) =>
      svg("g", { class: irreducible ? "box irreducible" : "box" },
        svg("rect", { x, y, width, height, rx: 9 }),
        svg("text", { x: x + 9, y: y + 15 }, title.split(":")[0]), svg("title", {}, title)));
    byId("drawing").replaceChildren(...boxes, ...this.edges, ...this.nodes);
    byId("drawing").classList.toggle("wrapped", graph.wrapped === true);
    byId("folded").textContent = graph.folded && `Folded: ${graph.folded}`;
    byId("legend").hidden = graph.edges.every(({ kind }) => kind === "plain");
    this.view.size = [graph.width, graph.height];
    this.view.fit(graph.wrapped ? 0.5 : 0.75);
  }

  /** @param {GraphNode} node */
  drawNode(node) {
    const { titleHeight, rowHeight, padding } = GraphPane;
    const [x, y, width, height] = node.bounds;
    const rows = node.rows.map(([kind, text], at) =>
      svg("text", { class: kind, x: padding, y: titleHeight + (at + 1) * rowHeight - 2 }, text));
    const element = svg("g", { class: `node ${node.kind}`, transform: `translate(${x} ${y})` },
      svg("rect", { class: "ground", width, height, rx: 5 }),
      svg("path", { class: "head", d: `M0 ${titleHeight}V5q0-5 5-5H${width - 5}q5 0 5 5V22z` }),
      svg("text", { class: "title", x: padding, y: 15 }, node.title),
      svg("text", { class: "remark", x: width - padding, y: 15 }, node.remark),
      ...rows, svg("rect", { class: "frame", width, height, rx: 5 }));
    element.addEventListener("click", () => this.choose(node));
    return element;
  }

  /** A call graph has no code to move in, so Tab and Enter reach its nodes.
   * @param {Element} element @param {number} at */
  makeFocusable(element, at) {
    element.setAttribute("tabindex", "0");
    element.setAttribute("role", "link");
    element.addEventListener("pointerenter", () => this.markEdges(at));
    element.addEventListener("focus", () => {
      this.markEdges(at);
      this.selected = this.graph.nodes[at];
      if (element.matches(":focus-visible")) this.revealSelection();
    });
    element.addEventListener("keydown", (event) => {
      if (/** @type {KeyboardEvent} */ (event).key !== "Enter") return;
      event.preventDefault();
      this.choose(this.graph.nodes[at]);
    });
  }

  /** From the node's last row, which has the branch, to its title. @param {GraphNode} node */
  static selfLoop({ bounds: [x, y, width, height] }) {
    const [right, start, end] = [x + width, y + height - 10, y + GraphPane.titleHeight / 2];
    return [right, start, right + 26, start, right + 34, end, right, end];
  }

  /** @param {string} kind @param {number[]} points */
  static drawEdge(kind, points) {
    const [fromX, fromY, , , x, y] = points.slice(-6);
    const [nearX, nearY] = points.slice(-4);
    const angle = nearX === x && nearY === y
      ? Math.atan2(y - fromY, x - fromX) : Math.atan2(y - nearY, x - nearX);
    const lineEnd = [x - 5 * Math.cos(angle), y - 5 * Math.sin(angle)];
    const curve = `M${points.slice(0, 2)}C${[...points.slice(2, -2), ...lineEnd]}`;
    const transform = `translate(${x} ${y}) rotate(${(angle * 180) / Math.PI})`;
    return svg("g", { class: `edge ${kind}` }, svg("path", { class: "line", d: curve }),
      svg("path", { class: "arrow", d: "M0 0l-9 4v-8z", transform }));
  }

  /** In or out around the selection, in larger steps from far away. @param {number} direction */
  zoom(direction) {
    const { view, selected } = this;
    view.zoom((view.scale < GraphView.legible ? 2 : 1.3) ** direction,
      selected ? view.centreOf(selected.bounds) : view.room.map((length) => length / 2));
    if (selected) view.reveal(selected.bounds);
  }

  zoomToSelection() {
    const { view, selected } = this;
    if (!selected) return;
    view.zoom(Math.max(1, 0.9 / view.scale), view.centreOf(selected.bounds));
    this.revealSelection();
  }

  revealSelection() {
    if (this.selected && !byId("graph-pane").hidden) this.view.makeRoomFor(this.selected.bounds);
  }

  /** @param {number} node */
  markEdges(node) {
    this.graph.edges.forEach(({ from, to }, at) =>
      this.edges[at].classList.toggle("near", from === node || to === node));
  }

  /** @param {number} block @param {(block: number) => boolean} isLinked */
  select(block, isLinked) {
    const chosen = this.graph.nodes.findIndex(({ blocks }) => blocks.includes(block));
    this.graph.nodes.forEach(({ blocks }, at) => {
      this.nodes[at].classList.toggle("selected", at === chosen);
      this.nodes[at].classList.toggle("linked", blocks.some(isLinked));
    });
    this.markEdges(chosen);
    this.selected = this.graph.nodes[chosen];
    this.revealSelection();
  }
}
