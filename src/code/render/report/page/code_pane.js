// The instructions, under a heading for each block.
/* exported CodePane */
"use strict";

class CodePane {
  static branchWords = { uniform: "uniform", divergent: "may diverge" };

  /** @param {Viewer} viewer */
  constructor(viewer) {
    this.viewer = viewer;
    /** A block's heading has the instruction -1. @type {{block: number, instruction: number}[]} */
    this.rows = [];
    this.peak = 0;
    this.block = 0;
    /** @type {WindowedList} */
    this.list = new WindowedList("code", 19, {
      make: (row) => this.makeRow(this.rows[row]),
      state: (row) => {
        const { block, instruction } = this.rows[row];
        const linked = instruction >= 0 && comesFrom(viewer.code[instruction], viewer.origin);
        const near = instruction < 0 && block === this.block;
        return { selected: instruction === viewer.instruction, linked, near };
      },
      click: (row) => {
        const { block, instruction } = this.rows[row];
        viewer.select(Math.max(instruction, viewer.blocks[block].first), "jump");
      },
      move: (step) => viewer.step(step),
    });
    document.addEventListener("copy", (event) => {
      const chosen = viewer.code.at(viewer.instruction);
      const isTyping = document.activeElement?.matches("input");
      if (!chosen || isTyping || getSelection()?.isCollapsed === false) return;
      event.clipboardData?.setData("text/plain", this.textOf(chosen));
      event.preventDefault();
    });
  }

  load() {
    const { code, blocks } = this.viewer;
    this.rows = blocks.flatMap(({ first, end }, block) =>
      Array.from({ length: end - first + 1 },
        (_, at) => ({ block, instruction: at === 0 ? -1 : first + at - 1 })));
    this.peak = code.reduce((most, { live }) => Math.max(most, live?.[0] ?? 0), 0);
    const deepest = blocks.reduce((most, { depth }) => Math.max(most, depth), 0);
    const widths = code.map(({ mnemonic }) => mnemonic.length).sort((a, b) => a - b);
    const { style } = this.list.element;
    style.setProperty("--deepest", `${Math.min(deepest, 8)}`);
    style.setProperty("--place-width", `${code.at(-1)?.place.length}ch`);
    style.setProperty("--mnemonic-width", `${widths[Math.floor(widths.length * 0.9)]}ch`);
    byId("code-pane").hidden = code.length === 0;
    this.list.reset(this.rows.length);
  }

  /** @param {{block: number, instruction: number}} row */
  makeRow({ block, instruction }) {
    const { depth, unreached } = this.viewer.blocks[block];
    const row = instruction < 0 ? this.makeHeading(block) : this.makeLine(block, instruction);
    row.prepend(html("span", "loops"));
    row.style.setProperty("--depth", `${depth}`);
    row.classList.toggle("unreachable", unreached !== "");
    return row;
  }

  /** @param {number[]} blocks @param {(block: Block) => number} instructionOf */
  blockLinks(blocks, instructionOf) {
    const most = 24;
    const links = blocks.slice(0, most).flatMap((id) => [" ",
      this.viewer.link(`B${id}`, { instruction: instructionOf(this.viewer.blocks[id]) })]);
    return blocks.length > most ? [...links, ` and ${blocks.length - most} more`] : links;
  }

  /** @param {number} id */
  makeHeading(id) {
    const { label, loop, predecessors, unreached } = this.viewer.blocks[id];
    const row = html("div", "block", html("span", "", html("b", "", `B${id}`), ` ${label}`));
    if (predecessors.length > 0)
      row.append(html("span", "", " from", ...this.blockLinks(predecessors, ({ end }) => end - 1)));
    if (loop) row.append(html("span", "loop", ` ${loop}`));
    if (unreached) row.append(html("span", "", ` ${unreached}`));
    return row;
  }

  /** @param {number} block @param {number} at */
  makeLine(block, at) {
    const instruction = this.viewer.code[at];
    const { place, guard, mnemonic, operands, unit, live, spill } = instruction;
    const row = html("div", "instruction", html("span", "number", place));
    if (live) row.append(this.makeGauge(live));
    row.append(html("span", "stripe"));
    if (guard) row.append(html("span", "guard", guard), " ");
    row.append(html("span", "mnemonic", mnemonic), " ", html("span", "operands", operands),
      ...this.makeJumps(instruction, at));
    const { branch, end } = this.viewer.blocks[block];
    if (branch && at === end - 1)
      row.append(html("span", `tag ${branch}`, CodePane.branchWords[branch]));
    if (spill) row.append(html("span", "tag spill", "spill or stack"));
    row.style.setProperty("--unit", `var(--${spill ? "spill" : unit})`);
    const origin = this.viewer.source.originOf(instruction);
    if (origin) row.style.setProperty("--stripe", stripeColour(origin.line));
    this.viewer.heat.paintInstruction(row, instruction);
    return row;
  }

  /** @param {number[]} live */
  makeGauge([vgprs, sgprs]) {
    const gauge = html("span", vgprs === this.peak ? "live peak" : "live", `${vgprs}`);
    gauge.style.setProperty("--share", `${(100 * vgprs) / Math.max(this.peak, 1)}%`);
    gauge.title = `Live: ${vgprs} VGPRs, ${sgprs} SGPRs`;
    return gauge;
  }

  /** The functions that it calls, as far as the page has them. @param {Instruction} instruction */
  calleesOf({ callees }) {
    return (callees ?? []).flatMap((symbol) => this.viewer.placeNamed(symbol) ?? [])
      .map((place) => ({ place, name: this.viewer.index.entries[place.entry].name }));
  }

  /** @param {Instruction} instruction @param {number} at */
  makeJumps(instruction, at) {
    const links = this.blockLinks(instruction.targets ?? [], ({ first }) => first);
    for (const { place, name } of this.calleesOf(instruction))
      links.push(" ", this.viewer.link(name, place));
    if (links.length === 0) return [];
    const jumps = html("span", "jumps", ...links);
    // Going back then returns to the branch, wherever the selection was.
    jumps.addEventListener("click", () => this.viewer.select(at, "step"), { capture: true });
    return [jumps];
  }

  /** As one line. @param {Instruction} instruction */
  textOf(instruction) {
    const { guard, mnemonic, operands, targets } = instruction;
    return [guard, mnemonic, operands, ...(targets ?? []).map((block) => `B${block}`),
      ...this.calleesOf(instruction).map(({ name }) => name)].filter(Boolean).join(" ");
  }

  /** "blur.cu:12", after "weigh inlined at" if it is a call. @param {Origin} origin */
  describe({ file, line, callee }) {
    const place = `${this.viewer.files[file].name}:${line}`;
    return callee === undefined ? place : `${callee} inlined at ${place}`;
  }

  /** Outermost first, as a path is written. @param {Origin[]} origins */
  showInlineStack(origins) {
    const { viewer } = this;
    byId("origin").hidden = byId("source-pane").hidden;
    byId("origin").replaceChildren(...origins.map((origin, frame) => {
      const link = viewer.link(this.describe({ ...origin, callee: undefined }),
        { instruction: viewer.instruction, frame });
      link.title = this.describe(origin);
      if (origin === viewer.origin) link.setAttribute("aria-current", "true");
      return link;
    }).reverse());
  }

  /** @param {number} instruction @param {number} block */
  select(instruction, block) {
    this.block = block;
    if (instruction === this.viewer.blocks[block].first) this.list.reveal(instruction + block);
    this.list.reveal(instruction + block + 1);
  }
}
