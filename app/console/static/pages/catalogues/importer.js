// From a dropped file to an import: its shop and columns, then a dry run, then the job itself.

import { path, startJob } from "../../lib/api.js";
import { fill, html } from "../../lib/dom.js";
import { cancelJobs } from "../../lib/jobs.js";
import { go, recent } from "../../lib/route.js";
import { actionButton, checkbox, field, textBox } from "../../parts/forms.js";
import { jobWatcher, watched } from "../../parts/job.js";
import { hint, row } from "../../parts/layout.js";
import { notice, Region } from "../../parts/states.js";
import { changesView } from "./import-changes.js";
import { fileChooser, filePreview, uploadForm, withRemedy } from "./preview.js";

const { datalist, div, input, option } = html;

const NAME_PATTERN = String.raw`(?=.*[^\s.])[^\/\\]+`;
const USUAL_CATALOGUE = "products";
const SHOP_PREFIX = "{source}/";
const CURRENCY = "These prices are in";
const WHY_ASKED = "Prices with no currency are compared only with others that have none.";

/** With no `catalogue`, it asks for the name of one. */
export function importer(catalogue, signal) {
  return fileChooser((file) => importForm(file, catalogue, signal));
}

function importForm(file, catalogue, signal) {
  const name = textBox({
    value: catalogue ?? recent.catalogue ?? USUAL_CATALOGUE,
    required: true,
    pattern: NAME_PATTERN,
    title: "Any name without a slash",
    maxlength: 100,
  });
  const target = () => catalogue ?? (name.validity.valid ? name.value.trim() : USUAL_CATALOGUE);
  const [shop, outlet, check] = [shopChoice(), new Region(), dryRun(file, signal)];
  const currency = currencyChoice();
  const start = actionButton("Preview changes", outlet, previewChanges, { class: "primary" });
  const preview = filePreview(file, () => ({ catalogue: target(), source: shop.typed() }), onPlan);
  const onchange = preview.refresh;

  function onPlan(plan) {
    start.disabled = !plan || Boolean(plan.unsettled);
    if (plan) for (const choice of [shop, currency]) choice.show(plan);
  }

  async function previewChanges() {
    const reading = await preview.reading();
    if (!reading || !(catalogue || name.reportValidity()) || !shop.isMeant()) return;
    await check.start(target(), { ...reading, ...shop.fields(), currency: currency.code() });
  }

  const names = [!catalogue && field("Catalogue", name), shop.field];
  const choices = [div({ class: "fields wide", onchange }, names), shop.advice, preview.view];
  choices.push(currency.view);
  return [
    div({ class: "stack", oninput: check.forget }, choices, shop.options, outlet, row(start)),
    check.view,
  ];
}

/** It is asked for only if prices name none, and opens as the shop's last import had it. */
function currencyChoice() {
  const box = textBox({ placeholder: "Such as EUR", maxlength: 3 });
  const view = div({ hidden: true }, div({ class: "fields" }, field(CURRENCY, box)), hint(WHY_ASKED));
  box.oninput = () => (box.dataset.chosen = true);

  function show({ products, options }) {
    view.hidden = !products.some(({ price, currency }) => price !== null && !currency);
    if (!box.dataset.chosen) box.value = options.currency ?? "";
  }

  return { view, show, code: () => (!view.hidden && box.value.trim()) || undefined };
}

/** Which shop the file is from, and the options that the shop's last import had. */
function shopChoice() {
  const [box, known] = [textBox({ list: "known-shops" }), datalist({ id: "known-shops" })];
  const [advice, prefixing] = [new Region(), new Region()];
  const [agreed, replace, prefix] = [input({ required: true }), input(), input()];
  let [plan, typed] = [null, ""];
  box.oninput = () => (typed = box.value.trim());
  replace.onchange = () => (replace.dataset.chosen = true);

  function show(latest) {
    const { source, mode, id_prefix: usualPrefix } = latest.options;
    if (source !== plan?.options.source) agreed.checked = false;
    plan = latest;
    box.disabled = Boolean(plan.columns.source);
    box.placeholder = box.disabled ? "As in the file" : "None";
    if (box.disabled || !typed) box.value = source ?? "";
    if (!replace.dataset.chosen) replace.checked = mode === "replace";
    advice.set(shopAdvice(plan, typed ? null : agreed));
    const mayPrefix = !usualPrefix && Boolean(source || plan.columns.source);
    prefix.checked &&= mayPrefix;
    prefixing.set(mayPrefix && checkbox("Put the shop before each id", prefix));
    const shops = plan.sources.map((value) => option({ value }));
    fill(known, shops);
  }

  return {
    show,
    advice,
    field: [field("Shop", box), known],
    options: div(prefixing, checkbox("Remove this shop’s products that the file lacks", replace)),
    typed: () => typed,
    isMeant: () => !agreed.isConnected || agreed.reportValidity(),
    fields: () => ({
      source: plan.options.source,
      id_prefix: plan.options.id_prefix || (prefix.checked ? SHOP_PREFIX : ""),
      mode: replace.checked ? "replace" : "merge",
    }),
  };
}

/** A shop that only the file's name or only its products point to must be `agreed`, if given. */
function shopAdvice(plan, agreed) {
  const { options, columns, owners, source_exists: exists, named_as_usual: isNamed } = plan;
  const [shop, hasProducts] = [`“${options.source}”`, owners.includes(options.source)];
  if (columns.source) return hint("The file names each row’s shop, so two shops may share an id.");
  if (!options.source) return hint("The catalogue has these products with no shop.");
  if (!exists && owners.length) {
    const owner = owners[0] ? `under “${owners[0]}”` : "with no shop";
    return notice("review", `${shop} is a new shop, but these products are here ${owner} already.`);
  }
  if (!exists) return hint(`${shop} is a new shop. Its next file will be recognised.`);
  if (!agreed || (hasProducts && isNamed)) return notice("match", `This file updates ${shop}.`);
  const doubt = hasProducts
    ? `The file has the products of ${shop}, but another name than that shop’s files.`
    : `The file is named like those of ${shop}, but starts with other products.`;
  const remedy = "If it is from another shop, give that a name of its own.";
  return notice("review", `${doubt} ${remedy}`, checkbox("This file is from that shop", agreed));
}

/** The import sends the very fields that were tried, and any edit of the form withdraws the offer. */
function dryRun(file, signal) {
  const view = new Region();
  let [trial, running] = [new AbortController(), null];

  function forget() {
    trial.abort();
    if (running) cancelJobs([running]).catch(() => {}); // Left to run, it changes nothing.
    running = null;
    view.set();
  }

  async function start(catalogue, fields) {
    forget();
    const wanted = AbortSignal.any([signal, (trial = new AbortController()).signal]);
    const send = async (more) =>
      startJob(path`catalogs/${catalogue}/import`, await uploadForm(file, { ...fields, ...more }));

    async function importNow(answers) {
      const { result, error } = await watched(await send(answers), view, signal);
      if (result) return go("catalogues", { name: catalogue, section: "import" });
      const cause = error ? withRemedy(error.detail) : "It was cancelled.";
      view.set(notice(error ? "no_match" : "review", `Nothing was imported. ${cause}`));
    }

    function onEnd(job) {
      running = null;
      view.set(changesView(job, importNow));
      view.takeFocus();
      view.scrollIntoView({ block: "nearest" });
    }

    running = await send({ dry_run: true, list_changes: true, skip_bad_rows: true });
    if (!wanted.aborted) view.set(jobWatcher(running, wanted, { onEnd }));
  }

  return { view, start, forget };
}
