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
    /** @type {Address} */
    this.address = new Address((place) => this.go(place, "none"));
    this.functions = new FunctionList(index, (place, move) => this.go(place, move));
    /** @type {HeatPane} */
    this.heat = new HeatPane(this);
    /** @type {SourcePane} */
    this.source = new SourcePane((origin, move) => this.chooseLine(origin, move), this.heat);
    /** @type {CodePane} */
    this.listing = new CodePane(this);
    this.finder = new Finder(this);
    this.pressure = new PressurePane((instruction, move) => this.select(instruction, move));
    this.graph = new GraphPane(({ blocks, symbol }) => blocks.length > 0
      ? this.select(this.blocks[blocks[0]].first, "jump") : this.jumpToNamed(symbol));
    this.treemap = new TreemapPane((path, leaf) =>
      this.go(this.placeNamed(leaf) ?? { entry: this.entryNumber, path }, "jump"));
  }

  get entryNumber() {
    return this.entry ? this.index.entries.indexOf(this.entry) : 0;
  }

  get files() {
    return this.index.modules[this.entry?.module ?? 0]?.files ?? [];
  }

  get block() {
    return this.blocks.findIndex(({ end }) => this.instruction < end);
  }

  /** The start of a function of the open module.
   * @param {string | undefined} name @returns {Place | undefined} */
  placeNamed(name) {
    const entry = this.index.entries.findIndex((each) => each.view === "function" &&
      each.module === this.entry?.module && (each.symbol === name || each.name === name));
    return entry < 0 ? undefined : { entry };
  }

  /** A real link, which can also be copied or opened in another tab.
   * @param {string} text @param {Partial<Place>} to
     In the open function, unless it names another. */
  link(text, to) {
    const place = { entry: this.entryNumber, ...to };
    const link = html("a", "", text);
    link.setAttribute("href", Address.of(place));
    link.addEventListener("click", (event) => {
      event.stopPropagation();
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      this.go(place, "jump");
      byId("code").focus();
    });
    return link;
  }

  /** @param {Entry | undefined} entry */
  open(entry) {
    /** @type {Details} */
    const details = entry?.data ? dataIn(entry.data) : { facts: [] };
    this.entry = entry;
    this.code = details.code ?? [];
    this.blocks = details.blocks ?? [];
    this.origin = undefined;
    showHeader(this, details);
    this.heat.load();
    this.source.load(this.files, this.code);
    this.pressure.load(this.code, this.blocks);
    this.listing.load();
    this.finder.load();
    this.treemap.load(details.sizes);
    // One block alone is no graph, and its room is better spent on the code.
    const isTrivial = this.code.length > 0 && details.graph?.nodes.length === 1 &&
      details.graph.edges.length === 0;
    byId("graph-pane").hidden = !details.graph || isTrivial;
    byId("next-loop").hidden = !this.blocks.some(({ loop }) => loop);
    arrangePanes();
    this.graph.load(details.graph);
    this.heat.paintGraph();
  }

  /** Shows a place, and notes it in the history.
   * @param {Place | undefined} place @param {Move} move */
  go(place, move) {
    const { entries } = this.index;
    const named = place && entries.at(place.entry);
    const entry = named ?? entries.find(({ kernel }) => kernel) ?? entries[0];
    if (entry !== this.entry) this.open(entry);
    const path = this.treemap.show(place?.path ?? []);
    const frame = this.showInstruction(named ? place?.instruction ?? 0 : 0, place?.frame);
    const shown = { entry: this.entryNumber, instruction: this.instruction, frame, path };
    this.functions.select(shown);
    this.address.record(shown, move);
  }

  /** @param {number} instruction @param {Move} move @param {number} [frame] */
  select(instruction, move, frame) {
    this.go({ entry: this.entryNumber, instruction, frame }, move);
  }

  /** Returns the frame, unless it is the one that is shown anyway.
   * @param {number} instruction @param {number | undefined} frame Of the inline stack. */
  showInstruction(instruction, frame) {
    this.instruction = clamp(instruction, 0, this.code.length - 1);
    const chosen = this.code.at(this.instruction);
    if (!chosen) return undefined;
    const usual = this.source.originOf(chosen);
    this.origin = chosen.origins?.[frame ?? -1] ?? usual;
    this.listing.showInlineStack(chosen.origins ?? []);
    this.source.select(this.origin);
    this.heat.select(chosen, this.origin);
    this.listing.select(this.instruction, this.block);
    this.pressure.select(this.instruction);
    this.graph.select(this.block, (block) => {
      const { first, end } = this.blocks[block];
      return this.code.slice(first, end).some((each) => comesFrom(each, this.origin));
    });
    return this.origin === usual ? undefined : frame;
  }

  /** @param {number} count */
  step(count) {
    if (this.code.length > 0) this.select(this.instruction + count, "step");
  }

  /** @param {string | undefined} name */
  jumpToNamed(name) {
    const place = this.placeNamed(name);
    if (place) this.go(place, "jump");
  }

  /** Follows the selected branch or call. */
  follow() {
    const { targets, callees } = this.code.at(this.instruction) ?? {};
    if (targets?.length) this.select(this.blocks[targets[0]].first, "jump");
    else if (callees) this.jumpToNamed(callees[0]);
  }

  /** @param {number} step */
  moveByBlocks(step) {
    const block = this.blocks[this.block + step];
    if (block) this.select(block.first, "step");
  }

  /** To the head of the next or the previous loop, going round. @param {number} step */
  moveByLoops(step) {
    const heads = this.blocks.filter(({ loop }) => loop).map(({ first }) => first);
    if (step < 0) heads.reverse();
    const head = heads.find((first) => (first - this.instruction) * step > 0) ?? heads.at(0);
    if (head === undefined) return;
    this.select(head, "jump");
    this.graph.zoomToSelection();
  }

  /** Outwards through the inline stack, or inwards. @param {number} step */
  moveByFrames(step) {
    const origins = this.code.at(this.instruction)?.origins ?? [];
    const frame = origins.findIndex((origin) => origin === this.origin) + step;
    if (origins[frame]) this.select(this.instruction, "step", frame);
  }

  /** Goes to the line's first instruction; chosen again, to its next.
   * @param {Origin} origin @param {Move} move */
  chooseLine(origin, move) {
    const again = isSameLine(origin, this.origin);
    const matches = this.code.flatMap((each, at) => (comesFrom(each, origin) ? [at] : []));
    const next = matches.find((at) => again && at > this.instruction) ?? matches[0];
    this.select(next, move, this.code[next].origins?.findIndex((each) => isSameLine(each, origin)));
  }
}
