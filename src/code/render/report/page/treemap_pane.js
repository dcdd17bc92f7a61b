// Sizes as a squarified treemap (Bruls, Huizing and van Wijk), two levels at a time.
/* exported TreemapPane */
"use strict";

class TreemapPane {
  /** @param {(name: string) => void} chooseLeaf */
  constructor(chooseLeaf) {
    this.chooseLeaf = chooseLeaf;
    this.area = byId("treemap");
    /** From the root to the node that fills the pane. @type {SizeNode[]} */
    this.trail = [];
    new ResizeObserver(() => this.show(this.trail)).observe(this.area);
  }

  /** @param {SizeNode | undefined} root */
  load(root) {
    byId("sizes-pane").hidden = !root;
    this.show(root ? [root] : []);
  }

  /** @param {SizeNode[]} trail */
  show(trail) {
    this.trail = trail;
    byId("trail").replaceChildren(...trail.map((node, at) => {
      const button = html("button", "", node.name);
      button.addEventListener("click", () => this.show(trail.slice(0, at + 1)));
      return button;
    }));
    const { clientWidth, clientHeight } = this.area;
    const outer = TreemapPane.place(trail.at(-1), [0, 0, clientWidth, clientHeight]);
    this.area.replaceChildren(...outer.flatMap(([node, bounds], at) => {
      const [x, y, width, height] = bounds;
      const inner = TreemapPane.place(node, [x + 3, y + 20, width - 6, height - 23]);
      return [this.makeTile("tile", [node], bounds, at),
        ...inner.map(([child, part]) => this.makeTile("tile inner", [node, child], part, at))];
    }));
  }

  /** @param {string} kind @param {SizeNode[]} path @param {Rectangle} bounds @param {number} hue */
  makeTile(kind, path, bounds, hue) {
    const node = path[path.length - 1];
    const text = `${node.name} · ${node.bytes.toLocaleString("en")} bytes`;
    const hasRoom = bounds[2] > 40 && bounds[3] > 18;
    const tile = html("button", kind, html("span", "", hasRoom ? text : ""));
    const [left, top, width, height] = bounds.map((length) => `${length}px`);
    Object.assign(tile.style, { left, top, width, height });
    tile.style.setProperty("--stripe", stripeColour(hue));
    tile.title = text;
    tile.addEventListener("click", () =>
      node.children.length > 0 ? this.show([...this.trail, ...path]) : this.chooseLeaf(node.name));
    return tile;
  }

  /**
   * Lays strips along the shorter side, each as long as its tiles keep getting squarer.
   * What would be smaller than a few pixels is left as ground.
   * @param {SizeNode | undefined} parent
   * @param {Rectangle} bounds
   */
  static place(parent, [x, y, width, height]) {
    /** @type {[SizeNode, Rectangle][]} */
    const placed = [];
    if (!parent || width <= 0 || height <= 0) return placed;
    const total = Math.max(parent.bytes, parent.children.reduce((sum, c) => sum + c.bytes, 0));
    const scale = (width * height) / total;
    const waiting = parent.children.filter(({ bytes }) => bytes * scale >= 16)
      .sort((a, b) => b.bytes - a.bytes);
    while (waiting.length > 0) {
      const isColumn = width >= height;
      const side = isColumn ? height : width;
      const strip = waiting.splice(0, TreemapPane.stripLength(waiting, side * side / scale));
      const thickness = strip.reduce((sum, { bytes }) => sum + bytes, 0) * scale / side;
      let offset = 0;
      for (const node of strip) {
        const length = (node.bytes * scale) / thickness;
        placed.push([node,
          isColumn ? [x, y + offset, thickness, length] : [x + offset, y, length, thickness]]);
        offset += length;
      }
      if (isColumn) [x, width] = [x + thickness, width - thickness];
      else [y, height] = [y + thickness, height - thickness];
    }
    return placed;
  }

  /** @param {SizeNode[]} nodes Largest first. @param {number} square The side squared, in bytes. */
  static stripLength(nodes, square) {
    let [sum, best] = [0, Infinity];
    for (const [at, { bytes }] of nodes.entries()) {
      sum += bytes;
      const worst = Math.max((square * nodes[0].bytes) / sum ** 2, sum ** 2 / (square * bytes));
      if (worst > best) return at;
      best = worst;
    }
    return nodes.length;
  }
}
