// A verdict in words, with its conflicts and its evidence.

import { html } from "../lib/dom.js";
import { percent, sentence } from "../lib/format.js";
import { badge, hint } from "./layout.js";

const { bdi, div, h3, li, p, span, strong, ul } = html;

const DECISIONS = { match: "Same item", review: "Needs review", no_match: "Different items" };
const SIGNS = { match: "=", review: "?", no_match: "≠" };
const LABELLED = "Someone has labelled this pair, and a label outranks the model.";
// By what decided, and then by the decision.
const REASONS = {
  feedback: { match: LABELLED, no_match: LABELLED },
  gtin: {
    match: "They carry the same barcode.",
    review: "The barcodes and the names disagree, so a person should look.",
    no_match: "They carry different barcodes.",
  },
  conflict: {
    review: "They are alike but for one detail, so a person should look.",
    no_match: "They differ in something that rules out a match.",
  },
  score: {
    match: "They agree on what matters.",
    review: "They are alike, but not enough to be sure.",
    no_match: "They have too little in common.",
  },
};
// The least weight, in log-odds, that earns each word.
const STRENGTHS = [
  [2, "strong"],
  [0.5, "fair"],
  [0, "slight"],
];
const KINDS = { tier: "Version", gender: "Meant for", attribute: "Detail" };

/** A kind of difference, in a shopkeeper's word. */
export function kindName(kind) {
  return KINDS[kind] ?? sentence(kind);
}

export function verdictBadge({ decision, score }) {
  return badge(`${DECISIONS[decision]} · ${chance(score)} match`, decision);
}

export function verdictBanner({ decision, score, reason, conflicts }) {
  return div(
    { class: `verdict ${decision}` },
    span({ class: "sign", "aria-hidden": "true" }, SIGNS[decision]),
    div(strong(DECISIONS[decision]), p(REASONS[reason][decision]), conflictList(conflicts)),
    div({ class: "score" }, strong(chance(score)), span("chance of a match")),
  );
}

export function conflictList(conflicts) {
  const item = ({ kind, left, right }) =>
    li(span(kindName(kind)), " ", bdi(left || "none"), " ≠ ", bdi(right || "none"));
  return (
    conflicts.length > 0 &&
    ul({ class: "conflicts", "aria-label": "Conflicts" }, conflicts.map(item))
  );
}

/** The reasons for and against, with the side that prevailed first. */
export function evidenceList({ decision, evidence }) {
  const sides = [
    side(
      "For a match",
      "match",
      evidence?.filter(({ weight }) => weight > 0),
    ),
    side(
      "Against a match",
      "no_match",
      evidence?.filter(({ weight }) => weight < 0),
    ),
  ].filter(Boolean);
  if (!sides.length) return hint("No one word settles it either way.");
  return decision === "no_match" ? sides.reverse() : sides;
}

function side(title, tone, reasons) {
  if (!reasons?.length) return null;
  const strength = (weight) => STRENGTHS.find(([least]) => Math.abs(weight) >= least)[1];
  const item = ({ detail, weight }) => li(span(detail), " ", badge(strength(weight), tone));
  return div({ class: "reasons" }, h3(title), ul({ "aria-label": title }, reasons.map(item)));
}

/** Rounding must not turn a doubt into a certainty. */
export function chance(score) {
  if (score > 0.99 && score < 1) return ">99%";
  return score > 0 && score < 0.01 ? "<1%" : percent(score);
}
