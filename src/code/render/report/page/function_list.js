// The list at the side, with its search and order.
/* exported FunctionList */
"use strict";

class FunctionList {
  /** @type {Record<string, (a: Entry, b: Entry) => number>} */
  static orders = {
    file: () => 0,
    name: (a, b) => a.name.localeCompare(b.name),
    size: (a, b) => b.instructions - a.instructions,
    registers: (a, b) => b.registers - a.registers,
  };

  /** @param {Index} index @param {(entry: Entry) => void} open */
  constructor(index, open) {
    this.index = index;
    this.open = open;
    this.shown = index.entries;
    /** @type {Entry | null} */
    this.current = null;
    this.search = /** @type {HTMLInputElement} */ (byId("search"));
    this.sort = /** @type {HTMLSelectElement} */ (byId("sort"));
    /** @type {WindowedList} */
    this.list = new WindowedList("functions", 44, {
      make: (row) => this.makeRow(this.shown[row]),
      state: (row) => ({ selected: this.shown[row] === this.current }),
      click: (row) => open(this.shown[row]),
      move: (step) => this.move(step),
    });
    this.search.addEventListener("input", () => this.filter());
    this.sort.addEventListener("change", () => this.filter());
    this.search.addEventListener("keydown", (event) => {
      if (event.key === "ArrowDown" || event.key === "ArrowUp") this.list.onKey(event);
      if (event.key !== "Enter" || this.shown.length === 0) return;
      this.move(0);
      byId("code").focus();
    });
    this.filter();
  }

  /** @param {Entry} entry */
  makeRow(entry) {
    const arch = this.index.modules.length > 1 ? this.index.modules[entry.module].arch : "";
    const row = html("div", "entry", html("div", "title", entry.name),
      html("div", "hint", [arch, entry.summary].filter(Boolean).join(" · ")));
    row.classList.toggle("kernel", entry.kernel);
    row.classList.toggle("overview", entry.view !== "function");
    row.title = entry.name;
    return row;
  }

  filter() {
    const words = this.search.value.toLowerCase().split(/\s+/);
    const matches = (/** @type {Entry} */ entry) => {
      const text = `${entry.name} ${entry.symbol} ${this.index.modules[entry.module].arch}`;
      return words.every((word) => text.toLowerCase().includes(word));
    };
    this.shown = this.index.entries.filter(matches).sort(FunctionList.orders[this.sort.value]);
    this.list.reset(this.shown.length);
    const [shown, all] = [this.shown, this.index.entries].map(
      (entries) => entries.filter((entry) => entry.view === "function").length);
    byId("count").textContent =
      shown < all ? `${shown} of ${all}` : `${all} function${all === 1 ? "" : "s"}`;
  }

  get row() {
    return this.current ? this.shown.indexOf(this.current) : -1;
  }

  /** @param {number} step */
  move(step) {
    const entry = this.shown[clamp(this.row + step, 0, this.shown.length - 1)];
    if (entry) this.open(entry);
  }

  /** @param {Entry} entry */
  select(entry) {
    this.current = entry;
    if (this.row >= 0) this.list.reveal(this.row);
    else this.list.restyle();
  }
}
