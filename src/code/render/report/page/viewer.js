// What is open and selected. Each pane reports a choice here, and is told what to show.
/* exported Viewer */
"use strict";

class Viewer {
  /** @param {Index} index */
  constructor(index) {
    this.index = index;
    /** @type {Entry | undefined} */
    this.entry = undefined;
    /** @type {Instruction[]} */
    this.code = [];
    /** @type {Block[]} */
    this.blocks = [];
    this.instruction = 0;
    /** The source line whose instructions are lit. @type {Origin | undefined} */
    this.origin = undefined;
    /** Where jumps came from. @type {[number, Entry | undefined][]} */
    this.trail = [];
    this.functions = new FunctionList(index, (entry) => this.go(0, entry));
    this.source = new SourcePane((origin) => this.chooseLine(origin));
    /** @type {CodePane} */
    this.listing = new CodePane(this);
    this.pressure = new PressurePane((instruction) => this.select(instruction));
    this.graph = new GraphPane(({ blocks, symbol }) =>
      blocks.length > 0 ? this.jump(this.blocks[blocks[0]].first) : this.jumpToNamed(symbol));
    this.treemap = new TreemapPane((name) => this.jumpToNamed(name));
  }

  /** A function of the open module. @param {string | undefined} name */
  entryNamed(name) {
    return this.index.entries.find((entry) => entry.view === "function" &&
      entry.module === this.entry?.module && (entry.symbol === name || entry.name === name));
  }

  /** @param {Entry | undefined} entry */
  open(entry) {
    /** @type {Details} */
    const details = entry?.data ? dataIn(entry.data) : { facts: [] };
    this.entry = entry;
    this.code = details.code ?? [];
    this.blocks = details.blocks ?? [];
    this.origin = undefined;
    this.showHeader(details);
    if (entry) this.functions.select(entry);
    this.source.load(this.index.modules[entry?.module ?? 0]?.files, this.code);
    this.pressure.load(this.code, this.blocks);
    this.listing.load();
    this.treemap.load(details.sizes);
    this.graph.load(details.graph);
  }

  /** @param {Details} details */
  showHeader({ facts, mix, memory }) {
    const { entry, index } = this;
    const module = entry && index.modules.length > 1 ? index.modules[entry.module].name : "";
    document.title = `${entry?.name ?? "kloupe"} · ${index.file}`;
    byId("name").textContent = entry?.name ?? index.file;
    byId("name").title = entry?.symbol ?? "";
    byId("kind").textContent = [entry?.kind, module].filter(Boolean).join(" · ");
    byId("notice").hidden = entry?.data !== undefined;
    byId("notice").textContent = entry
      ? "This was left out to keep the page small. Make a report of it with --kernel."
      : "No function has a body.";
    byId("facts").replaceChildren(...facts.map(([name, value]) =>
      html("div", "", html("dt", "", name), html("dd", "", value))));
    const bar = html("div", "bar");
    byId("mix").replaceChildren(...(mix ? [bar] : []));
    for (const [unit, count] of mix ?? []) {
      const [share, key] = [html("span", ""), html("span", "key", `${count} ${unit}`)];
      for (const part of [share, key]) part.style.setProperty("--unit", `var(--${unit})`);
      share.style.flexGrow = `${count}`;
      if (unit === "memory" && memory) key.append(` (${memory})`);
      bar.append(share);
      byId("mix").append(key);
    }
  }

  get block() {
    return this.blocks.findIndex(({ end }) => this.instruction < end);
  }

  /** @param {number} instruction @param {Origin} [origin] One of the instruction's. */
  select(instruction, origin) {
    this.instruction = clamp(instruction, 0, this.code.length - 1);
    if (this.entry)
      history.replaceState(null, "",
        `#${this.index.entries.indexOf(this.entry)}/${this.instruction}`);
    const chosen = this.code.at(this.instruction);
    if (!chosen) return;
    this.origin = origin ?? this.source.originOf(chosen);
    this.source.select(this.origin);
    this.listing.select(this.instruction, this.block);
    this.pressure.select(this.instruction);
    this.graph.select(this.block, (block) => {
      const { first, end } = this.blocks[block];
      return this.code.slice(first, end).some((each) => comesFrom(each, this.origin));
    });
    const files = this.index.modules[this.entry?.module ?? 0].files;
    byId("origin").textContent = (chosen.origins ?? []).map(({ file, line, callee }) =>
      `${callee === undefined ? "" : `${callee} inlined at `}${files[file].name}:${line}`)
      .join(", ");
  }

  /** @param {number} instruction @param {Entry | undefined} entry */
  go(instruction, entry) {
    if (entry !== this.entry) this.open(entry);
    this.select(instruction);
  }

  /** As `go`, but `back` returns from it. @param {number} instruction */
  jump(instruction, entry = this.entry) {
    this.trail.push([this.instruction, this.entry]);
    this.go(instruction, entry);
  }

  /** @param {string | undefined} name */
  jumpToNamed(name) {
    const entry = this.entryNamed(name);
    if (entry) this.jump(0, entry);
  }

  back() {
    const place = this.trail.pop();
    if (place) this.go(...place);
  }

  /** Follows the selected branch or call. */
  follow() {
    const { targets, callees } = this.code.at(this.instruction) ?? {};
    if (targets?.length) this.jump(this.blocks[targets[0]].first);
    else if (callees) this.jumpToNamed(callees[0]);
  }

  /** @param {number} step */
  moveByBlocks(step) {
    const block = this.blocks[this.block + step];
    if (block) this.select(block.first);
  }

  /** Goes to the line's first instruction; chosen again, to its next. @param {Origin} origin */
  chooseLine(origin) {
    const again = origin.file === this.origin?.file && origin.line === this.origin.line;
    const matches = this.code.flatMap((each, at) => (comesFrom(each, origin) ? [at] : []));
    this.select(matches.find((at) => again && at > this.instruction) ?? matches[0], origin);
  }
}
