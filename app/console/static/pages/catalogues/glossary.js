// A catalogue's glossary: its own entries, and the suggestions to accept or dismiss.

import { get, patch, path } from "../../lib/api.js";
import { html } from "../../lib/dom.js";
import { number } from "../../lib/format.js";
import { remember } from "../../lib/route.js";
import { actionButton, dropdown, field, inlineForm, textBox } from "../../parts/forms.js";
import { card, hint, page, row } from "../../parts/layout.js";
import { act, empty, notice, Region } from "../../parts/states.js";

const { bdi, button, div, h3, li, span, ul } = html;

const MOST_SHOWN = 100;
const KINDS = {
  same: { title: "Mean the same", verb: "means" },
  different: { title: "Mark different items", verb: "is never" },
  noise: { title: "Say nothing of the item", verb: "is ignored" },
};
const APPLIES =
  "An entry applies from the next search or review, with no training. Existing items change " +
  "when you next find duplicates.";
const CHECK_FIRST = "These are guesses. Accept one only if it is true of every product.";
const NO_SUGGESTIONS =
  "Samesku learns abbreviations and sales talk as it finds duplicates or links a file.";

export async function glossarySection({ catalogue: { name }, query }) {
  const address = path`catalogs/${name}/glossary`;
  const [suggested, listed] = [new Region(), new Region()];
  const [suggestionOutlet, formOutlet, listOutlet] = [new Region(), new Region(), new Region()];
  const filter = textBox({ type: "search", value: query.get("q"), oninput: narrow });
  let glossary = await get(address);

  /** Only the change is sent, so that a colleague's edits are kept. */
  async function change(action, kind, entry) {
    glossary = await patch(address, { [action]: { [kind]: [entry] } }).catch(reworded);
    show();
  }

  function entryButton(text, outlet, action, kind, entry) {
    const label = `${text}: ${[entry].flat().join(", ")}`;
    async function work() {
      await change(action, kind, entry);
      if (action !== "remove") return;
      const undo = actionButton("Undo", outlet, () => change("add", kind, entry));
      outlet.set(notice("review", `Removed “${[entry].flat().join("” and “")}”.`, undo));
    }
    return actionButton(text, outlet, work, { class: "chip", name: action, "aria-label": label });
  }

  function show() {
    const decide = (kind, entry) => [
      entryButton("Accept", suggestionOutlet, "add", kind, entry),
      entryButton("Dismiss", suggestionOutlet, "dismiss", kind, entry),
    ];
    const remove = (kind, entry) => entryButton("Remove", listOutlet, "remove", kind, entry);
    const words = filter.value.trim();
    suggested.set(
      entryLists(glossary.suggestions, "", decide) ?? empty("No suggestions", NO_SUGGESTIONS),
    );
    listed.set(
      entryLists(glossary, words, remove) ?? empty(words ? "No such entry" : "No entries yet"),
    );
  }

  function narrow() {
    remember("catalogues", { name, section: "glossary", q: filter.value || undefined });
    show();
  }

  show();
  return page(
    card("Add an entry", entryForm(formOutlet, change), formOutlet, hint(APPLIES)),
    card("Suggestions", hint(CHECK_FIRST), suggestionOutlet, suggested),
    card("Entries", field("Find an entry", filter), listOutlet, listed),
  );
}

/** The API points into the lists of a document that the visitor never sees. */
function reworded(error) {
  error.message = error.message
    .replace(/^\w+\[\d+\] \((.*)\): /, "$1: ")
    .replace(/but `(same|noise)` has/, "but another entry has")
    .replace("`same` and `noise`", "other entries");
  throw error;
}

function entryForm(outlet, change) {
  const [first, second] = [0, 1].map(() => textBox({ required: true, maxlength: 100 }));
  const other = field("Other word or phrase", second);
  const choices = Object.entries(KINDS).map(([kind, { verb }]) => [kind, verb]);
  const onchange = () => (other.hidden = second.disabled = menu.value === "noise");
  const menu = dropdown(choices, "same", { onchange });

  async function add() {
    const phrases = [first, second].map((box) => box.value.trim());
    await change("add", menu.value, menu.value === "noise" ? phrases[0] : phrases);
    outlet.set(notice("match", `Added “${phrases[0]}”.`));
    first.value = second.value = "";
    first.focus();
  }

  const controls = [field("Word or phrase", first), field("Relation", menu), other];
  return inlineForm(() => act(outlet, add), controls, button({ class: "primary" }, "Add"));
}

/** A list for each kind that has entries with these `words`, or undefined if none has. */
function entryLists(entries, words, buttons) {
  const hasWords = (entry) => String(entry).toLowerCase().includes(words.toLowerCase());
  const lists = Object.keys(KINDS)
    .map((kind) => [kind, (entries[kind] ?? []).filter(hasWords)])
    .filter(([, found]) => found.length)
    .map(([kind, found]) => entryList(kind, found, buttons));
  return lists.length ? lists : undefined;
}

function entryList(kind, entries, buttons) {
  const { title, verb } = KINDS[kind];
  const item = (entry) => {
    const [one, other] = [entry].flat();
    const words = span(bdi(one), span({ class: "muted" }, ` ${verb} `), other && bdi(other));
    return li(words, row(buttons(kind, entry)));
  };
  return div(
    { class: "entries" },
    h3(title),
    ul({ "aria-label": title }, entries.slice(0, MOST_SHOWN).map(item)),
    entries.length > MOST_SHOWN && hint(`The first ${MOST_SHOWN} of ${number(entries.length)}.`),
  );
}
