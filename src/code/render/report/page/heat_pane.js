// The counts of `kloupe profile`: heat on the source, the code and the graph, and a pane that
// explains the selected line. In a plain report it does nothing.
/* exported HeatPane */
"use strict";

class HeatPane {
  static counts = {
    executions: "runs", global_sectors: "sectors", local_passes: "local passes",
    divergent_branches: "divergent branches", contended_atomics: "contended atomics",
  };

  /** @type {Record<string, string | undefined>} */
  static countOfAdvice = {
    uncoalesced: "global_sectors", "bank-conflict": "local_passes",
    divergence: "divergent_branches", contention: "contended_atomics",
  };

  /** @param {Viewer} viewer */
  constructor(viewer) {
    this.viewer = viewer;
    /** @type {HeatKernel[]} */
    this.kernels = document.getElementById("profile") ? dataIn("profile") : [];
    /** @type {HeatKernel | undefined} */
    this.kernel = undefined;
    /** @type {Map<string, HeatLine>} */
    this.lines = new Map();
    /** @type {Map<string, {counts: Counts, key: string}>} */
    this.instructions = new Map();
    /** What the profile calls each of the page's files. @type {Map<number, string>} */
    this.paths = new Map();
    this.mostOfLines = 0;
    this.mostOfInstructions = 0;
    this.chooser = /** @type {HTMLSelectElement} */ (byId("heat-count"));
    this.chooser.append(...Object.entries(HeatPane.counts)
      .map(([name, text]) => new Option(text, name)));
    const worst = this.kernels.at(0)?.notes.find(({ finding }) => !finding);
    this.chooser.value = HeatPane.countOfAdvice[worst?.kind ?? ""] ?? "executions";
    this.chooser.addEventListener("change", () => {
      const { entry, entryNumber, instruction } = viewer;
      viewer.open(entry);
      viewer.go({ entry: entryNumber, instruction }, "none");
    });
  }

  /** An instruction with no line has its address for a file.
   * @param {{file: string, line: number}} place */
  static keyOf({ file, line }) {
    return line === 0 ? file : `${file}:${line}`;
  }

  /** "blur.cl:12". @param {string} key */
  static nameOf(key) {
    return key.split(/[\\/]/).at(-1) ?? "";
  }

  /** The compiler and the engine may reach one file by different paths. This gives the index of
   * the path whose end has the most in common with `wanted`, or -1.
   * @param {string} wanted @param {string[]} paths */
  static nearest(wanted, paths) {
    const partsOf = (/** @type {string} */ path) => path.split(/[\\/]/).reverse();
    const own = partsOf(wanted);
    const shared = paths.map((path) =>
      [...partsOf(path), null].findIndex((part, at) => part !== own[at]));
    return shared.indexOf(Math.max(1, ...shared));
  }

  /** @param {Origin} origin */
  keyOfOrigin({ file, line }) {
    return HeatPane.keyOf({ file: this.paths.get(file) ?? this.viewer.files[file].path, line });
  }

  /** @param {Instruction} instruction */
  keyOfInstruction(instruction) {
    const origin = this.viewer.source.originOf(instruction);
    return this.instructions.get(instruction.place)?.key ??
      (origin ? this.keyOfOrigin(origin) : "");
  }

  /** @param {Counts | undefined} counts */
  valueOf(counts) {
    return counts?.[this.chooser.value] ?? 0;
  }

  /** Each kernel of the profile has a module of its own. */
  load() {
    const kernel = this.kernel = this.kernels.at(this.viewer.entry?.module ?? 0);
    byId("heat-pane").hidden = !kernel;
    if (!kernel) return;
    const shown = this.viewer.files.map(({ path }) => path);
    this.paths = new Map([...new Set(kernel.lines.flatMap(({ file, line }) => (line ? file : [])))]
      .map((file) => [HeatPane.nearest(file, shown), file]));
    this.lines = new Map(kernel.lines.map((line) => [HeatPane.keyOf(line), line]));
    this.instructions = new Map(kernel.instructions.map(([place, counts, file, line]) =>
      [place, { counts, key: HeatPane.keyOf({ file, line }) }]));
    const most = (/** @type {Iterable<{counts: Counts}>} */ all) =>
      [...all].reduce((value, { counts }) => Math.max(value, this.valueOf(counts)), 1);
    this.mostOfLines = most(kernel.lines);
    this.mostOfInstructions = most(this.instructions.values());
    byId("heat-rules").textContent = kernel.rules;
    byId("heat-notes").replaceChildren(...kernel.notes.map((note) => {
      const button = html("button", note.finding ? "finding" : "",
        html("b", "", `${HeatPane.nameOf(HeatPane.keyOf(note))} ${note.kind}`),
        ` ${note.message}`);
      button.addEventListener("click", () => this.goTo(HeatPane.keyOf(note), "jump"));
      return html("li", "", button);
    }));
    if (kernel.notes.length === 0)
      byId("heat-notes").append(html("li", "hint", "No line wastes much."));
  }

  /** Starts the page at the first finding, or else at the line that wastes the most. */
  showWorst() {
    const note = this.kernel?.notes.at(0);
    if (note) this.goTo(HeatPane.keyOf(note), "none");
  }

