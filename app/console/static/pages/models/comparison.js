// A retrained version beside the one that was active then, on data that neither had seen.

import { html } from "../../lib/dom.js";
import { counted, number, percent, sentence } from "../../lib/format.js";
import { dropdown, field } from "../../parts/forms.js";
import { columns, grid, hint } from "../../parts/layout.js";
import { lineChart } from "../../parts/line-chart.js";
import { empty, Region } from "../../parts/states.js";

const SHARES = {
  precision: "Precision",
  recall: "Recall",
  f1: "F1",
  review_rate: "Sent to review",
};
const QUARTERS = [0, 0.25, 0.5, 0.75, 1];
const AXES = {
  x: { name: "Threshold", ticks: QUARTERS, format: (threshold) => number(threshold, 2) },
  y: { ticks: QUARTERS, format: percent },
};

export function comparisonPanel(versions) {
  const tested = versions.filter(({ metrics }) => metrics.held_out);
  if (!tested.length) {
    return empty(
      "Nothing to compare yet",
      "Retrain with enough data to set some aside. Both versions are then tested on it.",
    );
  }
  const region = new Region();
  const show = (position) => region.set(comparison(tested[position], versions));
  const choices = tested.map(({ version }, position) => [position, `Version ${version}`]);
  const chooser = dropdown(choices, 0, { onchange: (event) => show(event.target.value) });
  show(0);
  return [
    tested.length > 1 && html.div({ class: "fields" }, field("New version", chooser)),
    region,
  ];
}

function comparison({ version, metrics: { held_out, compared_with } }, versions) {
  const side = (scores, style) => ({
    scores,
    style,
    name: `Version ${scores.version} (${style})`,
    mark: versions.find((each) => each.version === scores.version)?.thresholds?.match,
  });
  const sides = [
    ...(compared_with ? [side(compared_with, "old")] : []),
    side({ ...held_out, version }, "new"),
  ];
  return [
    scoreTable(sides, held_out),
    held_out.curve &&
      curves(
        sides.filter(({ scores }) => scores.curve),
        held_out.pairs,
      ),
  ];
}

function scoreTable(sides, measured) {
  const names = measured.curve
    ? Object.keys(SHARES)
    : Object.keys(measured).filter((name) => typeof measured[name] === "number");
  const format = (name, value) =>
    measured.curve ? percent(value, 1) : number(value, Number.isInteger(value) ? 0 : 3);
  const rows = names.map((name) => [
    SHARES[name] ?? sentence(name),
    ...sides.map(({ scores }) => format(name, scores[name])),
  ]);
  return grid("Scores", ["Measure", ...sides.map(({ name }) => name)], rows);
}

function curves(sides, pairs) {
  const chart = (measure) => {
    const series = sides.map((side) => ({ ...side, points: points(side.scores.curve, measure) }));
    return lineChart(SHARES[measure], series, AXES);
  };
  return [
    columns(chart("precision"), chart("recall")),
    hint(
      `Measured on ${counted(pairs, "labelled pair")} held out of training. Precision is the share of `,
      "claimed matches that are right, and recall the share of true matches that are found. ",
      "An upright line marks each version’s own threshold.",
    ),
  ];
}

function points(curve, measure) {
  return curve.thresholds
    .map((threshold, n) => [threshold, curve[measure][n]])
    .filter(([, value]) => value !== null);
}
