// Two names, judged as they are typed.

import { post } from "../lib/api.js";
import { html } from "../lib/dom.js";
import { remember } from "../lib/route.js";
import { alignmentTable } from "../parts/alignment.js";
import { field } from "../parts/forms.js";
import { card, columns, hint, page, pageHeader, row } from "../parts/layout.js";
import { empty, Region } from "../parts/states.js";
import { evidenceList, verdictBanner } from "../parts/verdict.js";

const TYPING_PAUSE_MS = 150;
const EXAMPLES = {
  "Other spelling": [
    "Fenwold KT-170 Electric Kettle 1.7 L Black",
    "FENWOLD kettle KT170 blk 1700ml",
  ],
  "Other colour": [
    "Fenwold KT-170 Electric Kettle 1.7 L Black",
    "Fenwold KT-170 Kettle 1.7 L White",
  ],
  "Other pack": ["Oakhollow Ground Coffee 250 g, 2 pack", "Oakhollow Ground Coffee 6 x 250g"],
  "An accessory": ["Lumora Tab 11 128GB", "Case for Lumora Tab 11"],
};

export function comparePage(query, signal) {
  const [opening] = Object.values(EXAMPLES);
  const boxes = ["left", "right"].map((side, n) =>
    html.textarea(
      { dir: "auto", spellcheck: "false", oninput: judgeSoon },
      query.get(side) ?? opening[n],
    ),
  );
  const [result, announcer] = [new Region(), html.p({ class: "unseen", role: "status" })];
  let timer;

  function judge() {
    const [left, right] = boxes.map((box) => box.value);
    return result.show(() => comparison(left, right));
  }

  function judgeSoon() {
    clearTimeout(timer);
    timer = setTimeout(async () => {
      if (signal.aborted) return;
      remember("compare", { left: boxes[0].value, right: boxes[1].value });
      await judge();
      announcer.textContent = result.querySelector(".verdict strong")?.textContent ?? "";
    }, TYPING_PAUSE_MS);
  }

  function tryExample(names) {
    boxes.forEach((box, n) => (box.value = names[n]));
    judgeSoon();
  }

  judge();
  const inputs = columns(field("Left listing", boxes[0]), field("Right listing", boxes[1]));
  return page(
    pageHeader(
      "Compare",
      "Are these two listings the same item? The verdict follows as you type.",
      html.a({ class: "button", href: "#/catalogues" }, "Match whole files"),
    ),
    card(null, inputs, examples(tryExample)),
    result,
    announcer,
  );
}

function examples(choose) {
  const chip = ([title, names]) =>
    html.button({ type: "button", class: "chip", onclick: () => choose(names) }, title);
  return row(hint("Try"), Object.entries(EXAMPLES).map(chip));
}

async function comparison(left, right) {
  if (!left.trim() || !right.trim()) {
    return card(null, empty("Type two product names", "Or pick one of the examples above."));
  }
  const [verdict, alignment] = await Promise.all([
    post("match", { left, right, explain: true }),
    post("align", { left, right }),
  ]);
  return page(
    verdictBanner(verdict),
    columns(
      card("Word by word", alignmentTable(alignment)),
      card("Evidence", evidenceList(verdict)),
    ),
    hint(`Judged by ${verdict.model.name}, version ${verdict.model.version}.`),
  );
}
