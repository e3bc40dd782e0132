// An SVG picture that is drawn at its real width, so that its text is legible on any screen.

import { fill, svg } from "../lib/dom.js";

class Drawing extends HTMLElement {
  #resizes = new ResizeObserver(() => this.redraw());
  #width = 0;

  connectedCallback() {
    this.#resizes.observe(this);
    this.redraw();
  }

  disconnectedCallback() {
    this.#resizes.disconnect();
  }

  redraw() {
    if (this.clientWidth === this.#width) return;
    this.#width = this.clientWidth;
    fill(this.firstChild, this.#width > 0 && this.draw(this.#width));
  }
}
customElements.define("svg-drawing", Drawing);

/** `draw` gives the shapes for a width in pixels. */
export function drawing(attributes, draw) {
  const picture = svg.svg({ width: "100%", role: "img", ...attributes });
  return fill(Object.assign(new Drawing(), { draw }), picture);
}

/** The function that takes the first range to the second. */
export function scale([from, to], [start, end]) {
  return (value) => start + ((value - from) / (to - from || 1)) * (end - start);
}
