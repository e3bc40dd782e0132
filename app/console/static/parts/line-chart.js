// Lines on two axes, with a legend.

import { html, svg } from "../lib/dom.js";
import { drawing, scale } from "./drawing.js";

const { circle, g, line, polyline, text, title } = svg;
const { figcaption, figure, span, strong } = html;

const HEIGHT = 220;
const MARGIN = { top: 10, right: 18, bottom: 42, left: 48 };

/**
 * A series has a `name`, `points` as [x, y], a `style`, and maybe an x to `mark` with a rule.
 * An axis has `ticks`, which span it, and a `format`. That of x has a `name` too.
 */
export function lineChart(name, series, axes) {
  const draw = (width) => {
    const x = scale(ends(axes.x), [MARGIN.left, width - MARGIN.right]);
    const y = scale(ends(axes.y), [HEIGHT - MARGIN.bottom, MARGIN.top]);
    return [frame(axes, x, y), series.map((each) => curve(each, axes, x, y))];
  };
  const keys = series.map((each) => span({ class: `key ${each.style}` }, each.name));
  return figure(
    figcaption(strong(name), series.length > 1 && keys),
    drawing({ height: HEIGHT, "aria-label": `${name} against ${axes.x.name}` }, draw),
  );
}

/** About five round numbers that span the range. */
export function roundTicks(low, high, leastStep = 0) {
  const rough = (high - low) / 5 || Math.abs(high) / 5 || 1;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = Math.max([1, 2, 5, 10].find((times) => times * power >= rough) * power, leastStep);
  const [first, last] = [Math.floor(low / step), Math.ceil(high / step)];
  return Array.from({ length: Math.max(last - first, 1) + 1 }, (_, n) => (first + n) * step);
}

function ends({ ticks }) {
  return [ticks[0], ticks.at(-1)];
}

function frame(axes, x, y) {
  const [left, right] = ends(axes.x).map(x);
  const label = (x, y, anchor, words) => text({ x, y, "text-anchor": anchor }, words);
  return g(
    { class: "axes" },
    axes.y.ticks.map((tick) => line({ x1: left, x2: right, y1: y(tick), y2: y(tick) })),
    axes.y.ticks.map((tick) => label(left - 8, y(tick) + 4, "end", axes.y.format(tick))),
    axes.x.ticks.map((tick) => label(x(tick), HEIGHT - 24, "middle", axes.x.format(tick))),
    label((left + right) / 2, HEIGHT - 4, "middle", axes.x.name),
  );
}

function curve({ name, points, style, mark }, axes, x, y) {
  const [y1, y2] = ends(axes.y).map(y);
  const dot = ([a, b]) =>
    circle(
      { cx: x(a), cy: y(b), r: 3 },
      title(`${name}, at ${axes.x.format(a)}: ${axes.y.format(b)}`),
    );
  return g(
    { class: `series ${style}` },
    mark !== undefined && line({ x1: x(mark), x2: x(mark), y1, y2 }),
    polyline({ points: points.map(([a, b]) => `${x(a)},${y(b)}`).join(" ") }),
    points.map(dot),
  );
}
