// The questions for matchers, word vectors and language models.

import { get, path, post } from "../../lib/api.js";
import { html } from "../../lib/dom.js";
import { number, percent } from "../../lib/format.js";
import { barChart } from "../../parts/bar-chart.js";
import { figures, hint, row } from "../../parts/layout.js";
import { conflictList, verdictBadge } from "../../parts/verdict.js";

const { bdi, li, mark, ul } = html;

const k = 6;

export const MATCH = {
  title: "Match two names",
  fields: { "Left listing": "iPhone 5 Black", "Right listing": "i Phone Five Blk" },
  async ask(model, left, right) {
    const verdict = await post("match", { left, right, model });
    return { view: row(verdictBadge(verdict), conflictList(verdict.conflicts)) };
  },
};

export const ANALOGY = {
  title: "Complete an analogy",
  fields: { As: "man", "is to": "king", "so is": "woman" },
  async ask(model, a, b, c) {
    const { neighbours } = await get(path`vectors/${model}/analogy`, { a, b, c, k });
    return { view: similarityChart(neighbours) };
  },
};

export const NEXT = {
  title: "Predict the next word",
  fields: { "Start of a title": "Samsung Galaxy" },
  async ask(model, text) {
    const { words, unknown } = await post(path`language/${model}/next`, { text, k });
    const bar = ({ word, probability }) => ({
      label: word,
      value: probability,
      text: percent(probability, 1),
    });
    return { view: barChart(words.map(bar)), unknown };
  },
};

export const IMPUTE = {
  title: "Restore a missing word",
  fields: { Title: "Samsung S7 32GB Black" },
  async ask(model, text) {
    const { candidates, unknown } = await post(path`language/${model}/impute`, { text, k: 4 });
    const item = ({ word, text }) => li(bdi(text), mark({ class: "token match" }, word));
    return { view: ul({ class: "list" }, candidates.map(item)), unknown };
  },
};

export const SCORE = {
  title: "Score a title",
  fields: { Title: "Samsung Galaxy S7 32GB Black" },
  async ask(model, text) {
    const { perplexity, score, unknown } = await post(path`language/${model}/score`, { text });
    const view =
      perplexity === undefined
        ? [figures({ Score: number(score, 2) }), hint("The higher, the more natural.")]
        : [figures({ Perplexity: number(perplexity, 1) }), hint("The lower, the more natural.")];
    return { view, unknown };
  },
};

/** With `wordView`, each word is shown as that gives it. */
export function similarityChart(words, wordView = String) {
  const bar = ({ word, similarity }) => ({
    label: wordView(word),
    value: similarity,
    text: number(similarity, 2),
  });
  return barChart(words.map(bar), { longest: 1 });
}
