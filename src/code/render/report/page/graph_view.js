// Which part of a graph is in sight: pan, zoom and fit.
/* exported GraphView */
"use strict";

class GraphView {
  /** Below this scale no text can be read, so nodes are drawn as solid marks. */
  static legible = 0.35;
  static margin = 14;

  /** @param {HTMLElement} canvas */
  constructor(canvas) {
    this.canvas = canvas;
    this.size = [1, 1];
    this.offset = [0, 0];
    this.scale = 1;
    onDrag(canvas, (dx, dy) => this.pan([dx, dy]));
    onArrows(canvas, (dx, dy) => this.pan([-60 * dx, -60 * dy]));
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      const { left, top } = canvas.getBoundingClientRect();
      const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30);
      this.zoom(Math.exp(-pixels / 500), [event.clientX - left, event.clientY - top]);
    }, { passive: false });
  }

  get room() {
    const { width, height } = this.canvas.getBoundingClientRect();
    return [width, height];
  }

  /** The scale at which something of this size just fits, for each axis. @param {number[]} size */
  scalesToFit(size) {
    return this.room.map((room, axis) => Math.max(room - 2 * GraphView.margin, 1) / size[axis]);
  }

  /** From far away a long graph would be a hairline, so its short side shrinks no further than
   * it must. */
  get scales() {
    return this.scalesToFit(this.size).map((fitting) =>
      Math.max(this.scale, Math.min(fitting, GraphView.legible)));
  }

  /** @param {number[]} by */
  pan(by) {
    this.offset = this.offset.map((start, axis) => start + by[axis]);
    byId("drawing").setAttribute("transform", `translate(${this.offset}) scale(${this.scales})`);
    this.canvas.classList.toggle("far", this.scale < GraphView.legible);
  }

  /** Keeps a point of the pane where it is. @param {number} factor @param {number[]} point */
  zoom(factor, point) {
    const before = this.scales;
    this.scale = clamp(this.scale * factor, Math.min(...this.scalesToFit(this.size), 1) / 2, 4);
    this.pan(this.scales.map((scale, axis) =>
      (point[axis] - this.offset[axis]) * (1 - scale / before[axis])));
  }

  /** Shows all of the graph, or its top if that takes a smaller scale than `least`.
   * @param {number} least */
  fit(least) {
    this.scale = clamp(Math.min(...this.scalesToFit(this.size)), least, 1.1);
    this.offset = [(this.room[0] - this.size[0] * this.scales[0]) / 2, GraphView.margin];
    this.pan([0, 0]);
  }

  /** In the pane's coordinates. @param {Rectangle} bounds */
  centreOf(bounds) {
    return this.scales.map((scale, axis) =>
      this.offset[axis] + (bounds[axis] + bounds[axis + 2] / 2) * scale);
  }

  /** Moves this to the middle, along each axis on which it is out of view.
   * @param {Rectangle} bounds */
  reveal(bounds) {
    const centre = this.centreOf(bounds);
    this.pan(this.room.map((room, axis) => {
      const reach = (bounds[axis + 2] * this.scales[axis]) / 2;
      return centre[axis] >= reach && centre[axis] + reach <= room ? 0 : room / 2 - centre[axis];
    }));
  }

  /** Zooms out, if that is needed to show all of this. @param {Rectangle} bounds */
  makeRoomFor(bounds) {
    this.scale = Math.min(this.scale, ...this.scalesToFit(bounds.slice(2)));
    this.reveal(bounds);
  }
}
