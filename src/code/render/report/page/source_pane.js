// One source file, with the number of instructions that come from each line.
/* exported SourcePane, comesFrom, isSameLine */
"use strict";

/** @param {Origin} origin @param {Origin | undefined} other */
function isSameLine({ file, line }, other) {
  return file === other?.file && line === other.line;
}

/** Also through inlining. @param {Instruction} instruction @param {Origin | undefined} origin */
function comesFrom(instruction, origin) {
  return (instruction.origins ?? []).some((each) => isSameLine(each, origin));
}

class SourcePane {
  /** @param {(origin: Origin, move: Move) => void} choose @param {HeatPane} heat */
  constructor(choose, heat) {
    this.choose = choose;
    this.heat = heat;
    /** @type {SourceFile[]} */
    this.files = [];
    /** By file and line. @type {Map<number, Map<number, number>>} */
    this.weights = new Map();
    /** By the id of their element. @type {Map<string, string[]>} */
    this.texts = new Map();
    this.file = -1;
    this.line = 0;
    /** @type {string[]} */
    this.text = [];
    /** The line of each row. @type {number[]} */
    this.lines = [];
    this.chooser = /** @type {HTMLSelectElement} */ (byId("files"));
    this.chooser.addEventListener("change", () => {
      this.showFile(Number(this.chooser.value));
      choose({ file: this.file, line: this.usedLines[0] }, "jump");
    });
    /** @type {WindowedList} */
    this.list = new WindowedList("source", 19, {
      make: (row) => this.makeRow(this.lines[row]),
      state: (row) => ({ selected: false, linked: this.lines[row] === this.line }),
      click: (row) => this.weightOf(this.lines[row]) && this.chooseLine(this.lines[row], "jump"),
      move: (step) => {
        const used = this.usedLines;
        this.chooseLine(used[clamp(used.indexOf(this.line) + step, 0, used.length - 1)], "step");
      },
    });
  }

  /** @param {SourceFile[]} files @param {Instruction[]} code */
  load(files, code) {
    this.files = files;
    this.weights = new Map();
    for (const { file, line } of code.flatMap((instruction) => instruction.origins ?? [])) {
      const lines = this.weights.get(file) ?? new Map();
      this.weights.set(file, lines.set(line, (lines.get(line) ?? 0) + 1));
    }
    const used = [...this.weights.keys()];
    byId("source-pane").hidden = used.length === 0;
    byId("main").classList.toggle("bare", !used.some((file) => files[file].data));
    this.chooser.replaceChildren(...used.map((file) => new Option(files[file].name, `${file}`)));
    if (used.length === 0) return;
    this.showFile(this.preferred(used.map((file) => ({ file, line: 0 })))?.file ?? used[0]);
    this.list.reveal(this.lines.indexOf(this.usedLines[0]));
  }

  /** The first in the user's own files; otherwise the first whose text is here.
   * @param {Origin[]} origins */
  preferred(origins) {
    const own = origins.filter(({ file }) => !this.files[file].toolkit);
    const candidates = own.length > 0 ? own : origins;
    return candidates.find(({ file }) => this.files[file].data) ?? candidates.at(0);
  }

  /** @param {Instruction} instruction */
  originOf(instruction) {
    return this.preferred(instruction.origins ?? []);
  }

  /** @param {number} file */
  linesOf(file) {
    const { data } = this.files[file];
    if (data && !this.texts.has(data)) this.texts.set(data, dataIn(data));
    return this.texts.get(data ?? "") ?? [];
  }

  /** @param {Origin} origin */
  textOf({ file, line }) {
    return this.linesOf(file)[line - 1] ?? "";
  }

  get usedLines() {
    return [...(this.weights.get(this.file)?.keys() ?? [])].sort((a, b) => a - b);
  }

  /** @param {number} line */
  weightOf(line) {
    return this.weights.get(this.file)?.get(line) ?? 0;
  }

  /** @param {number} line @param {Move} move */
  chooseLine(line, move) {
    this.choose({ file: this.file, line }, move);
  }

  /** @param {number} file */
  showFile(file) {
    const { data, path } = this.files[file];
    this.file = file;
    this.text = this.linesOf(file);
    const beyondText = this.usedLines.filter((line) => line > this.text.length);
    this.lines = this.text.map((_, at) => at + 1).concat(beyondText);
    this.chooser.value = `${file}`;
    this.chooser.title = path;
    this.list.element.style.setProperty("--digits", `${`${this.lines.at(-1)}`.length}ch`);
    byId("source-missing").hidden = data !== undefined;
    this.list.reset(this.lines.length);
  }

  /** @param {number} line */
  makeRow(line) {
    const weight = this.weightOf(line);
    const row = html("div", weight ? "used" : "", html("span", "number", `${line}`),
      html("span", "weight", weight ? `${weight}` : ""), html("span", "stripe"),
      html("span", "text", this.text[line - 1] ?? ""));
    if (weight) {
      row.style.setProperty("--stripe", stripeColour(line));
      row.title = `${weight} instruction${weight === 1 ? "" : "s"}`;
    }
    this.heat.paintLine(row, { file: this.file, line });
    return row;
  }

  /** @param {Origin | undefined} origin */
  select(origin) {
    this.line = origin?.line ?? 0;
    if (!origin) return this.list.restyle();
    if (origin.file !== this.file) this.showFile(origin.file);
    this.list.reveal(this.lines.indexOf(origin.line));
  }
}
