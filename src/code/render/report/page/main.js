// Starts the page: its keys, and the place that the address names.
"use strict";

/** @param {Viewer} viewer */
function setUpKeys(viewer) {
  const help = /** @type {HTMLDialogElement} */ (byId("keys"));
  byId("show-keys").addEventListener("click", () => help.showModal());
  byId("next-loop").addEventListener("click", () => viewer.moveByLoops(1));
  /** @type {Record<string, () => void>} */
  const actions = {
    "/": () => byId("search").focus(),
    "[": () => viewer.functions.move(-1),
    "]": () => viewer.functions.move(1),
    k: () => viewer.step(-1),
    j: () => viewer.step(1),
    ArrowUp: () => viewer.step(-1),
    ArrowDown: () => viewer.step(1),
    p: () => viewer.moveByBlocks(-1),
    n: () => viewer.moveByBlocks(1),
    L: () => viewer.moveByLoops(-1),
    l: () => viewer.moveByLoops(1),
    i: () => viewer.moveByFrames(-1),
    o: () => viewer.moveByFrames(1),
    Enter: () => viewer.follow(),
    Backspace: () => viewer.address.back(),
    f: () => byId(byId("code-pane").hidden ? "search" : "find").focus(),
    v: () => viewer.pressure.peakAt >= 0 && viewer.select(viewer.pressure.peakAt, "jump"),
    "+": () => byId("zoom-in").click(),
    "=": () => byId("zoom-in").click(),
    "-": () => byId("zoom-out").click(),
    0: () => byId("zoom-fit").click(),
    1: () => byId("zoom-selected").click(),
    t: () => byId("theme").click(),
    "?": () => help.showModal(),
  };
  document.addEventListener("keydown", (event) => {
    const target = /** @type {HTMLElement} */ (event.target);
    if (target.matches("input") && event.key === "Escape") {
      event.preventDefault(); // A browser would empty the field.
      target.blur();
    }
    const isTaken = target.matches("input, select") || help.open || event.defaultPrevented ||
      (target.matches("button, a") && event.key === "Enter") ||
      (target !== document.body && event.key.startsWith("Arrow"));
    const hasModifier =
      (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
    if (isTaken || hasModifier || !Object.hasOwn(actions, event.key)) return;
    event.preventDefault();
    actions[event.key]();
  });
}

function start() {
  setUpTheme();
  setUpSplitters();
  /** @type {Index} */
  const index = dataIn("index");
  byId("file-name").textContent = byId("file-name").title = index.file;
  const viewer = new Viewer(index);
  setUpKeys(viewer);
  const place = Address.parse(location.hash);
  if (index.entries.length > 0) viewer.go(place, "none");
  else viewer.open(undefined);
  if (!place) viewer.heat.showWorst();
}

start();
