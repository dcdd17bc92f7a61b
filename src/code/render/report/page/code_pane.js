// The instructions, under a heading for each block.
/* exported CodePane */
"use strict";

class CodePane {
  /** @param {Viewer} viewer */
  constructor(viewer) {
    this.viewer = viewer;
    /** A block's heading has the instruction -1. @type {{block: number, instruction: number}[]} */
    this.rows = [];
    this.peak = 0;
    /** @type {WindowedList} */
    this.list = new WindowedList("code", 19, {
      make: (row) => this.makeRow(this.rows[row]),
      state: (row) => {
        const { instruction } = this.rows[row];
        const linked = instruction >= 0 && comesFrom(viewer.code[instruction], viewer.origin);
        return { selected: instruction === viewer.instruction, linked };
      },
      click: (row) => {
        const { block, instruction } = this.rows[row];
        viewer.select(Math.max(instruction, viewer.blocks[block].first));
      },
      move: (step) => viewer.select(viewer.instruction + step),
    });
    const find = /** @type {HTMLInputElement} */ (byId("find"));
    find.addEventListener("input", () => this.find(find.value, 0));
    find.addEventListener("keydown", (event) => {
      if (event.key === "Enter") this.find(find.value, event.shiftKey ? -1 : 1);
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
    style.setProperty("--mnemonic-width", `${widths[Math.floor(widths.length * 0.9)] + 2}ch`);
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

  /** @param {string} text @param {() => void} follow */
  static link(text, follow) {
    const link = html("a", "", text);
    link.addEventListener("click", (event) => {
      event.stopPropagation();
      follow();
    });
    return link;
  }

  /** @param {number[]} blocks @param {(block: Block) => number} instructionOf */
  blockLinks(blocks, instructionOf) {
    const most = 24;
    const links = blocks.slice(0, most).flatMap((id) => [" ",
      CodePane.link(`B${id}`, () => this.viewer.jump(instructionOf(this.viewer.blocks[id])))]);
    return blocks.length > most ? [...links, ` and ${blocks.length - most} more`] : links;
  }

  /** @param {number} id */
  makeHeading(id) {
    const { label, loop, predecessors, unreached } = this.viewer.blocks[id];
    const row = html("div", "block", html("span", "", html("b", "", `B${id}`), label));
    if (predecessors.length > 0)
      row.append(html("span", "", "from", ...this.blockLinks(predecessors, ({ end }) => end - 1)));
    if (loop) row.append(html("span", "loop", loop));
    if (unreached) row.append(html("span", "", unreached));
    return row;
  }

  /** @param {number} block @param {number} at */
  makeLine(block, at) {
    const instruction = this.viewer.code[at];
    const { place, guard, mnemonic, operands, unit, live } = instruction;
    const row = html("div", "instruction", html("span", "number", place));
    if (live) row.append(this.makeGauge(live));
    row.append(html("span", "stripe"));
    if (guard) row.append(html("span", "guard", guard));
    row.append(html("span", "mnemonic", mnemonic), html("span", "operands", operands),
      ...this.makeJumps(instruction));
    const { branch, end } = this.viewer.blocks[block];
    if (branch && at === end - 1)
      row.append(html("span", `tag ${branch}`, branch === "uniform" ? branch : "may diverge"));
    row.style.setProperty("--unit", `var(--${unit})`);
    const origin = this.viewer.source.originOf(instruction);
    if (origin) row.style.setProperty("--stripe", stripeColour(origin.line));
    return row;
  }

  /** @param {number[]} live */
  makeGauge([vgprs, sgprs]) {
    const gauge = html("span", vgprs === this.peak ? "live peak" : "live", `${vgprs}`);
    gauge.style.setProperty("--share", `${(100 * vgprs) / Math.max(this.peak, 1)}%`);
    gauge.title = `Live: ${vgprs} VGPRs, ${sgprs} SGPRs`;
    return gauge;
  }

  /** @param {Instruction} instruction */
  makeJumps({ targets, callees }) {
    const links = this.blockLinks(targets ?? [], ({ first }) => first);
    for (const entry of (callees ?? []).map((symbol) => this.viewer.entryNamed(symbol)))
      if (entry) links.push(" ", CodePane.link(entry.name, () => this.viewer.jump(0, entry)));
    return links.length > 0 ? [html("span", "jumps", "→", ...links)] : [];
  }

  /** @param {number} instruction @param {number} block */
  select(instruction, block) {
    if (instruction === this.viewer.blocks[block].first) this.list.reveal(instruction + block);
    this.list.reveal(instruction + block + 1);
  }

  /** Selects the nearest match, starting `step` from the selection and going round.
   * @param {string} text @param {number} step */
  find(text, step) {
    const { code, instruction } = this.viewer;
    for (let tried = 0; text && tried < code.length; tried++) {
      const at = (instruction + step + tried * (step || 1) + 2 * code.length) % code.length;
      const { place, guard, mnemonic, operands } = code[at];
      const line = `${place} ${guard ?? ""} ${mnemonic} ${operands}`;
      if (line.toLowerCase().includes(text.toLowerCase())) return this.viewer.select(at);
    }
    if (text) byId("origin").textContent = "No instruction matches";
  }
}
