// The place that the page shows, as its address and in the browser's history.
/* exported Address */
"use strict";

class Address {
  /** Browsers refuse to change the history more often than about twice this in ten seconds. */
  static writesInTenSeconds = 60;

  /** "#3/17", with "@1" for a frame of the inline stack; "#5/in/2.0" for a part of a treemap.
   * @param {Place} place */
  static of({ entry, instruction, frame, path }) {
    if (path?.length) return `#${entry}/in/${path.join(".")}`;
    return `#${entry}/${instruction ?? 0}${frame === undefined ? "" : `@${frame}`}`;
  }

  /** @param {string} text @returns {Place | undefined} */
  static parse(text) {
    const found = /^#(\d+)\/(?:(\d+)(?:@(\d+))?|in\/([\d.]+))$/.exec(text);
    if (!found) return undefined;
    const [, entry, instruction, frame, path] = found;
    return { entry: Number(entry), instruction: Number(instruction ?? 0),
      frame: frame ? Number(frame) : undefined, path: path?.split(".").map(Number) };
  }

  /** @param {(place: Place | undefined) => void} show */
  constructor(show) {
    this.show = show;
    this.current = location.hash;
    /** Whether the latest entry of the history was made by a run of small steps. */
    this.isStepping = false;
    /** What `back` has already shown, until the browser has caught up. @type {string | null} */
    this.awaited = null;
    /** @type {number[]} */
    this.writes = [];
    this.timer = 0;
    window.addEventListener("popstate", () => this.arrive());
  }

  arrive() {
    clearTimeout(this.timer);
    const [awaited, shown] = [this.awaited, this.current];
    [this.awaited, this.current, this.isStepping] = [null, location.hash, false];
    if (awaited === null) this.show(Address.parse(location.hash));
    else if (shown !== awaited) this.write(shown, "jump");
  }

  /** @param {Place} place @param {Move} move */
  record(place, move) {
    const address = Address.of(place);
    if (this.awaited !== null) this.current = address;
    else if (address !== this.current) this.write(address, move);
  }

  /** @param {string} address @param {Move} move */
  write(address, move) {
    const replaces = move === "none" || (move === "step" && this.isStepping);
    const from = this.current;
    [this.current, this.isStepping] = [address, move === "step"];
    clearTimeout(this.timer);
    if (!replaces) {
      if (from !== location.hash) history.replaceState(history.state, "", from);
      history.pushState({ from }, "", address);
      return;
    }
    const replace = () => {
      this.writes.push(performance.now());
      history.replaceState(history.state, "", address);
    };
    this.writes = this.writes.filter((time) => time > performance.now() - 10000);
    if (this.writes.length < Address.writesInTenSeconds) replace();
    else this.timer = window.setTimeout(replace, 200);
  }

  /** As the browser's Back, but it never leaves the report. */
  back() {
    if (!history.state?.from || this.awaited !== null) return;
    clearTimeout(this.timer);
    this.awaited = this.current = history.state.from;
    this.show(Address.parse(this.current));
    history.back();
  }
}
