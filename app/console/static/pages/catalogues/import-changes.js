// What an import would add, change and remove, and the button that goes ahead.

import { path } from "../../lib/api.js";
import { html } from "../../lib/dom.js";
import { counted, number, sentence, shortened } from "../../lib/format.js";
import { downloadButtons } from "../../parts/download.js";
import { actionButton, checkbox } from "../../parts/forms.js";
import { figures, grid, hint, row } from "../../parts/layout.js";
import { notice, Region } from "../../parts/states.js";
import { rowReport, withRemedy } from "./preview.js";

const { details, h3, input, section, summary } = html;

export const OUTCOMES = {
  added: "Added",
  replaced: "Changed",
  removed: "Removed",
  unchanged: "Unchanged",
};
const FIELD_NAMES = { mpn: "Part number", gtins: "Barcode", source: "Shop" };
const SHOWN_VALUE = 60;
const TITLE = "What will change";

/** `job` is a dry run that has ended. `importNow` is given the fields that answer its findings. */
export function changesView({ id, result, error }, importNow) {
  if (error) return notice("no_match", withRemedy(error.detail));
  if (!result) return notice("review", "The preview was cancelled.");
  const counts = Object.entries(OUTCOMES).map(([key, name]) => [name, number(result[key])]);
  const isListed = result.added + result.replaced + result.removed + result.skipped > 0;
  return section(
    { class: "stack changes", "aria-label": TITLE },
    h3(TITLE),
    figures(Object.fromEntries(counts)),
    changedProducts(result),
    products(result, "removed"),
    products(result, "added"),
    result.skipped > 0 && badRowAdvice(result),
    rowReport(result),
    isListed && hint("A download lists every change, and every row that cannot be read."),
    isListed && downloadButtons(path`jobs/${id}/result`, "changes"),
    decision(result, importNow),
  );
}

function changedProducts({ replaced, samples, fields }) {
  const cut = (value) => shortened(value, SHOWN_VALUE) || "–";
  const rows = samples.replaced.flatMap(({ id, name, changes }) =>
    changes.map(({ field, before, after }) => [
      name,
      id,
      fieldName(field),
      cut(before),
      cut(after),
    ]),
  );
  const tally = Object.entries(fields).map(
    ([name, count]) => `${fieldName(name)} ${number(count)}`,
  );
  return sample("Changed", samples.replaced, replaced, true, [
    hint(`By field: ${tally.join(", ")}.`),
    grid("Changed products", ["Name", "Id", "Field", "Now", "After the import"], rows),
  ]);
}

function products({ samples, ...counts }, outcome) {
  const [title, rows] = [OUTCOMES[outcome], samples[outcome].map(({ name, id }) => [name, id])];
  const table = grid(`${title} products`, ["Name", "Id"], rows);
  return sample(title, rows, counts[outcome], outcome === "removed", table);
}

function sample(title, shown, count, open, content) {
  const size = count > shown.length ? `the first ${shown.length} of ${number(count)}` : count;
  return count > 0 && details({ open }, summary(`${title}: ${size}`), content);
}

function fieldName(field) {
  return FIELD_NAMES[field] ?? sentence(field.replace(/^(attributes|metadata)\./, ""));
}

function badRowAdvice({ skipped, warning }) {
  const remedy = "Correct the file and choose it again, check the columns, or import the rest.";
  const kept = warning ? " While rows are left out, no product is removed." : "";
  return notice("review", `${counted(skipped, "row")} cannot be read. ${remedy}${kept}`);
}

/** A large removal goes ahead only once it is agreed to, and any other refusal never. */
function decision({ refusal, skipped, added, replaced, unchanged, removed }, importNow) {
  if (refusal && refusal.code !== "shrink_refused") {
    return notice("no_match", withRemedy(refusal.detail));
  }
  if (!(added + replaced + unchanged + removed)) return notice("no_match", "No product was read.");
  const [outlet, whole] = [new Region(), input({ required: true })];
  const agreement = checkbox(`The file is whole: remove ${counted(removed, "product")}`, whole);
  const answers = { skip_bad_rows: skipped > 0, allow_shrink: Boolean(refusal) };
  const proceed = () => (!refusal || whole.reportValidity()) && importNow(answers);
  const text = skipped ? `Import without ${counted(skipped, "row")}` : "Import";
  return [
    refusal && notice("no_match", withRemedy(refusal.detail), agreement),
    outlet,
    row(actionButton(text, outlet, proceed, { class: "primary" }), hint("It can be undone.")),
  ];
}
