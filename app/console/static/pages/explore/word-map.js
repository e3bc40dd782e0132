// Words as labelled points on a plane.

import { svg } from "../../lib/dom.js";
import { drawing, scale } from "../../parts/drawing.js";

const { circle, g, line, text } = svg;

const [HEIGHT, MARGIN] = [420, 28];
const [LINE, GAP] = [15, 9]; // A label's height, and the space before it.
const COLOURS = 4;

const ruler = document.createElement("canvas").getContext("2d");

export function wordMap(points, choose) {
  const centres = [...new Set(points.map(({ near }) => near).filter(Boolean))];
  function mark({ word, near, x, y, label }) {
    const style = `word group-${centres.indexOf(near) % COLOURS} ${word === near ? "centre" : ""}`;
    return g(
      { class: style, onclick: () => choose(word) },
      label.y !== y && line({ x1: x, y1: y, x2: label.x, y2: label.y }),
      circle({ cx: x, cy: y, r: word === near ? 5 : 3 }),
      text({ x: label.x, y: label.y + 4, "text-anchor": label.anchor }, word),
    );
  }
  const name = `Map of ${points.map(({ word }) => word).join(", ")}`;
  const draw = (width) => labelled(placed(points, width), width).map(mark);
  return drawing({ class: "map", height: HEIGHT, "aria-label": name }, draw);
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

/** Each label takes the nearest place that is clear of the points and of earlier labels. */
function labelled(points, width) {
  const taken = points.map(({ x, y }) => ({ left: x - 2, right: x + 2, y, reach: LINE / 2 }));
  const isInside = ({ left, right, y }) => left > 0 && right < width && y > GAP && y < HEIGHT - GAP;
  const isFree = (place) => isInside(place) && !taken.some((box) => overlaps(place, box));
  return points.map((point) => {
    const choices = places(point);
    const label = choices.find(isFree) ?? choices[0];
    taken.push(label);
    return { ...point, label };
  });
}

function overlaps(place, box) {
  return box.right > place.left && box.left < place.right && Math.abs(box.y - place.y) < box.reach;
}

/** Right and left of the point, and then ever further above and below. */
function places({ word, near, x, y }) {
  ruler.font = `${word === near ? 700 : 400} 13px Inter, system-ui, sans-serif`;
  const length = ruler.measureText(word).width + 2;
  const sides = [
    { anchor: "start", x: x + GAP, left: x + GAP, right: x + GAP + length },
    { anchor: "end", x: x - GAP, left: x - GAP - length, right: x - GAP },
  ];
  const steps = Array.from({ length: 40 }, (_, n) => (n * LINE) / 3);
  const heights = steps.flatMap((step) => [y + step, y - step]);
  return heights.flatMap((y) => sides.map((side) => ({ ...side, y, reach: LINE })));
}
