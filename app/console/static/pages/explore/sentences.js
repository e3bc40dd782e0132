// The questions for the tagger, the autoencoder and the translator.

import { post } from "../../lib/api.js";
import { html } from "../../lib/dom.js";
import { number, percent, sentence } from "../../lib/format.js";
import { badge, grid, hint, row } from "../../parts/layout.js";
import { similarityChart } from "./language.js";

const { bdi, code, div, h3, small, span } = html;

export const TAG = {
  title: "Tag a sentence",
  fields: { Sentence: "John bought a new phone in London yesterday." },
  async ask(model, text) {
    const {
      tokens,
      pos,
      chunks,
      entities,
      roles = [],
      custom,
    } = await post("tag", { text, model });
    const frames = roles.map((frame) => [
      `Roles around “${frame.predicate.text}”`,
      frame.arguments,
    ]);
    const tasks = Object.entries({ parts_of_speech: pos, chunks, entities, ...custom });
    const layers = [...tasks.map(([name, tags]) => [sentence(name), tags]), ...frames];
    return { view: layers.map(([title, tags]) => tags && [h3(title), tagged(tags, tokens)]) };
  },
};

export const COMPOSE = {
  title: "Fold a phrase into one vector",
  fields: { Phrase: "the new black car" },
  async ask(model, text) {
    const { tree, tokens, reconstruction, error, unknown } = await post("compose", { text, model });
    const rows = tokens.map((token, n) => [token, reconstruction[n]]);
    const unfolded = grid("Unfolded words", ["Word", "Unfolds to"], rows);
    return { view: [code(tree), unfolded, hint(`Error: ${number(error, 3)}`)], unknown };
  },
};

export const PARAPHRASE = {
  title: "Do two sentences say the same?",
  fields: { First: "He left at noon.", Second: "At noon he left." },
  async ask(model, left, right) {
    const { paraphrase, score, calibrated, unknown } = await post("paraphrase", {
      left,
      right,
      model,
    });
    const verdict = paraphrase ? badge("The same", "match") : badge("Not the same", "no_match");
    const measure = calibrated
      ? `${percent(score)} chance of a paraphrase`
      : `Similarity ${number(score, 2)}`;
    return { view: row(verdict, hint(measure)), unknown };
  },
};

export const TRANSLATE = {
  title: "Translate words",
  fields: { Words: "black house" },
  async ask(model, text) {
    const { translations, unknown } = await post("translate", {
      words: text.split(/[\s,]+/).filter(Boolean),
      model,
      k: 3,
    });
    const known = translations.filter(({ candidates }) => candidates.length);
    return {
      view: known.map(({ word, candidates, poor }) => [
        h3(word),
        poor && hint("Even the best of these is probably wrong."),
        similarityChart(candidates),
      ]),
      unknown,
    };
  },
};

/** A task gives either a tag for each token, or the spans that it found. */
function tagged(tags, tokens) {
  const spans = tags.map((tag, n) =>
    typeof tag === "string" ? { label: tag, text: tokens[n] } : tag,
  );
  const chip = ({ label, text }) => span({ class: "token tagged" }, bdi(text), " ", small(label));
  return spans.length ? div({ class: "row" }, spans.map(chip)) : hint("None found.");
}
