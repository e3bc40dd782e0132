// A small form for each question that a kind of model can answer.

import { html } from "../../lib/dom.js";
import { field, inlineForm, textBox } from "../../parts/forms.js";
import { card, hint } from "../../parts/layout.js";
import { empty, Region } from "../../parts/states.js";
import { ANALOGY, IMPUTE, MATCH, NEXT, SCORE } from "./language.js";
import { COMPOSE, PARAPHRASE, TAG, TRANSLATE } from "./sentences.js";

// A question has a `title`, `fields` as a label and an example each, and `ask`.
const QUESTIONS = {
  equivalence: [MATCH],
  averaged: [MATCH],
  skipgram: [ANALOGY],
  bengio: [NEXT, IMPUTE, SCORE],
  rnn: [NEXT, IMPUTE, SCORE],
  ngram: [NEXT, IMPUTE, SCORE],
  cw: [IMPUTE, SCORE],
  tagger: [TAG],
  autoencoder: [COMPOSE, PARAPHRASE],
  translation: [TRANSLATE],
};

export function formsFor({ name, kind }) {
  const forms = (QUESTIONS[kind] ?? []).map((question) => form(name, question));
  return forms.length > 0 && html.div({ class: "questions" }, forms);
}

function form(model, { title, fields, ask }) {
  const boxes = Object.values(fields).map((value) => textBox({ value }));
  const controls = Object.keys(fields).map((label, n) => field(label, boxes[n]));
  const region = new Region();

  async function answer() {
    const values = boxes.map((box) => box.value.trim());
    if (values.includes("")) return empty("Nothing to ask", "Fill in the form first.");
    const { view, unknown } = await ask(model, ...values);
    return [view, unknown?.length > 0 && hint(`Unknown to this model: ${unknown.join(", ")}.`)];
  }

  region.show(answer);
  return card(
    title,
    inlineForm(() => region.show(answer), controls, html.button("Ask")),
    region,
  );
}
