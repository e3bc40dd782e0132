// A verdict in words, with its conflicts and its evidence.

import { html } from "../lib/dom.js";
import { percent, sentence, signed } from "../lib/format.js";
import { barChart } from "./bar-chart.js";
import { badge, hint } from "./layout.js";
import { empty } from "./states.js";

const { bdi, div, li, p, span, strong, ul } = html;

const DECISIONS = { match: "Same item", review: "Needs review", no_match: "Different items" };
const SIGNS = { match: "=", review: "?", no_match: "≠" };
const STRONG_EVIDENCE = 2; // In log-odds. A weaker pair's bars are not stretched to look decisive.
const REASONS = {
  feedback: "Someone has labelled this pair, and a label outranks the model.",
  gtin: "The barcodes decide.",
  conflict: "The names state different values, which rules out a match.",
  score: "Nothing conflicts, so the model weighs the words.",
};

export function verdictBadge({ decision, score }) {
  return badge(`${DECISIONS[decision]} · ${chance(score)} match`, decision);
}

export function verdictBanner({ decision, score, reason, conflicts }) {
  return div(
    { class: `verdict ${decision}` },
    span({ class: "sign", "aria-hidden": "true" }, SIGNS[decision]),
    div(strong(DECISIONS[decision]), p(REASONS[reason]), conflictList(conflicts)),
    div({ class: "score" }, strong(chance(score)), span("chance of a match")),
  );
}

export function conflictList(conflicts) {
  const item = ({ kind, left, right }) =>
    li(span(sentence(kind)), " ", bdi(left || "none"), " ≠ ", bdi(right || "none"));
  return (
    conflicts.length > 0 &&
    ul({ class: "conflicts", "aria-label": "Conflicts" }, conflicts.map(item))
  );
}

export function evidenceChart(evidence) {
  if (!evidence?.length)
    return empty("No evidence to weigh", "No word moved the score on its own.");
  const bars = evidence.map(({ name, detail, weight }) => ({
    label: sentence(name).replace("gtin", "barcode").replace("One sided", "One-sided"),
    detail,
    value: weight,
    text: signed(weight),
  }));
  return [
    barChart(bars, { diverging: true, longest: STRONG_EVIDENCE }),
    hint("Bars to the right speak for a match, and to the left against. Figures are log-odds."),
  ];
}

/** Rounding must not turn a doubt into a certainty. */
function chance(score) {
  if (score > 0.99 && score < 1) return ">99%";
  return score > 0 && score < 0.01 ? "<1%" : percent(score);
}
