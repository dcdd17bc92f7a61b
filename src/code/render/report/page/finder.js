// Finds in the open function whatever the page prints about it.
/* exported Finder */
"use strict";

class Finder {
  /** @param {Viewer} viewer */
  constructor(viewer) {
    this.viewer = viewer;
    this.input = /** @type {HTMLInputElement} */ (byId("find"));
    /** For each instruction, made when first needed. @type {string[] | undefined} */
    this.texts = undefined;
    this.input.addEventListener("input", () => this.find(0));
    this.input.addEventListener("keydown", (event) => {
      if (event.key === "Enter") this.find(event.shiftKey ? -1 : 1);
    });
  }

  load() {
    this.texts = undefined;
    byId("found").textContent = "";
  }

  /** @param {string} text */
  static plain(text) {
    return text.toLowerCase().replace(/[\s→]+/g, " ").trim();
  }

  /** The instruction's row, its inline stack, and its block's heading if it is the first. */
  makeTexts() {
    const { code, blocks, listing } = this.viewer;
    return blocks.flatMap(({ first, end, label, loop, unreached, branch }, id) =>
      code.slice(first, end).map((instruction, offset) => Finder.plain([
        offset === 0 && `B${id}`, ...(offset === 0 ? [label, loop, unreached] : []),
        instruction.place, listing.textOf(instruction),
        first + offset === end - 1 && branch && CodePane.branchWords[branch],
        ...(instruction.origins ?? []).map((origin) => listing.describe(origin)),
      ].filter(Boolean).join(" "))));
  }

  /** The one instruction that a block's name, an address or a line of PTX stands for, or -1.
   * @param {string} wanted */
  named(wanted) {
    const { code, blocks } = this.viewer;
    const [, block, digits] = /^(?:b(\d+)|(?:0x|line )?0*([\da-f]+))$/.exec(wanted) ?? [];
    if (block && blocks[Number(block)]) return blocks[Number(block)].first;
    // A word such as "add" is a hexadecimal number too.
    if (!digits || !/\d/.test(wanted)) return -1;
    return code.findIndex(({ place }) => place.replace(/^0+(?=.)/, "") === digits);
  }

  /** Ascending. Source text counts only if nothing else matches. @param {string} wanted */
  matches(wanted) {
    const { code, source } = this.viewer;
    this.texts ??= this.makeTexts();
    const named = this.named(wanted);
    // B4 is not the start of B41.
    const isIn = (/** @type {string} */ text) =>
      /^b\d+$/.test(wanted) && named >= 0
        ? text.split(" ").includes(wanted) : text.includes(wanted);
    const found = this.texts.flatMap((text, at) => (at === named || isIn(text) ? [at] : []));
    if (found.length > 0) return found;
    return code.flatMap(({ origins }, at) =>
      origins?.some((origin) => Finder.plain(source.textOf(origin)).includes(wanted)) ? [at] : []);
  }

  /** Selects the next or the previous match, going round; for 0, the best. @param {number} step */
  find(step) {
    const wanted = Finder.plain(this.input.value);
    const found = wanted ? this.matches(wanted) : [];
    const { instruction } = this.viewer;
    const named = step === 0 ? this.named(wanted) : -1;
    const at = named >= 0 ? named
      : step < 0 ? found.filter((each) => each < instruction).at(-1) ?? found.at(-1)
        : found.find((each) => each >= instruction + step) ?? found.at(0);
    byId("found").textContent = !wanted ? ""
      : at === undefined ? "No instruction matches" : `${found.indexOf(at) + 1} of ${found.length}`;
    if (at !== undefined) this.viewer.select(at, "step");
  }
}
