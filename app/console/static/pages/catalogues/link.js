// Linking a supplier's file to the catalogue: the form that starts a run, and the earlier runs.

import { get, path, startJob } from "../../lib/api.js";
import { html } from "../../lib/dom.js";
import { number, percent, when } from "../../lib/format.js";
import { isUnfinished } from "../../lib/jobs.js";
import { go, sectionHref } from "../../lib/route.js";
import { actionButton, checkbox, dropdown, field } from "../../parts/forms.js";
import { card, hint, page, row, table, tableRow } from "../../parts/layout.js";
import { paged } from "../../parts/paged.js";
import { shopMenu, shopNames } from "../../parts/product.js";
import { empty, loaded, notice, Region } from "../../parts/states.js";
import { linkRun } from "./link-run.js";
import { fileChooser, filePreview, uploadForm } from "./preview.js";

const { a, bdi, div, input } = html;

const PURPOSE =
  "Find each row of a supplier’s list among your products, and compare the prices. " +
  "No product is added or changed.";
const CARE = new Map([
  [0.99, "Very careful"],
  [0.95, "Careful"],
  [0.9, "Bold"],
]);

export async function linkSection({ catalogue, query, signal }) {
  const { name } = catalogue;
  if (query.has("run")) return linkRun(name, query.get("run"), signal);
  const [shops, { jobs }] = await Promise.all([
    shopNames(name),
    get("jobs", { kind: "link", subject: `catalog:${name}`, limit: 5 }),
  ]);
  const running = ({ id, created_at: time }) =>
    notice("", `A file has been linking since ${when(time)}.`, runLink(name, id, "Follow it"));
  const chooser = fileChooser((file) => linkForm(file, catalogue, shops));
  return page(
    jobs.filter(isUnfinished).map(running),
    card("Link a file", hint(PURPOSE), chooser),
    card(
      "Linked files",
      loaded(() => earlierRuns(name)),
    ),
  );
}

function linkForm(file, { name, precision }, shops) {
  const [outlet, warning, oneToOne] = [new Region(), new Region(), input()];
  const [care, shop] = [careMenu(precision), shopMenu(shops)];
  const start = actionButton("Link", outlet, link, { class: "primary" });
  const preview = filePreview(file, () => ({ catalogue: name }), onPlan);

  function onPlan(plan) {
    start.disabled = !plan || Boolean(plan.unsettled);
    const [owner] = plan?.owners ?? [];
    const text = `These rows were imported as “${owner}”. Look in another shop, or each finds itself.`;
    warning.set(owner && notice("review", text));
  }

  async function link() {
    const reading = await preview.reading();
    if (!reading) return;
    const options = {
      precision: care.value,
      sources: shop.value ? JSON.stringify([shop.value]) : undefined,
      one_to_one: oneToOne.checked,
      skip_bad_rows: true,
    };
    const form = await uploadForm(file, { ...reading, ...options });
    const { id } = await startJob(path`catalogs/${name}/link`, form);
    go("catalogues", { name, section: "link", run: id });
  }

  return [
    preview.view,
    warning,
    div({ class: "fields wide" }, field("How careful", care), shop && field("Look in", shop)),
    hint("More care makes fewer wrong matches, and leaves more rows for you to settle."),
    checkbox("The file lists each product once", oneToOne),
    outlet,
    row(start),
  ];
}

/** It opens on the catalogue's own precision. */
function careMenu(usual) {
  const levels = [...new Set([...CARE.keys(), usual])].sort((one, other) => other - one);
  const words = (level) =>
    `${CARE.get(level) ?? "As usual"}: aim for ${percent(level, CARE.has(level) ? 0 : 1)} right`;
  const choices = levels.map((level) => [level, words(level)]);
  return dropdown(choices, usual);
}

function earlierRuns(catalogue) {
  const cells = {
    File: ({ id, file }) => runLink(catalogue, id, bdi(file)),
    When: ({ finished_at: time }) => when(time),
    Rows: ({ offers }) => number(offers),
    Matched: ({ match }) => number(match),
    "To settle": ({ review }) => number(review),
  };
  const frame = table([], cells);
  return paged(path`catalogs/${catalogue}/links`, "links", {
    frame,
    list: frame.tBodies[0],
    item: (run) => tableRow(run, cells),
    ifNone: empty("None yet", "A linked file stays here for some days, with its download."),
  });
}

function runLink(catalogue, run, text) {
  return a({ href: sectionHref(catalogue, "link", { run }) }, text);
}
