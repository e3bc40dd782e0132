// The neighbours of words in a model's table, as a list and as a map.

import { get, path } from "../../lib/api.js";
import { html } from "../../lib/dom.js";
import { counted, number } from "../../lib/format.js";
import { field, inlineForm, textBox } from "../../parts/forms.js";
import { card, hint } from "../../parts/layout.js";
import { empty, Region } from "../../parts/states.js";
import { similarityChart } from "./language.js";
import { wordMap } from "./word-map.js";

const { button, div, h3 } = html;

const NEIGHBOURS = 10;
const OPENING = { skipgram: "black, laptop, camera", equivalence: "black, laptop, camera" };

export function wordsPanel({ name, words, dimensions }) {
  const [region, box] = [
    new Region(),
    textBox({ value: OPENING[name], placeholder: "black, laptop" }),
  ];
  const show = () => region.show(() => surroundings(name, wordsOf(box.value), choose));

  function choose(word) {
    box.value = word;
    box.focus({ preventScroll: true });
    show();
  }

  if (!words || !dimensions)
    return card("Words", empty("No word vectors", "This model has none to map."));
  show();
  return card(
    "Words",
    inlineForm(show, field("One word, or a few", box), button("Show")),
    region,
    hint(
      `The table has ${counted(words, "word")} in ${number(dimensions)} dimensions. Words that are used alike lie close.`,
    ),
  );
}

function wordsOf(text) {
  return [...new Set(text.split(/,?\s+|,(?!\d)/).filter(Boolean))];
}

async function surroundings(model, words, choose) {
  const k = words.length > 1 ? NEIGHBOURS / 2 + 1 : NEIGHBOURS * 2;
  const [{ points }, nearest] = await Promise.all([
    get(path`vectors/${model}/map`, { word: words, k }),
    words.length
      ? neighbours(model, words[0], choose)
      : empty("No word chosen", "Type one, or pick it on the map."),
  ]);
  return div(
    { class: "columns uneven" },
    wordMap(points, words, choose),
    div({ class: "stack" }, nearest),
  );
}

async function neighbours(model, word, choose) {
  const answer = await get(path`vectors/${model}/neighbours`, { word, k: NEIGHBOURS });
  const link = (each) =>
    button({ type: "button", class: "link", onclick: () => choose(each) }, each);
  return [h3(`Nearest to “${word}”`), similarityChart(answer.neighbours, link)];
}
