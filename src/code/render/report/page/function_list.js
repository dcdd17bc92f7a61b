// The list at the side, with its search and order. A search also finds the parts of treemaps.
/* exported FunctionList */
"use strict";

/** @typedef {Entry & {place: Place}} Listed */

class FunctionList {
  /** @type {Record<string, (a: Entry, b: Entry) => number>} */
  static orders = {
    file: () => 0,
    name: (a, b) => a.name.localeCompare(b.name),
    size: (a, b) => b.instructions - a.instructions,
    registers: (a, b) => b.registers - a.registers,
  };

  /** @param {Index} index @param {(place: Place, move: Move) => void} open */
  constructor(index, open) {
    this.index = index;
    this.open = open;
    /** @type {Listed[]} */
    this.entries = index.entries.map((entry, at) => ({ ...entry, place: { entry: at } }));
    /** Made for the first search. @type {Listed[] | undefined} */
    this.parts = undefined;
    this.shortNames = shortNames(index.entries.map(({ name }) => name));
    this.shown = this.entries;
    /** @type {Place} */
    this.current = { entry: -1 };
    this.row = -1;
    this.search = /** @type {HTMLInputElement} */ (byId("search"));
    this.sort = /** @type {HTMLSelectElement} */ (byId("sort"));
    /** @type {WindowedList} */
    this.list = new WindowedList("functions", 44, {
      make: (row) => this.makeRow(this.shown[row]),
      state: (row) => ({ selected: row === this.row }),
      click: (row) => open(this.shown[row].place, "jump"),
      move: (step) => this.move(step),
    });
    this.search.addEventListener("input", () => this.filter());
    this.sort.addEventListener("change", () => this.filter());
    this.search.addEventListener("keydown", (event) => {
      if (event.key === "ArrowDown" || event.key === "ArrowUp") this.list.onKey(event);
      if (event.key !== "Enter" || this.shown.length === 0) return;
      event.preventDefault();
      this.move(0);
      byId("code").focus();
    });
    this.filter();
  }

  /** @param {Entry} entry */
  makeRow(entry) {
    const arch = this.index.modules.length > 1 ? this.index.modules[entry.module].arch : "";
    const [base, difference] = this.shortNames.get(entry.name) ?? [entry.name, ""];
    const row = html("div", "entry",
      html("div", "title", html("span", "base", base), html("span", "difference", difference)),
      html("div", "hint", [arch, entry.summary].filter(Boolean).join(" · ")));
    row.classList.toggle("kernel", entry.kernel);
    row.classList.toggle("overview", entry.view === "calls" || entry.view === "sizes");
    row.title = entry.name;
    return row;
  }

  /** Every file, section and symbol of every treemap, largest first. */
  listParts() {
    /** @type {Listed[]} */
    const parts = [];
    /** @param {Listed} owner @param {SizeNode} parent @param {number[]} outer */
    const add = (owner, parent, outer) => parent.children.forEach((node, at) => {
      const path = [...outer, at];
      parts.push({ ...owner, view: "part", name: node.name, instructions: node.bytes,
        summary: `${node.bytes.toLocaleString("en")} bytes in ${parent.name}`,
        place: { entry: owner.place.entry, path } });
      add(owner, node, path);
    });
    for (const entry of this.entries)
      if (entry.view === "sizes" && entry.data) add(entry, dataIn(entry.data).sizes, []);
    return parts.sort(FunctionList.orders.size);
  }

  filter() {
    const words = this.search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const matches = (/** @type {Entry} */ entry) => {
      const text = `${entry.name} ${entry.symbol} ${this.index.modules[entry.module].arch}`;
      return words.every((word) => text.toLowerCase().includes(word));
    };
    const parts = words.length > 0 ? (this.parts ??= this.listParts()) : [];
    this.shown = this.entries.concat(parts).filter(matches)
      .sort(FunctionList.orders[this.sort.value]);
    this.findRow();
    this.list.reset(this.shown.length);
    const count = (/** @type {Entry[]} */ entries, /** @type {string} */ view) =>
      entries.filter((entry) => entry.view === view).length;
    const [shown, all] = [count(this.shown, "function"), count(this.entries, "function")];
    byId("count").textContent = count(this.shown, "part") > 0 ? `${this.shown.length} found`
      : shown < all ? `${shown} of ${all}` : `${all} function${all === 1 ? "" : "s"}`;
  }

  findRow() {
    const rowOf = (/** @type {number[]} */ path) => this.shown.findIndex(({ place }) =>
      place.entry === this.current.entry && `${place.path ?? []}` === `${path}`);
    this.row = rowOf(this.current.path ?? []);
    if (this.row < 0) this.row = rowOf([]);
  }

  /** @param {number} step */
  move(step) {
    const row = clamp(this.row + step, 0, this.shown.length - 1);
    if (row !== this.row && this.shown[row]) this.open(this.shown[row].place, "jump");
  }

  /** @param {Place} place */
  select(place) {
    const hasMoved = place.entry !== this.current.entry ||
      `${place.path}` !== `${this.current.path}`;
    this.current = place;
    if (!hasMoved) return;
    this.findRow();
    if (this.row >= 0) this.list.reveal(this.row);
    else this.list.restyle();
  }
}
