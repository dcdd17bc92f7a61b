// The theme, the arrangement of the panes and their sizes, which last from one visit to the next.
/* exported setUpTheme, setUpSplitters, arrangePanes */
"use strict";

/** A browser may deny a page its storage. The settings then last until the page is left. */
const settings = {
  /** @param {string} name */
  get(name) {
    try {
      return localStorage.getItem(`kloupe-${name}`);
    } catch {
      return null;
    }
  },
  /** @param {string} name @param {string | null} value */
  set(name, value) {
    try {
      if (value === null) localStorage.removeItem(`kloupe-${name}`);
      else localStorage.setItem(`kloupe-${name}`, value);
    } catch {
      // See above.
    }
  },
};

function setUpTheme() {
  const { dataset } = document.documentElement;
  const prefersDark = matchMedia("(prefers-color-scheme: dark)");
  const systemTheme = () => (prefersDark.matches ? "dark" : "light");
  const follow = () => (dataset.theme = settings.get("theme") ?? systemTheme());
  follow();
  prefersDark.addEventListener("change", follow);
  byId("theme").addEventListener("click", () => {
    dataset.theme = dataset.theme === "dark" ? "light" : "dark";
    settings.set("theme", dataset.theme === systemTheme() ? null : dataset.theme);
  });
}

/** Each splitter sets one CSS variable: the width or height of the pane that it names. */
function setUpSplitters() {
  const { style } = document.documentElement;
  for (const splitter of /** @type {NodeListOf<HTMLElement>} */ (
    document.querySelectorAll(".splitter"))) {
    const { size = "", pane = "", grows = "" } = splitter.dataset;
    const resize = (/** @type {string | null} */ length) => {
      style.setProperty(`--${size}`, length);
      settings.set(size, length);
    };
    const move = (/** @type {number} */ dx, /** @type {number} */ dy) => {
      const { offsetWidth, offsetHeight } = byId(pane);
      const length =
        grows === "up" ? offsetHeight - dy : offsetWidth + (grows === "left" ? -dx : dx);
      resize(`${Math.max(length, 120)}px`);
    };
    style.setProperty(`--${size}`, settings.get(size));
    onDrag(splitter, move);
    onArrows(splitter, (dx, dy) => move(24 * dx, 24 * dy));
    splitter.addEventListener("dblclick", () => resize(null));
  }
}

/** Tells the style sheet which panes stand beside the code. */
function arrangePanes() {
  const has = (/** @type {string} */ name) => !byId(`${name}-pane`).hidden;
  byId("panes").className =
    has("code") ? ["source", "graph"].filter(has).map((name) => `with-${name}`).join(" ") : "";
}
