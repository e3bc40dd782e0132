// Settling a link's doubtful rows: each beside its candidates, answered by a click or one key.

import { put, remove } from "../../lib/api.js";
import { html } from "../../lib/dom.js";
import { money } from "../../lib/format.js";
import { reviewerName } from "../../lib/reviewer.js";
import { actionButton, dropdown, field } from "../../parts/forms.js";
import { badge, hint } from "../../parts/layout.js";
import { paged } from "../../parts/paged.js";
import { productLine } from "../../parts/product.js";
import { empty, notice, Region } from "../../parts/states.js";
import { chance } from "../../parts/verdict.js";

const { div, kbd, li, strong, ul } = html;

const ROWS_AT_ONCE = 20;
const KINDS = [
  ["false", "To settle"],
  ["true", "Settled"],
];
const ADVICE =
  "Each answer goes into the download, and is remembered for the next file. With the keyboard " +
  "on a row, a digit answers it and moves on.";

/** `onChange` is called after each answer. */
export function doubtfulRows(address, onChange) {
  const [region, clash] = [new Region(), new Region()];
  const kind = dropdown(KINDS, "false", { onchange: () => reload() });

  function reload(message) {
    clash.set(message && notice("review", message));
    region.show(() =>
      paged(`${address}/rows`, "rows", {
        query: { settled: kind.value },
        limit: ROWS_AT_ONCE,
        list: ul({ class: "doubts" }),
        item: (each) => rowView(`${address}/rows/${each.number}/settlement`, each, events),
        ifNone: empty(kind.value === "true" ? "None is settled yet" : "All are settled"),
      }),
    );
  }

  const events = { onChange, onClash: reload };
  reload();
  return [div({ class: "heading" }, hint(ADVICE), field("Show", kind)), clash, region];
}

function rowView(address, first, { onChange, onClash }) {
  const [content, outlet] = [new Region(), new Region()];
  const view = li({ tabindex: 0, "aria-label": first.offer.name, onkeydown }, content, outlet);

  function show(doubt) {
    view.classList.toggle("open", !doubt.settlement);
    content.set(doubt.settlement ? answered(doubt, undoButton()) : question(doubt, answerButton));
  }

  async function settle(id) {
    try {
      show(await put(address, { match_id: id, by: reviewerName() }));
      focusNext(view);
    } catch (error) {
      if (error.code !== "already_settled") throw error;
      onClash(`“${first.offer.name}”: ${error.message}`);
    }
    onChange();
  }

  async function reopen() {
    show((await remove(address)) ?? first);
    view.focus();
    onChange();
  }

  /** The key's place counts, as on some keyboards the top row has no digits without Shift. */
  function onkeydown({ code, repeat, ctrlKey, altKey, metaKey }) {
    const digit = /^(?:Digit|Numpad)(\d)$/.exec(code)?.[1];
    if (!digit || repeat || ctrlKey || altKey || metaKey) return;
    view.querySelector(`[aria-keyshortcuts="${digit}"]`)?.click();
  }

  const undoButton = () => actionButton("Undo", outlet, reopen);
  const answerButton = (text, key, id) =>
    actionButton([text, kbd({ "aria-hidden": "true" }, key)], outlet, () => settle(id), {
      "aria-keyshortcuts": key,
    });
  show(first);
  return view;
}

function focusNext(view) {
  let next = view.nextElementSibling;
  while (next && !next.classList.contains("open")) next = next.nextElementSibling;
  (next ?? view).focus();
}

function question({ offer, candidates }, answerButton) {
  const candidate = ({ product, name, score }, at) =>
    li(
      priced(product, name, badge(`${chance(score)} match`)),
      answerButton("Same item", at + 1, product.id),
    );
  return [
    div({ class: "offer" }, priced(offer), answerButton("None of these", 0, null)),
    ul({ class: "candidates" }, candidates.map(candidate)),
  ];
}

function priced(product, pieces, remark) {
  const amount = money(product);
  return [productLine(product, { pieces, omit: amount ? ["Price"] : [] }), remark, strong(amount)];
}

function answered({ offer, candidates, settlement: { match_id: id, by } }, undoButton) {
  const match = candidates.find(({ product }) => product.id === id)?.product.name ?? id;
  const words = id === null ? "has no match" : `is “${match}”`;
  const text = `“${offer.name}” ${words}${by ? `, says ${by}` : ""}.`;
  return notice(id === null ? "" : "match", text, undoButton);
}
