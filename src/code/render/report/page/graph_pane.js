// Draws a graph that Graphviz has laid out, with pan and zoom.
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
    this.canvas = byId("graph");
    /** @type {Graph} */
    this.graph = { width: 0, height: 0, folded: "", nodes: [], boxes: [], edges: [] };
    /** @type {Element[]} */
    this.nodes = [];
    /** @type {Element[]} */
    this.edges = [];
    this.view = { x: 0, y: 0, scale: 1 };
    onDrag(this.canvas, (dx, dy) => this.pan(dx, dy));
    this.canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      const { left, top } = this.canvas.getBoundingClientRect();
      const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30);
      this.zoom(Math.exp(-pixels / 500), event.clientX - left, event.clientY - top);
    }, { passive: false });
    this.canvas.addEventListener("keydown", ({ key }) => {
      const along = (/** @type {string} */ less, /** @type {string} */ more) =>
        60 * (Number(key === less) - Number(key === more));
      this.pan(along("ArrowLeft", "ArrowRight"), along("ArrowUp", "ArrowDown"));
    });
    byId("zoom-in").addEventListener("click", () => this.zoom(1.3));
    byId("zoom-out").addEventListener("click", () => this.zoom(1 / 1.3));
    byId("zoom-fit").addEventListener("click", () => this.fit(0));
  }

  /** Call this once the other panes have their sizes. @param {Graph | undefined} graph */
  load(graph) {
    byId("graph-pane").hidden = !graph;
    if (!graph) return;
    this.graph = graph;
    this.nodes = graph.nodes.map((node) => this.drawNode(node));
    this.edges = graph.edges.map(({ kind, points }) => GraphPane.drawEdge(kind, points));
    const boxes = graph.boxes.map(({ bounds: [x, y, width, height], title, irreducible }) =>
      svg("g", { class: irreducible ? "box irreducible" : "box" },
        svg("rect", { x, y, width, height, rx: 9 }),
        svg("text", { x: x + 9, y: y + 15 }, title.split(":")[0]), svg("title", {}, title)));
    byId("drawing").replaceChildren(...boxes, ...this.edges, ...this.nodes);
    byId("folded").textContent = graph.folded && `Folded: ${graph.folded}`;
    byId("legend").style.visibility = graph.edges.some(({ kind }) => kind !== "plain")
      ? "visible" : "hidden";
    this.fit(0.75);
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

  /** @param {string} kind @param {number[]} points */
  static drawEdge(kind, points) {
    const [fromX, fromY, , , x, y] = points.slice(-6);
    const angle = Math.atan2(y - fromY, x - fromX);
    const lineEnd = [x - 5 * Math.cos(angle), y - 5 * Math.sin(angle)];
    const curve = `M${points.slice(0, 2)}C${[...points.slice(2, -2), ...lineEnd]}`;
    const transform = `translate(${x} ${y}) rotate(${(angle * 180) / Math.PI})`;
    return svg("g", { class: `edge ${kind}` }, svg("path", { class: "line", d: curve }),
      svg("path", { class: "arrow", d: "M0 0l-9 4v-8z", transform }));
  }

  /** @param {number} dx @param {number} dy */
  pan(dx, dy) {
    const { x, y, scale } = this.view;
    this.view = { x: x + dx, y: y + dy, scale };
    byId("drawing").setAttribute("transform", `translate(${x + dx} ${y + dy}) scale(${scale})`);
  }

  /** Keeps the point (x, y) of the pane where it is. @param {number} factor */
  zoom(factor, x = this.canvas.clientWidth / 2, y = this.canvas.clientHeight / 2) {
    const before = this.view.scale;
    this.view.scale = clamp(before * factor, 0.01, 4);
    const shrink = 1 - this.view.scale / before;
    this.pan((x - this.view.x) * shrink, (y - this.view.y) * shrink);
  }

  /** Shows all of the graph, or its top if that takes a smaller scale than `least`.
   * @param {number} least */
  fit(least) {
    const margin = 14;
    const { clientWidth, clientHeight } = this.canvas;
    const { width, height } = this.graph;
    const scale = clamp(Math.min((clientWidth - 2 * margin) / width,
      (clientHeight - 2 * margin) / height), least, 1.1);
    this.view = { x: (clientWidth - width * scale) / 2, y: margin, scale };
    this.pan(0, 0);
  }

  /** Moves the node to the middle, along each axis on which it is out of view.
   * @param {GraphNode} node */
  reveal({ bounds }) {
    const { x, y, scale } = this.view;
    const [left, top, width, height] = bounds.map((length) => length * scale);
    /** @param {number} start @param {number} length @param {number} room */
    const shift = (start, length, room) =>
      start >= 0 && start + length <= room ? 0 : (room - length) / 2 - start;
    this.pan(shift(x + left, width, this.canvas.clientWidth),
      shift(y + top, height, this.canvas.clientHeight));
  }

  /** @param {number} block @param {(block: number) => boolean} isLinked */
  select(block, isLinked) {
    const chosen = this.graph.nodes.findIndex(({ blocks }) => blocks.includes(block));
    this.graph.nodes.forEach(({ blocks }, at) => {
      this.nodes[at].classList.toggle("selected", at === chosen);
      this.nodes[at].classList.toggle("linked", blocks.some(isLinked));
    });
    this.graph.edges.forEach(({ from, to }, at) =>
      this.edges[at].classList.toggle("near", from === chosen || to === chosen));
    if (chosen >= 0) this.reveal(this.graph.nodes[chosen]);
  }
}
