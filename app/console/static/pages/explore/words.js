// The neighbours of words in a model's table, as a list and as a map.

import { get, path } from "../../lib/api.js";
import { html } from "../../lib/dom.js";
import { counted, number } from "../../lib/format.js";
import { field, inlineForm, textBox } from "../../parts/forms.js";
import { card, hint } from "../../parts/layout.js";
import { Region } from "../../parts/states.js";
import { similarityChart } from "./language.js";
import { wordMap } from "./word-map.js";

const { button, div, h3 } = html;

const LISTED = 10;
const MAPPED = { alone: 20, each: 6 };
const OPENING = { products: "sofa, kettle, shampoo", skipgram: "black, laptop, camera" };

export function wordsPanel({ name, origin, words, dimensions }) {
  if (!words || !dimensions) return hint("This model has no word vectors to map.");
  const region = new Region();
  const box = textBox({
    value: origin === "starter" && OPENING[name],
    placeholder: "black, laptop",
  });
  const showWords = (words) => region.show(() => surroundings(name, words, choose));
  const show = () => showWords(wordsOf(box.value));

  function choose(word) {
    box.value = word;
    showWords([word]);
  }

  show();
  const size = `${counted(words, "word")} in ${number(dimensions)} dimensions`;
  return card(
    "Words",
    inlineForm(show, field("One word, or a few with commas between", box), button("Show")),
    region,
    hint(`Words that are used alike lie close. The table has ${size}.`),
  );
}

/** A table may hold "onyx black" or "1,5" as one word. */
function wordsOf(text) {
  return [
    ...new Set(
      text
        .split(/,(?!\d)/)
        .map((word) => word.trim())
        .filter(Boolean),
    ),
  ];
}

async function surroundings(model, words, choose) {
  const k = words.length > 1 ? MAPPED.each : MAPPED.alone;
  const { points } = await get(path`vectors/${model}/map`, { word: words, k });
  const nearest = await neighbours(model, points[0].word, choose);
  return div({ class: "columns uneven" }, wordMap(points, choose), nearest);
}

async function neighbours(model, word, choose) {
  const answer = await get(path`vectors/${model}/neighbours`, { word, k: LISTED });
  const link = (each) => button({ class: "link", onclick: () => choose(each) }, each);
  return div(
    { class: "stack" },
    h3(`Nearest to “${word}”`),
    similarityChart(answer.neighbours, link),
  );
}
