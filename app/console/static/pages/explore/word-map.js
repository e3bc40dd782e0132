// Words as labelled points on a plane.

import { svg } from "../../lib/dom.js";
import { drawing, scale } from "../../parts/drawing.js";

const { circle, g, line, text } = svg;

const [HEIGHT, MARGIN, LINE, LETTER] = [420, 28, 15, 7.5];
const COLOURS = 4;

export function wordMap(points, centres, choose) {
  const mark = ({ word, near, x, y, label }) =>
    g(
      {
        class: `word group-${centres.indexOf(near) % COLOURS} ${word === near ? "centre" : ""}`,
        onclick: () => choose(word),
      },
      label.y !== y && line({ x1: x, y1: y, x2: label.x, y2: label.y }),
      circle({ cx: x, cy: y, r: word === near ? 5 : 3 }),
      text({ x: label.x, y: label.y + 4, "text-anchor": label.anchor }, word),
    );
  const name = `Map of ${points.map(({ word }) => word).join(", ")}`;
  return drawing({ class: "map", height: HEIGHT, "aria-label": name }, (width) =>
    labelled(placed(points, width), width).map(mark),
  );
}

/** The longer spread lies along the longer side, and each is stretched to fill its side. */
function placed(points, width) {
  const [across, down] = width > HEIGHT ? ["x", "y"] : ["y", "x"];
  const fit = (axis, length) => {
    const values = points.map((point) => point[axis]);
    return scale([Math.min(...values), Math.max(...values)], [MARGIN, length - MARGIN]);
  };
  const [x, y] = [fit(across, width), fit(down, HEIGHT)];
  return points.map((point) => ({ ...point, x: x(point[across]), y: y(point[down]) }));
}

/** Each label takes the nearest free line, on the side of its point that has more room. */
function labelled(points, width) {
  const taken = points.map(({ x, y }) => ({ left: x - 2, right: x + 2, y, reach: LINE / 2 }));
  return points.map((point) => {
    const [length, isLeft] = [point.word.length * LETTER, point.x > width / 2];
    const x = point.x + (isLeft ? -9 : 9);
    const [left, right] = isLeft ? [x - length, x] : [x, x + length];
    const isFree = (y) =>
      taken.every(
        (box) => box.right < left || box.left > right || Math.abs(box.y - y) >= box.reach,
      );
    const y = lines(point.y).find(isFree) ?? point.y;
    taken.push({ left, right, y, reach: LINE });
    return { ...point, label: { x, y, anchor: isLeft ? "end" : "start" } };
  });
}

/** The heights that a label could take, the nearest first. */
function lines(start) {
  const steps = Array.from({ length: 40 }, (_, n) => (n * LINE) / 3);
  return steps
    .flatMap((step) => [start + step, start - step])
    .filter((y) => y > LINE && y < HEIGHT - LINE);
}
