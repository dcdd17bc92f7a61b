// Sizes as a squarified treemap (Bruls, Huizing and van Wijk), two levels at a time.
/* exported TreemapPane */
"use strict";

class TreemapPane {
  /** @param {(path: number[], leaf?: string) => void} choose */
  constructor(choose) {
    this.choose = choose;
    this.area = byId("treemap");
    /** @type {SizeNode | undefined} */
    this.root = undefined;
    /** Which child to take at each level, from the root to the chosen node. @type {number[]} */
    this.path = [];
    new ResizeObserver(() => this.show(this.path)).observe(this.area);
  }

  /** @param {SizeNode | undefined} root */
  load(root) {
    byId("sizes-pane").hidden = !root;
    this.root = root;
  }

  /** A node with children fills the pane, and a leaf is marked among its siblings.
   * Returns as much of the path as exists. @param {number[]} wanted */
  show(wanted) {
    if (!this.root) return [];
    const trail = [this.root];
    for (const at of wanted) {
      const child = trail[trail.length - 1].children[at];
      if (!child) break;
      trail.push(child);
    }
    const path = this.path = wanted.slice(0, trail.length - 1);
    const hadFocus = byId("sizes-pane").contains(document.activeElement);
    byId("trail").replaceChildren(...trail.map((node, at) => {
      const size = at === path.length ? ` · ${TreemapPane.exactSize(node)}` : "";
      const button = html("button", "",
        html("span", "name", node.name), html("span", "size", size));
      button.addEventListener("click", () => this.choose(path.slice(0, at)));
      return button;
    }));
    const depth = path.length - Number(path.length > 0 && trail[path.length].children.length === 0);
    this.drawTiles(trail[depth], path.slice(0, depth));
    const marked = this.area.querySelector('[aria-current="true"]') ?? this.area.firstChild;
    if (hadFocus) /** @type {HTMLElement | null} */ (marked)?.focus();
    return path;
  }

  /** @param {SizeNode} parent @param {number[]} outer The path to it. */
  drawTiles(parent, outer) {
    const { clientWidth, clientHeight } = this.area;
    const placed = TreemapPane.place(parent, [0, 0, clientWidth, clientHeight]);
    this.area.replaceChildren(...placed.flatMap(([node, bounds], hue) => {
      const [x, y, width, height] = bounds;
      const path = [...outer, parent.children.indexOf(node)];
      const inner = TreemapPane.place(node, [x + 3, y + 20, width - 6, height - 23]);
      const tiles = [this.makeTile(inner.length > 0 ? "tile parent" : "tile", node, path, bounds),
        ...inner.map(([child, part]) =>
          this.makeTile("tile inner", child, [...path, node.children.indexOf(child)], part))];
      for (const tile of tiles) tile.style.setProperty("--stripe", stripeColour(hue));
      return tiles;
    }));
  }

  /** @param {SizeNode} node */
  static exactSize({ bytes }) {
    return `${bytes.toLocaleString("en")} byte${bytes === 1 ? "" : "s"}`;
  }

  /** @param {SizeNode} node */
  static roundSize({ bytes }) {
    const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), 3);
    return `${Number((bytes / 1000 ** power).toPrecision(3))} ${["B", "kB", "MB", "GB"][power]}`;
  }

  /** The name gives way to the size, which is shown whole or not at all.
   * @param {string} kind @param {SizeNode} node @param {number[]} path @param {Rectangle} bounds */
  makeTile(kind, node, path, bounds) {
    const [exact, round] = [TreemapPane.exactSize(node), TreemapPane.roundSize(node)];
    const hasTwoLines = bounds[3] > 36 && !kind.includes("parent");
    const columns = (bounds[2] - 12) / 7.2 - (hasTwoLines ? 0 : Math.min(node.name.length, 8) + 1);
    const size = [exact, round].find((text) => text.length <= columns) ?? "";
    const tile = html("button", hasTwoLines ? `${kind} tall` : kind);
    if (bounds[2] > 40 && bounds[3] > 18)
      tile.append(html("span", "name", node.name), html("span", "size", size));
    const [left, top, width, height] = bounds.map((length) => `${length}px`);
    Object.assign(tile.style, { left, top, width, height });
    tile.title = `${node.name} · ${exact}`;
    if (`${path}` === `${this.path}`) tile.setAttribute("aria-current", "true");
    tile.addEventListener("click", () =>
      this.choose(path, node.children.length === 0 ? node.name : undefined));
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
