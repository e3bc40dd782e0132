// A catalogue's imports: the running or latest one, the next file, and the history with its undo.

import { get, path, startJob } from "../../lib/api.js";
import { html } from "../../lib/dom.js";
import { counted, number, when } from "../../lib/format.js";
import { isUnfinished } from "../../lib/jobs.js";
import { go, sectionHref } from "../../lib/route.js";
import { confirmed } from "../../parts/confirm.js";
import { actionButton } from "../../parts/forms.js";
import { jobWatcher, watched } from "../../parts/job.js";
import { badge, card, hint, page, table, tableRow } from "../../parts/layout.js";
import { paged } from "../../parts/paged.js";
import { empty, loaded, notice, Region } from "../../parts/states.js";
import { OUTCOMES } from "./import-changes.js";
import { importer } from "./importer.js";
import { rowReport, withRemedy } from "./preview.js";

const { a, bdi, li, p, ul } = html;

const RECENT_JOBS = 30;
// The jobs that are told of here, by kind: while one runs, and once it has ended.
const WRITES = {
  import: { running: "Importing", noun: "import" },
  undo: { running: "Undoing", noun: "undo" },
  delete_source: { running: "Deleting", noun: "deletion" },
};
const NEXT_STEPS = [
  ["duplicates", "Find duplicates"],
  ["link", "Link a supplier’s file"],
];

export async function importSection({ catalogue, signal, recount }) {
  const { name } = catalogue;
  const region = new Region();

  function settled(job, { missing }) {
    const isOfNamesake = missing && job?.result; // Its catalogue has been deleted since.
    return page(
      job && !isOfNamesake && outcome(job, name),
      card("Import a file", missing && empty("No products yet", missing), importer(name, signal)),
      !missing && card("History", history(name, signal)),
    );
  }

  const { jobs } = await get("jobs", { subject: `catalog:${name}`, limit: RECENT_JOBS });
  const job = jobs.find(({ kind, dry_run: isDry }) => kind in WRITES && !isDry);
  // A job that has only just ended may have made the catalogue since it was found missing.
  if (job?.result && catalogue.missing) return settled(job, await recount());
  if (!job || !isUnfinished(job)) return settled(job, catalogue);
  const onEnd = (ended) => region.show(async () => settled(ended, await recount()));
  region.set(card(WRITES[job.kind].running, jobWatcher(job, signal, { onEnd })));
  return region;
}

function outcome({ kind, result, error }, catalogue) {
  const { noun } = WRITES[kind];
  if (error) {
    return notice("no_match", `The last ${noun} changed nothing. ${withRemedy(error.detail)}`);
  }
  if (!result) return notice("review", `The last ${noun} was cancelled, and changed nothing.`);
  const remark = kind === "undo" ? keptRemark(result) : result.warning;
  const tone = remark || result.skipped ? "review" : "match";
  const text = `Last ${noun}: ${tally(result)}. ${remark || ""}`;
  const link = ([section, title]) => a({ href: sectionHref(catalogue, section) }, title);
  return [notice(tone, text, kind === "import" && NEXT_STEPS.map(link)), rowReport(result)];
}

function tally(counts) {
  const words = Object.entries({ ...OUTCOMES, skipped: "Skipped" })
    .filter(([key]) => counts[key])
    .map(([key, word]) => `${number(counts[key])} ${word.toLowerCase()}`);
  return words.join(", ") || "no products";
}

function keptRemark({ kept }) {
  return kept > 0 && `Changed again since, and so left alone: ${counted(kept, "product")}.`;
}

function history(catalogue, signal) {
  const outlet = new Region();
  const cells = {
    When: ({ created_at: time }) => when(time),
    File: ({ file, mode }) => (mode === "delete" ? "Shop deleted" : bdi(file)),
    Shop: ({ source }) => bdi(source ?? "–"),
    Products: tally,
    Undo: (record) => undoCell(record, outlet, () => undo(catalogue, record, outlet, signal)),
  };
  const frame = table([], cells);
  const list = () =>
    paged(path`catalogs/${catalogue}/imports`, "imports", {
      frame,
      list: frame.tBodies[0],
      item: (record) => tableRow(record, cells),
      ifNone: empty(
        "Nothing to undo",
        "Imports are listed here for as long as they can be undone.",
      ),
    });
  return [outlet, loaded(list)];
}

/** An undo that left some products alone can be repeated for those. */
function undoCell(record, outlet, work) {
  const { undone_at: undone, kept, added, replaced, removed, undoable_until: until } = record;
  if (undone && !kept) return badge("Undone");
  if (!(added + replaced + removed)) return "–";
  const text = undone ? "Undo the rest" : "Undo";
  const attributes = { "aria-label": `${text}: ${subject(record)}`, title: `Until ${when(until)}` };
  return actionButton(text, outlet, work, attributes);
}

function subject({ mode, file, source }) {
  return mode === "delete" ? `the deletion of ${source ?? "the products with no shop"}` : file;
}

/** A dry run counts first, as later imports may have changed the same products. */
async function undo(catalogue, record, outlet, signal) {
  const address = path`catalogs/${catalogue}/imports/${record.id}/undo`;
  const trial = await startJob(address, { dry_run: true });
  const { result, error } = await watched(trial, outlet, signal);
  outlet.set(error && notice("no_match", error.detail));
  if (!result) return;
  const effects = [
    [result.removed, "Removed, as it added them"],
    [result.replaced, "Changed back"],
    [result.added, "Brought back"],
  ].filter(([count]) => count);
  if (!effects.length && result.kept) {
    return outlet.set(notice("review", `${keptRemark(result)} Undo the later imports first.`));
  }
  const content = [
    ul(effects.map(([count, effect]) => li(`${effect}: ${counted(count, "product")}`))),
    !effects.length && p("Its products are already as they were."),
    result.kept > 0 && hint(keptRemark(result)),
  ];
  if (!(await confirmed(`Undo ${subject(record)}?`, content, "Undo"))) return;
  await startJob(address, {});
  go("catalogues", { name: catalogue, section: "import" });
}
