// The question on view, and the keys that answer it.

import { html } from "../../lib/dom.js";
import { counted } from "../../lib/format.js";
import { sectionHref } from "../../lib/route.js";
import { card, columns, hint, page, row } from "../../parts/layout.js";
import { act, empty, notice, Region } from "../../parts/states.js";
import { conflictList, evidenceList, verdictBadge } from "../../parts/verdict.js";
import { questionView } from "./question.js";

const { a, bdi, button, div, kbd } = html;

const UNCONFIRMED =
  "No reply came, so your last step may or may not be saved. Send it again to be sure.";
const HELD_THOUGH_ALIKE =
  "That is for this pair alone. An offer is also held if it fits a rival as well, or does not " +
  "fit the rest of the candidate’s item.";
const NOT_JOINED =
  "The two items stay apart, as someone has marked others of their listings as different.";
const NONE_LEFT = "Others may have the rest for now. Retrain, or import more products.";

/** `aside` stands beside the model's view, and `onChange` follows each step. */
export function desk(session, aside, onChange, signal) {
  const [view, opinion, outcome, outlet] = Array.from({ length: 4 }, () => new Region());
  const idsOf = ({ right, rivals }) =>
    [right, ...rivals.map((each) => each.right)].map(({ id }) => id);
  const say = (kind, count) => () =>
    session.answer({ [kind]: idsOf(session.question).slice(0, count) });
  const [same, different, none, skip, undo] = [
    keyButton("s", "Same", say("same", 1), "match"),
    keyButton("d", "Different", say("different", 1), "no_match"),
    keyButton("n", "None of these", say("different"), "no_match"),
    keyButton("k", "Skip", () => session.skip()),
    keyButton("u", "Undo", () => session.undo()),
  ];

  function keyButton(key, text, step, tone) {
    const attributes = { type: "button", class: tone, "aria-keyshortcuts": key };
    const shortcut = key && kbd({ "aria-hidden": "true" }, key.toUpperCase());
    return button({ ...attributes, onclick: () => take(step) }, text, shortcut);
  }

  // The step lasts until the next question shows, or a key could answer one that nobody has seen.
  function take(step) {
    if (view.hasAttribute("aria-busy")) return;
    act(outlet, async () => {
      try {
        await step();
      } finally {
        await show();
      }
    });
  }

  function chooser(id, place) {
    const key = place < 10 ? String(place) : undefined;
    const choice = keyButton(key, "This one", () => session.answer({ same: [id] }), "match");
    return Object.assign(choice, { disabled: Boolean(session.unconfirmed) });
  }

  function show() {
    onChange();
    return view.show(async () => {
      await session.refill().finally(showState);
      const { question } = session;
      if (!question) return empty("No pairs are left", NONE_LEFT);
      return questionView(session.catalogue, question, chooser);
    });
  }

  function showState() {
    const { question, last, unconfirmed } = session;
    for (const each of [same, different, none, skip]) each.disabled = !question || !!unconfirmed;
    undo.disabled = !last || !!unconfirmed;
    opinion.set(modelView(question));
    if (unconfirmed) {
      outcome.set(
        notice(
          "no_match",
          UNCONFIRMED,
          keyButton("r", "Send again", () => session.confirm()),
        ),
      );
    } else {
      const overrule = keyButton("o", "Use mine", () => session.overrule());
      const told = hint(describe(last), stillToGroup(last, session.catalogue));
      outcome.set(told, disagreement(last, session.by, overrule));
    }
  }

  const answers = div({ class: "answers" }, same, different, none, skip, undo);
  const asked = card("Are these the same item?", view, answers, outlet, outcome);
  view.setAttribute("aria-live", "polite");
  listen(asked, signal);
  show();
  return page(asked, columns(card("What Samesku thinks", opinion), aside));
}

/** A key presses the button that shows it. */
function listen(scope, signal) {
  function onKey(event) {
    const isOtherwiseMeant = event.ctrlKey || event.metaKey || event.altKey || event.repeat;
    if (isOtherwiseMeant || event.target.closest("dialog, input, select")) return;
    scope.querySelector(`[aria-keyshortcuts="${CSS.escape(keyOf(event))}"]`)?.click();
  }
  document.addEventListener("keydown", onKey, { signal });
}

/** A Greek layout has no Latin letters, and a French one's digits need Shift: there places count. */
function keyOf({ key = "", code = "" }) {
  if (code.startsWith("Digit")) return code.replace("Digit", "");
  const isOtherAlphabet = /^(?!\p{Script=Latin})\p{Letter}$/u.test(key);
  return (isOtherAlphabet ? code.replace("Key", "") : key).toLowerCase();
}

function modelView(question) {
  if (!question) return hint("Its verdict on each pair shows here.");
  return [
    row(verdictBadge(question), conflictList(question.conflicts)),
    question.held && question.decision === "match" && hint(HELD_THOUGH_ALIKE),
    evidenceList(question),
  ];
}

function describe(last) {
  if (!last)
    return "Answer with the keys shown, or with the buttons. Words that differ are marked.";
  const { question, labels, same } = last;
  const quote = ({ name }) => ["“", bdi(name), "”"];
  const verb = labels ? `Marked ${same.length ? "the same" : "different"}` : "Skipped";
  const chosen = [question, ...question.rivals].find(({ right }) => right.id === same?.[0]);
  const other =
    labels?.length > 1 ? counted(labels.length, "candidate") : quote((chosen ?? question).right);
  return [`${verb}: `, quote(question.left), " and ", other, ". ", question.held && fate(last)];
}

/** What an answer did to a held offer. */
function fate({ outcome, same, labels }) {
  if (outcome === "attached") return "The offer has joined that item.";
  if (outcome !== "created") return "";
  return same.length && labels[0].match ? NOT_JOINED : "The offer is a new product.";
}

/** Only a held offer moves at once. Other listings keep their items until the next full run. */
function stillToGroup(last, catalogue) {
  if (!last?.labels || last.question.held) return null;
  const { question, labels } = last;
  const listings = [question.left, question.right, ...question.rivals.map(({ right }) => right)];
  const itemOf = (side) => listings.find(({ id }) => id === side.id)?.cluster;
  const areTogether = ({ left, right }) => Boolean(itemOf(left)) && itemOf(left) === itemOf(right);
  const waiting = labels.find((label) => label.match !== areTogether(label));
  const link = a({ href: sectionHref(catalogue, "duplicates") }, "find duplicates");
  return waiting && [`They stay ${waiting.match ? "apart" : "one item"} until you `, link, "."];
}

/** Someone else had answered the pair otherwise. Theirs stands until `overrule` is pressed. */
function disagreement(last, me, overrule) {
  const label = last?.labels?.find(({ disputed }) => disputed);
  if (!label) return null;
  const own = label.answers.find(({ by }) => by === me);
  const others = label.answers.filter(({ match }) => match !== own.match);
  const who = others.map(({ by }) => by ?? "A program").join(" and ");
  const said = `${who} marked them ${own.match ? "different" : "the same"}.`;
  return own.match === label.match
    ? notice("review", `${said} Your answer applies, and theirs is kept beside it.`)
    : notice("review", `${said} That still applies, and your answer is kept beside it.`, overrule);
}
