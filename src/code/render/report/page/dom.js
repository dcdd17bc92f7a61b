// Making and finding elements. Text from the input only ever becomes a text node.
/* exported byId, dataIn, html, svg, stripeColour, clamp, onDrag, onArrows, WindowedList */
"use strict";

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** The JSON that an element holds. @param {string} id */
function dataIn(id) {
  return JSON.parse(byId(id).textContent ?? "");
}

/**
 * @param {string} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
function html(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {...(Node | string)} children
 */
function svg(tag, attributes, ...children) {
  const element = document.createElementNS(byId("graph").namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
  element.append(...children);
  return element;
}

/** Neighbouring numbers get hues far apart. @param {number} number */
function stripeColour(number) {
  return `hsl(${(215 + number * 137.5) % 360} 62% 58%)`;
}

/** @param {number} value @param {number} least @param {number} most */
function clamp(value, least, most) {
  return Math.max(least, Math.min(value, most));
}

/**
 * Reports each movement of a pressed pointer. A press that hardly moves stays a click.
 * @param {HTMLElement} element
 * @param {(dx: number, dy: number, event: PointerEvent) => void} move
 */
function onDrag(element, move) {
  /** @type {PointerEvent | null} */
  let last = null;
  element.addEventListener("pointerdown", (event) => (last = event.button === 0 ? event : null));
  window.addEventListener("pointerup", () => (last = null));
  window.addEventListener("pointermove", (event) => {
    if (!last || event.pointerId !== last.pointerId) return;
    const [dx, dy] = [event.clientX - last.clientX, event.clientY - last.clientY];
    if (!element.hasPointerCapture(event.pointerId) && Math.hypot(dx, dy) < 4) return;
    element.setPointerCapture(event.pointerId);
    last = event;
    move(dx, dy, event);
  });
}

/**
 * Reports each arrow key as a direction.
 * @param {HTMLElement} element
 * @param {(dx: number, dy: number) => void} move
 */
function onArrows(element, move) {
  element.addEventListener("keydown", (event) => {
    if (!event.key.startsWith("Arrow") || event.altKey) return;
    event.preventDefault();
    const is = (/** @type {string} */ direction) => Number(event.key === `Arrow${direction}`);
    move(is("Right") - is("Left"), is("Down") - is("Up"));
  });
}

/** A list of any length, of which only the rows near the view exist as elements. */
class WindowedList {
  static spareRows = 80;

  /**
   * @param {string} id
   * @param {number} rowHeight
   * @param {object} rows
   * @param {(row: number) => HTMLElement} rows.make
   * @param {(row: number) => {selected: boolean, linked?: boolean, near?: boolean}} rows.state
   *   Tab reaches only the links of rows that are selected or near.
   * @param {(row: number) => void} rows.click
   * @param {(step: number) => void} rows.move Called for the arrow and page keys.
   */
  constructor(id, rowHeight, rows) {
    this.element = byId(id);
    this.content = this.element.appendChild(html("div", ""));
    this.rowHeight = rowHeight;
    this.rows = rows;
    this.count = 0;
    this.first = 0;
    this.element.style.setProperty("--row-height", `${rowHeight}px`);
    this.element.addEventListener("scroll", () => this.fill());
    this.element.addEventListener("keydown", (event) => this.onKey(event));
    new ResizeObserver(() => this.fill()).observe(this.element);
  }

  /** @param {number} count */
  reset(count) {
    this.count = count;
    this.content.style.height = `${count * this.rowHeight}px`;
    this.content.style.paddingTop = "0";
    this.content.replaceChildren();
    this.element.scrollTo(0, 0);
    this.fill();
  }

  get rowsInView() {
    return Math.ceil(this.element.clientHeight / this.rowHeight);
  }

  fill() {
    const top = Math.floor(this.element.scrollTop / this.rowHeight);
    const bottom = Math.min(this.count, top + this.rowsInView + 1);
    if (top >= this.first && bottom <= this.first + this.content.childElementCount) return;
    this.first = Math.max(0, top - WindowedList.spareRows);
    const length = Math.min(this.count, bottom + WindowedList.spareRows) - this.first;
    this.content.style.paddingTop = `${this.first * this.rowHeight}px`;
    this.content.replaceChildren(...Array.from({ length }, (_, at) => this.make(this.first + at)));
    this.restyle();
  }

  /** @param {number} row */
  make(row) {
    const element = this.rows.make(row);
    element.classList.add("row");
    element.id = `${this.element.id}-${row}`;
    element.setAttribute("role", "option");
    element.addEventListener("click", () => this.rows.click(row));
    return element;
  }

  restyle() {
    [...this.content.children].forEach((element, at) => {
      const { selected, linked, near } = this.rows.state(this.first + at);
      element.setAttribute("aria-selected", `${selected}`);
      element.classList.toggle("linked", linked === true);
      for (const link of element.querySelectorAll("a")) link.tabIndex = selected || near ? 0 : -1;
      if (selected) this.element.setAttribute("aria-activedescendant", element.id);
    });
  }

  /** Scrolls a little if the row is just out of view, and otherwise puts it near the top.
   * @param {number} row */
  reveal(row) {
    const { scrollTop, clientHeight } = this.element;
    const top = row * this.rowHeight;
    const nearest = clamp(scrollTop, top + this.rowHeight - clientHeight, top);
    const isNear = Math.abs(nearest - scrollTop) <= 2 * this.rowHeight;
    this.element.scrollTop = isNear ? nearest : top - clientHeight / 4;
    this.fill();
    this.restyle();
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const page = this.rowsInView - 2;
    /** @type {Record<string, number>} */
    const steps = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page };
    const step = { ...steps, End: this.count, Home: -this.count }[event.key];
    if (!step) return;
    event.preventDefault();
    this.rows.move(step);
  }
}
