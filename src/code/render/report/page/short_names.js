// Long names of templates, cut down to what tells them apart.
/* exported shortNames */
"use strict";

/** "gemm" for "void cutlass::gemm<float>(int)". @param {string} name */
function baseOf(name) {
  const head = name.replaceAll("(anonymous namespace)::", "").split(/[<(]/)[0];
  return head.slice(head.search(/[^\s:]*$/)) || head;
}

/** For each name, the words in which it differs from the others. @param {string[]} names */
function differences(names) {
  const words = names.map((name) => [...(name.match(/-?[\w$]+[*&]*/g) ?? [])]);
  const least = Math.min(...words.map((each) => each.length));
  const isShared = (/** @type {number} */ at) =>
    words.every((each) => each.at(at) === words[0].at(at));
  if (words.every((each) => each.length === least)) {
    const varies = words[0].map((_, at) => !isShared(at));
    return words.map((each) => each.filter((_, at) => varies[at]));
  }
  let [before, after] = [0, 0];
  while (before < least && isShared(before)) before++;
  while (before + after < least && isShared(-1 - after)) after++;
  const middles = words.map((each) => each.slice(before, each.length - after));
  const everywhere = new Set(middles[0].filter((word) => middles.every((m) => m.includes(word))));
  const rare = middles.map((each) => each.filter((word) => !everywhere.has(word)));
  return new Set(rare.map(String)).size === names.length ? rare : middles;
}

/**
 * For each long name, its base, and what sets it apart from others with that base.
 * @param {string[]} names
 * @returns {Map<string, [base: string, difference: string]>}
 */
function shortNames(names) {
  /** @type {Map<string, string[]>} */
  const families = new Map();
  for (const name of new Set(names.filter((each) => each.length > 24 && /[<(]/.test(each)))) {
    const base = baseOf(name);
    if (!families.get(base)?.push(name)) families.set(base, [name]);
  }
  const result = new Map();
  for (const [base, family] of families)
    differences(family).forEach((words, at) =>
      result.set(family[at], [base, words.length > 0 ? `<${words.join(", ")}>` : ""]));
  return result;
}
