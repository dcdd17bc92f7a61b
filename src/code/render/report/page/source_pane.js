// One source file, with the number of instructions that come from each line.
/* exported SourcePane, comesFrom */
"use strict";

/** Also through inlining. @param {Instruction} instruction @param {Origin | undefined} origin */
function comesFrom(instruction, origin) {
  return (instruction.origins ?? []).some(
    ({ file, line }) => file === origin?.file && line === origin.line);
}

class SourcePane {
  /** @param {(origin: Origin) => void} choose */
  constructor(choose) {
    this.choose = choose;
    /** @type {SourceFile[]} */
    this.files = [];
    /** By file and line. @type {Map<number, Map<number, number>>} */
    this.weights = new Map();
    this.file = -1;
    this.line = 0;
    /** @type {string[]} */
    this.text = [];
    /** The line of each row. @type {number[]} */
    this.lines = [];
    this.chooser = /** @type {HTMLSelectElement} */ (byId("files"));
    this.chooser.addEventListener("change", () => {
      this.showFile(Number(this.chooser.value));
      choose({ file: this.file, line: this.usedLines[0] });
    });
    /** @type {WindowedList} */
    this.list = new WindowedList("source", 19, {
      make: (row) => this.makeRow(this.lines[row]),
      state: (row) => ({ selected: false, linked: this.lines[row] === this.line }),
      click: (row) => this.weightOf(this.lines[row]) && this.chooseLine(this.lines[row]),
      move: (step) => {
        const used = this.usedLines;
        this.chooseLine(used[clamp(used.indexOf(this.line) + step, 0, used.length - 1)]);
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
    byId("source-pane").classList.toggle("bare", !used.some((file) => files[file].data));
    this.chooser.replaceChildren(...used.map((file) => new Option(files[file].name, `${file}`)));
    if (used.length === 0) return;
    this.showFile(used.find((file) => files[file].data) ?? used[0]);
    this.list.reveal(this.lines.indexOf(this.usedLines[0]));
  }

  /** The innermost origin whose text is here. @param {Instruction} instruction */
  originOf(instruction) {
    const origins = instruction.origins ?? [];
    return origins.find(({ file }) => this.files[file].data) ?? origins.at(0);
  }

  get usedLines() {
    return [...(this.weights.get(this.file)?.keys() ?? [])].sort((a, b) => a - b);
  }

  /** @param {number} line */
  weightOf(line) {
    return this.weights.get(this.file)?.get(line) ?? 0;
  }

  /** @param {number} line */
  chooseLine(line) {
    this.choose({ file: this.file, line });
  }

  /** @param {number} file */
  showFile(file) {
    const { data, path } = this.files[file];
    this.file = file;
    this.text = data ? dataIn(data) : [];
    const beyondText = this.usedLines.filter((line) => line > this.text.length);
    this.lines = this.text.map((_, at) => at + 1).concat(beyondText);
    this.chooser.value = `${file}`;
    this.chooser.title = path;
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
