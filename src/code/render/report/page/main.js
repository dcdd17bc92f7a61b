// Starts the page: theme, splitters, keys and the place that the address names.
"use strict";

function setUpTheme() {
  const { dataset } = document.documentElement;
  const prefersDark = matchMedia("(prefers-color-scheme: dark)");
  const follow = () => (dataset.theme = prefersDark.matches ? "dark" : "light");
  follow();
  prefersDark.addEventListener("change", follow);
  byId("theme").addEventListener("click", () => {
    dataset.theme = dataset.theme === "dark" ? "light" : "dark";
  });
}

function setUpSplitters() {
  const panes = [...document.querySelectorAll("section")];
  for (const splitter of document.querySelectorAll("div.splitter")) {
    const [left, right] = [byId(splitter.getAttribute("data-for") ?? ""), splitter.parentElement];
    onDrag(/** @type {HTMLElement} */ (splitter), (dx) => {
      const widths = panes.map((pane) =>
        pane.offsetWidth + (pane === left ? dx : 0) - (pane === right ? dx : 0));
      panes.forEach((pane, at) => {
        if (!pane.hidden) pane.style.flexGrow = `${widths[at] / 12}`;
      });
    });
  }
}

/** @param {Viewer} viewer */
function setUpKeys(viewer) {
  const help = /** @type {HTMLDialogElement} */ (byId("keys"));
  byId("show-keys").addEventListener("click", () => help.showModal());
  /** @type {Record<string, () => void>} */
  const actions = {
    "/": () => byId("search").focus(),
    "[": () => viewer.functions.move(-1),
    "]": () => viewer.functions.move(1),
    k: () => viewer.select(viewer.instruction - 1),
    j: () => viewer.select(viewer.instruction + 1),
    ArrowUp: () => viewer.select(viewer.instruction - 1),
    ArrowDown: () => viewer.select(viewer.instruction + 1),
    p: () => viewer.moveByBlocks(-1),
    n: () => viewer.moveByBlocks(1),
    Enter: () => viewer.follow(),
    Backspace: () => viewer.back(),
    f: () => byId("find").focus(),
    v: () => viewer.pressure.peakAt >= 0 && viewer.jump(viewer.pressure.peakAt),
    "+": () => byId("zoom-in").click(),
    "=": () => byId("zoom-in").click(),
    "-": () => byId("zoom-out").click(),
    0: () => byId("zoom-fit").click(),
    t: () => byId("theme").click(),
    "?": () => help.showModal(),
  };
  document.addEventListener("keydown", (event) => {
    const target = /** @type {HTMLElement} */ (event.target);
    if (target.matches("input") && event.key === "Escape") target.blur();
    const isTaken = target.matches("input, select") || help.open ||
      (target.matches("button") && event.key === "Enter") ||
      (target !== document.body && event.key.startsWith("Arrow"));
    const hasModifier = (event.ctrlKey || event.metaKey) && !event.getModifierState("AltGraph");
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
  const first = index.entries.find(({ kernel }) => kernel) ?? index.entries.at(0);
  const goToAddress = () => {
    const [, entry, instruction] = /^#(\d+)\/(\d+)$/.exec(location.hash) ?? [];
    viewer.go(Number(instruction ?? 0), index.entries[Number(entry)] ?? first);
  };
  if (first) goToAddress();
  else viewer.open(undefined);
  window.addEventListener("hashchange", goToAddress);
}

start();
