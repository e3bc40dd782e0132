// A catalogue's past labels: finding them, seeing who said what, and changing one's answer.

import { post } from "../../lib/api.js";
import { html } from "../../lib/dom.js";
import { when } from "../../lib/format.js";
import { actionButton, dropdown } from "../../parts/forms.js";
import { badge, card, hint, row } from "../../parts/layout.js";
import { filteredList, paged } from "../../parts/paged.js";
import { empty, Region } from "../../parts/states.js";
import { relabel } from "./session.js";

const { bdi, div, li, p, span, ul } = html;

const SHOWN = [
  ["", "All labels"],
  ["mine", "Mine"],
  ["disputed", "Disagreements"],
  ["same", "Same"],
  ["different", "Different"],
];

export function pastLabels(catalogue, me, query) {
  const menus = { Show: dropdown(SHOWN, query.get("show"), { name: "show" }) };
  const filters = {
    mine: { by: me },
    disputed: { disputed: true },
    same: { match: true },
    different: { match: false },
  };
  const results = ({ q, show }) =>
    paged("feedback", "labels", {
      query: { catalog: catalogue, sort: "newest", q, ...filters[show] },
      list: ul({ class: "labels", "aria-label": "Labels" }),
      item: (label) => labelItem(label, me),
      ifNone: empty("No labels found", "Answers that are given in the queue are listed here."),
    });
  return card("Past labels", filteredList({ label: "Name or id", menus }, results));
}

function labelItem(label, me) {
  const [state, outlet] = [new Region(), new Region()];

  /** `stored` is undefined once the label's last answer is withdrawn. */
  function show(stored) {
    const own = stored?.answers.find(({ by }) => by === me);
    const action = (text, name, work) =>
      actionButton(text, outlet, async () => show(await work()), { class: "chip", name });
    const change = (match) =>
      action(`Mark ${wordFor(match)}`, "mark", () => relabel(label, match, me, true));
    const changes = [true, false].filter((match) => own?.match !== match || stored.match !== match);
    state.set(
      stored ? verdict(stored) : hint("Withdrawn. Samesku decides this pair again."),
      row(changes.map(change), own && action("Withdraw mine", "mark", () => withdraw(stored, own))),
    );
  }

  show(label);
  const side = ({ id, name }) => p(bdi(name), " ", id && span({ class: "muted small" }, bdi(id)));
  return li(div(side(label.left), side(label.right)), div(state, outlet));
}

function verdict({ match, disputed, answers }) {
  const said = ({ by, match, created_at }) =>
    hint(bdi(by ?? "A program"), `: ${wordFor(match)}, ${when(created_at)}`);
  const label = match ? badge("Same", "match") : badge("Different", "no_match");
  return div(row(label, disputed && badge("Disagreement", "review")), answers.map(said));
}

/** Resolves to the label that others' answers leave, if any. */
async function withdraw(label, { id, by }) {
  const { labels } = await post("feedback/withdraw", { by, answers: [id] }, { repeatable: true });
  return labels[0];
}

function wordFor(match) {
  return match ? "the same" : "different";
}
