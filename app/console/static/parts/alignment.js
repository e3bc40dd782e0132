// Two names token by token, each beside its counterpart.

import { html } from "../lib/dom.js";
import { hint } from "./layout.js";
import { empty } from "./states.js";
import { kindName } from "./verdict.js";

const { bdi, span, table, tbody, td, th, thead, tr } = html;

const RELATIONS = {
  same: { sign: "=", words: "the same", tone: "match" },
  different: { sign: "≠", words: "different", tone: "no_match" },
  one_sided: { sign: "·", words: "on one side only", tone: "" },
};

export function alignmentTable({ tokens, ignored }) {
  if (!tokens.length) return empty("No words to align", "Neither name holds a word or a number.");
  const headings = ["Left", span({ class: "unseen" }, "Relation"), "Right", "Read as"];
  const head = tr(headings.map((heading) => th({ scope: "col" }, heading)));
  return [
    table({ class: "alignment" }, thead(head), tbody(tokens.map(alignedRow))),
    ignored.length > 0 && hint(`This version has learnt to ignore: ${ignored.join(", ")}.`),
  ];
}

function alignedRow({ left, right, kind, relation }) {
  const { sign, words, tone } = RELATIONS[relation];
  const side = (texts) => td(texts.length > 0 && bdi({ class: "token" }, texts.join(" ")));
  return tr(
    { class: tone },
    side(left),
    td(span({ role: "img", "aria-label": words }, sign)),
    side(right),
    td({ class: "muted small" }, kind && kindName(kind)),
  );
}
