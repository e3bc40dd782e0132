// The pair on view, and the four keys that answer it.

import { post } from "../../lib/api.js";
import { fill, html } from "../../lib/dom.js";
import { alignmentTable } from "../../parts/alignment.js";
import { card, columns, hint, page, row } from "../../parts/layout.js";
import { forMatching, productLine } from "../../parts/product.js";
import { act, empty, Region } from "../../parts/states.js";
import { conflictList, verdictBadge } from "../../parts/verdict.js";

const { bdi, button, div, kbd } = html;

const ANSWERS = [
  { key: "s", text: "Same", tone: "match", needs: "pair", run: (session) => session.label(true) },
  {
    key: "d",
    text: "Different",
    tone: "no_match",
    needs: "pair",
    run: (session) => session.label(false),
  },
  { key: "k", text: "Skip", needs: "pair", run: (session) => session.skip() },
  { key: "u", text: "Undo", needs: "last", run: (session) => session.undo() },
];

/** `aside` stands beside the model's view, and `onChange` follows each answer. */
export function desk(session, aside, onChange, signal) {
  const [question, opinion, outlet] = [new Region(), new Region(), new Region()];
  const [buttons, lastAnswer] = [ANSWERS.map((each) => answerButton(each, give)), hint()];
  let isBusy = false;

  // A key pressed before the next pair shows would answer one that nobody has seen.
  async function give({ needs, run }) {
    if (isBusy || !session[needs]) return;
    isBusy = true;
    await act(outlet, () => run(session));
    await show();
    isBusy = false;
  }

  async function show() {
    onChange();
    await question.show(async () => {
      if (!session.pair && session.last) await session.refill();
      buttons.forEach((each, n) => (each.disabled = !session[ANSWERS[n].needs]));
      fill(lastAnswer, describe(session.last));
      opinion.show(() => modelView(session));
      return pairView(session.pair);
    });
  }

  listen(give, signal);
  show();
  question.setAttribute("aria-live", "polite");
  return page(
    card(
      "Are these the same item?",
      question,
      div({ class: "answers" }, buttons),
      outlet,
      lastAnswer,
    ),
    columns(card("What Samesku thinks", opinion), aside),
  );
}

function answerButton(answer, give) {
  const attributes = {
    type: "button",
    class: answer.tone,
    "aria-keyshortcuts": answer.key,
    onclick: () => give(answer),
  };
  return button(attributes, answer.text, kbd({ "aria-hidden": "true" }, answer.key.toUpperCase()));
}

function listen(give, signal) {
  function onKey(event) {
    const answer = ANSWERS.find(({ key }) => key === letterOf(event));
    const isOtherwiseMeant = event.ctrlKey || event.metaKey || event.altKey || event.repeat;
    if (answer && !isOtherwiseMeant && !event.target.closest("dialog, input, select")) give(answer);
  }
  document.addEventListener("keydown", onKey, { signal });
}

/** A Greek or Cyrillic layout has no Latin letters, so there the key's place counts. */
function letterOf({ key = "", code = "" }) {
  const isOtherAlphabet = /^(?!\p{Script=Latin})\p{Letter}$/u.test(key);
  return (isOtherAlphabet ? code.replace("Key", "") : key).toLowerCase();
}

function pairView(pair) {
  if (!pair) return empty("No pairs are left", "Retrain on your labels, or import more products.");
  return div({ class: "pair" }, productLine(pair.left), productLine(pair.right));
}

async function modelView({ pair, model }) {
  if (!pair) return hint("Its verdict on each pair shows here.");
  const alignment = await post("align", {
    left: forMatching(pair.left),
    right: forMatching(pair.right),
    model,
  });
  return [row(verdictBadge(pair), conflictList(pair.conflicts)), alignmentTable(alignment)];
}

function describe(last) {
  if (!last) return "Answer with the keys shown, or with the buttons.";
  const answer = last.label ? `Marked ${last.label.match ? "the same" : "different"}` : "Skipped";
  const { left, right } = last.pair;
  return [`${answer}: “`, bdi(left.name), "” and “", bdi(right.name), "”."];
}
