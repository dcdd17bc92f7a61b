// One request as a picture: a line from each lane to the sector or the bank that it touches.
/* exported drawAccess */
"use strict";

const accessPicture = { width: 800, left: 44, laneTop: 4, laneHeight: 14, targetTop: 62 };

/** @param {string} text @param {number} y */
function accessLabel(text, y) {
  return svg("text", { class: "label", x: 0, y }, text);
}

/**
 * The sectors that are touched, side by side, with the bytes that the lanes use.
 * @param {number[]} addresses @param {number} size @param {number} sector
 */
function drawSectors(addresses, size, sector) {
  const { width, left, targetTop: y } = accessPicture;
  const ends = addresses.flatMap((address) => [address, address + size - 1]);
  const numbers = [...new Set(ends.map((byte) => Math.floor(byte / sector)))].sort((a, b) => a - b);
  const room = Math.min((width - left) / numbers.length, 190);
  const startOf = (/** @type {number} */ at) => left + at * room;
  const lengthOf = (/** @type {number} */ at) =>
    (numbers[at + 1] === numbers[at] + 1 ? room : room - Math.min(6, room / 4));
  const xOf = (/** @type {number} */ byte) => {
    const at = numbers.indexOf(Math.floor(byte / sector));
    return startOf(at) + ((byte - numbers[at] * sector) / sector) * lengthOf(at);
  };
  const shapes = numbers.map((_, at) =>
    svg("rect", { class: "sector", x: startOf(at), y, width: lengthOf(at), height: 26 }));
  for (const address of new Set(addresses)) {
    const last = address + size - 1;
    shapes.push(svg("rect", { class: "used", x: xOf(address), y: y + 3, height: 20,
      width: Math.max(1, xOf(last) - xOf(address) + (0.6 * room) / sector) }));
  }
  return { shapes: [accessLabel("sectors", y + 17), ...shapes],
    xOf: (/** @type {number} */ address) => xOf(address + Math.floor(size / 2)) };
}

/**
 * The banks, each with a column as deep as the number of its words that are asked for.
 * @param {(number | null)[]} addresses By lane. @param {number} size @param {number} banks
 */
function drawBanks(addresses, size, banks) {
  const { width, left, targetTop: y } = accessPicture;
  const room = (width - left) / banks;
  const bankOf = (/** @type {number} */ word) => ((word % banks) + banks) % banks;
  // Only as many lanes as would fill all banks are served together, and can conflict.
  const wordsOfLane = Math.ceil(size / 4);
  const together = Math.max(1, Math.floor(banks / wordsOfLane));
  const depths = Array.from({ length: banks }, () => 0);
  for (let first = 0; first < addresses.length; first += together) {
    const words = new Set(addresses.slice(first, first + together).flatMap((address) =>
      Array.from({ length: address === null ? 0 : wordsOfLane },
        (_, part) => Math.floor((address ?? 0) / 4) + part)));
    depths.forEach((depth, bank) =>
      (depths[bank] = Math.max(depth, [...words].filter((word) => bankOf(word) === bank).length)));
  }
  const shapes = depths.map((depth, bank) => {
    const x = left + bank * room;
    const height = depth === 0 ? 4 : 14 + (26 * (depth - 1)) / Math.max(7, ...depths);
    const kind = depth === 0 ? "sector" : `bank ${depth > 1 ? "crowded" : "used"}`;
    return svg("g", {}, svg("rect", { class: kind, x, y, width: room - 2, height }),
      svg("text", { class: "depth", x: x + room / 2 - 1, y: y + 11 },
        depth === 0 ? "" : `${depth}`),
      svg("title", {}, `bank ${bank}: ${depth} words`));
  });
  return { shapes: [accessLabel("banks", y + 11), ...shapes],
    xOf: (/** @type {number} */ address) =>
      left + (bankOf(Math.floor(address / 4)) + 0.45) * room };
}

/** @param {HeatAccess} access @param {HeatKernel} kernel */
function drawAccess({ title, local, size, cost, fewest, offsets, phase }, kernel) {
  const { width, left, laneTop, laneHeight, targetTop } = accessPicture;
  const addresses = offsets.map((offset) => (offset === null ? null : offset + phase));
  const target = local
    ? drawBanks(addresses, size, kernel.banks)
    : drawSectors(addresses.flatMap((address) => address ?? []), size, kernel.sector);
  const room = (width - left) / offsets.length;
  const lanes = offsets.map((offset, lane) => {
    const middle = left + (lane + 0.45) * room;
    const group = svg("g", { class: offset === null ? "lane idle" : "lane" },
      svg("rect", { x: left + lane * room, y: laneTop, width: room - 2,
        height: laneHeight, rx: 2 }),
      svg("text", { x: middle, y: laneTop + 10.5 }, room > 16 || lane % 4 === 0 ? `${lane}` : ""),
      svg("title", {}, offset === null ? `lane ${lane} is idle` : `lane ${lane}: byte ${offset}`));
    if (offset !== null)
      group.append(svg("path",
        { d: `M${middle} ${laneTop + laneHeight}L${target.xOf(offset + phase)} ${targetTop}` }));
    return group;
  });
  const unit = local ? ["pass", "passes"] : ["sector", "sectors"];
  const caption = `${title}, ${size} bytes for each lane: ${cost} ${unit[Number(cost !== 1)]}, ` +
    (cost === fewest ? "the fewest possible" : `where ${fewest} could do`);
  return svg("svg", { viewBox: `0 0 ${width} 120`, role: "img", "aria-label": caption },
    accessLabel("lanes", laneTop + 11), ...target.shapes, ...lanes,
    svg("text", { class: "caption", x: left, y: 116 }, caption));
}
