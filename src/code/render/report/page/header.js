// The name of what is open, its facts and its mix of instructions.
/* exported showHeader */
"use strict";

/** @param {Viewer} viewer @param {Details} details */
function showHeader(viewer, { facts, mix, memory }) {
  const { entry, index } = viewer;
  const module = entry && index.modules.length > 1 ? index.modules[entry.module].name : "";
  document.title = `${entry?.name ?? "kloupe"} · ${index.file}`;
  byId("name").textContent = entry?.name ?? index.file;
  byId("name").title = [...new Set([entry?.name, entry?.symbol])].filter(Boolean).join("\n");
  byId("kind").textContent = [entry?.kind, module].filter(Boolean).join(" · ");
  byId("notice").hidden = entry?.data !== undefined;
  byId("notice").textContent = entry
    ? "This was left out to keep the page small. Make a report of it with --kernel."
    : "No function has a body.";
  byId("facts").replaceChildren(...facts.map(([name, ...pieces]) =>
    html("div", "", html("dt", "", name), html("dd", "", ...pieces.map((piece) =>
      typeof piece === "string" ? piece : viewer.link(piece[0], { instruction: piece[1] }))))));
  const bar = html("div", "bar");
  byId("mix").replaceChildren(...(mix ? [bar] : []));
  for (const [unit, count] of mix ?? []) {
    const [share, key] = [html("span", ""), html("span", "key", `${count} ${unit}`)];
    for (const part of [share, key]) part.style.setProperty("--unit", `var(--${unit})`);
    share.style.flexGrow = `${count}`;
    if (unit === "memory" && memory) key.append(` (${memory})`);
    bar.append(share);
    byId("mix").append(key);
  }
}