  /** @param {string} key @param {Move} move */
  goTo(key, move) {
    const matches = this.viewer.code
      .flatMap((each, at) => (this.keyOfInstruction(each) === key ? [at] : []));
    const at = matches.find((each) => this.viewer.code[each].unit === "memory") ?? matches.at(0);
    if (at !== undefined) this.viewer.select(at, move);
    this.show(key);
  }

  /** @param {HTMLElement} row @param {Counts | undefined} counts
   * @param {number} value @param {number} most */
  static paint(row, counts, value, most) {
    const isDead = counts !== undefined && !counts.warp_executions;
    const text = value.toLocaleString("en", { notation: "compact" });
    const cell = html("span", "heat", isDead ? "never" : value === 0 ? "" : text);
    cell.style.setProperty("--heat", `${(70 * value) / most}%`);
    row.classList.toggle("never", isDead);
    row.querySelector(".number")?.after(cell);
  }

  /** @param {HTMLElement} row @param {Origin} origin */
  paintLine(row, origin) {
    if (!this.kernel) return;
    const key = this.keyOfOrigin(origin);
    const counts = this.lines.get(key)?.counts;
    HeatPane.paint(row, counts, this.valueOf(counts), this.mostOfLines);
    const notes = this.kernel.notes.filter((note) => HeatPane.keyOf(note) === key);
    for (const { kind, finding } of notes)
      row.querySelector(".text")
        ?.append(html("span", `tag ${finding ? "finding" : "advice"}`, kind));
    if (counts) row.addEventListener("click", () => this.show(key));
  }

  /** Whether the chosen count could come from such an instruction.
   * @param {Instruction} instruction */
  concerns({ unit, mnemonic }) {
    const count = this.chooser.value;
    if (count === "executions") return true;
    if (count === "divergent_branches") return unit === "control";
    if (unit !== "memory" || /\.(param|const|local)|^(s|scratch)_/.test(mnemonic)) return false;
    if (count === "contended_atomics")
      return /atom|^red\.|^ds_(?!read|write|load|store)/.test(mnemonic);
    return /\.shared|^ds_/.test(mnemonic) === (count === "local_passes");
  }

  /** Code that was compiled only to be shown has the heat of its lines.
   * @param {Instruction} instruction */
  heatOf(instruction) {
    const isExact = this.instructions.size > 0;
    const counts = (isExact ? this.instructions.get(instruction.place)
      : this.lines.get(this.keyOfInstruction(instruction)))?.counts;
    const value = isExact || this.concerns(instruction) ? this.valueOf(counts) : 0;
    return { counts, value, most: isExact ? this.mostOfInstructions : this.mostOfLines };
  }

  /** @param {HTMLElement} row @param {Instruction} instruction */
  paintInstruction(row, instruction) {
    if (!this.kernel) return;
    const { counts, value, most } = this.heatOf(instruction);
    HeatPane.paint(row, counts, value, most);
  }

  paintGraph() {
    if (!this.kernel) return;
    const { graph, blocks, code } = this.viewer;
    graph.graph.nodes.forEach((node, at) => {
      const share = node.blocks
        .flatMap((block) => code.slice(blocks[block]?.first, blocks[block]?.end))
        .map((instruction) => this.heatOf(instruction))
        .reduce((hottest, { value, most }) => Math.max(hottest, value / most), 0);
      graph.nodes[at].classList.toggle("hot", share > 0);
      graph.nodes[at].setAttribute("style", `--heat: ${70 * share}%`);
    });
  }

  /** @param {Instruction} instruction @param {Origin | undefined} origin */
  select(instruction, origin) {
    if (!this.kernel) return;
    const shown = origin && this.keyOfOrigin(origin);
    this.show(shown && this.lines.has(shown) ? shown : this.keyOfInstruction(instruction));
  }

  /** @param {string} key */
  show(key) {
    const { kernel } = this;
    if (!kernel) return;
    const line = this.lines.get(key);
    byId("heat-place").textContent = HeatPane.nameOf(key);
    byId("heat-counts").textContent = Object.entries(HeatPane.counts)
      .flatMap(([name, text]) =>
        (line?.counts[name] ? [`${line.counts[name].toLocaleString("en")} ${text}`] : []))
      .join(" · ") || (line ? "never ran" : "");
    byId("heat-advice").textContent = kernel.notes.filter((note) => HeatPane.keyOf(note) === key)
      .map(({ finding, message, remedy }) =>
        (finding ? [message, remedy].filter(Boolean).join("; ") : remedy))
      .join("\n");
    /** @type {HTMLElement[]} */
    const buttons = (line?.accesses ?? []).map((access) => {
      const button = html("button", "", access.title);
      button.addEventListener("click", () => {
        for (const other of buttons) other.setAttribute("aria-pressed", `${other === button}`);
        byId("heat-picture").replaceChildren(drawAccess(access, kernel));
      });
      return button;
    });
    byId("heat-accesses").replaceChildren(...buttons);
    byId("heat-picture").replaceChildren();
    buttons.at(0)?.click();
  }
}
