// Live registers along the function, as a chart with the loops shaded.
/* exported PressurePane */
"use strict";

class PressurePane {
  /** Each with the unit whose colour it takes. */
  static kinds = [["VGPRs", "vector"], ["SGPRs", "scalar"], ["AGPRs", "matrix"]];

  /** @param {(instruction: number, move: Move) => void} choose */
  constructor(choose) {
    this.chart = byId("pressure");
    this.cursor = svg("line", {});
    /** By kind, then instruction. @type {number[][]} */
    this.series = [];
    /** @type {number[]} */
    this.peaks = [];
    const chooseAt = (/** @type {MouseEvent} */ event, /** @type {Move} */ move) => {
      const { left, width } = this.chart.getBoundingClientRect();
      choose(Math.floor(((event.clientX - left) / width) * this.series[0].length), move);
    };
    this.chart.addEventListener("click", (event) => chooseAt(event, "jump"));
    onDrag(this.chart, (dx, dy, event) => chooseAt(event, "step"));
  }

  /** @param {Instruction[]} code @param {Block[]} blocks */
  load(code, blocks) {
    this.series = (code[0]?.live ?? []).map((_, kind) => code.map(({ live }) => live?.[kind] ?? 0));
    this.peaks = this.series.map((counts) => counts.reduce((a, b) => Math.max(a, b)));
    byId("pressure-pane").hidden = this.series.length === 0;
    const height = Math.max(1, ...this.peaks) * 1.1;
    const shades = blocks.filter(({ depth }) => depth > 0).map(({ first, end }) =>
      svg("rect", { x: first, y: -height, width: end - first, height }));
    const areas = this.series.map((counts, kind) => {
      const steps = counts.map((count, at) => (count === counts[at - 1] ? "" : `H${at}V${-count}`));
      const area = svg("path", { d: `M0 0${steps.join("")}H${counts.length}V0` });
      area.setAttribute("style", `--unit: var(--${PressurePane.kinds[kind][1]})`);
      return area;
    });
    this.cursor.setAttribute("y1", `${-height}`);
    this.chart.setAttribute("viewBox", `0 ${-height} ${code.length} ${height}`);
    this.chart.replaceChildren(...shades, ...areas.reverse(), this.cursor);
  }

  /** The first instruction with the most live VGPRs, or -1. */
  get peakAt() {
    return this.series[0]?.indexOf(this.peaks[0]) ?? -1;
  }

  /** @param {number} instruction */
  select(instruction) {
    for (const end of ["x1", "x2"]) this.cursor.setAttribute(end, `${instruction + 0.5}`);
    byId("live").replaceChildren(...this.series.map((counts, kind) => {
      const [name, unit] = PressurePane.kinds[kind];
      const label = html("span", "", `${counts[instruction]} ${name}, peak ${this.peaks[kind]}`);
      label.style.setProperty("--unit", `var(--${unit})`);
      return label;
    }));
  }
}
