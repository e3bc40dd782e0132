// Running dedupe, browsing its clusters and downloading them.

import { download, path, post } from "../../lib/api.js";
import { html } from "../../lib/dom.js";
import { counted, number, when } from "../../lib/format.js";
import { isUnfinished, latestJob } from "../../lib/jobs.js";
import { actionButton, checkbox } from "../../parts/forms.js";
import { jobWatcher } from "../../parts/job.js";
import { badge, card, figures, hint, row } from "../../parts/layout.js";
import { paged } from "../../parts/paged.js";
import { productLine } from "../../parts/product.js";
import { empty, notice, Region } from "../../parts/states.js";

const { bdi, details, div, input, li, summary, ul } = html;

const OPEN_CLUSTERS = 3;
const OUTDATED =
  "Products have changed since these figures and their download were made. Find duplicates " +
  "again to renew them.";

/** The options open as the last run had them, so that pressing the button repeats it. */
export function duplicatesSection({ catalogue, signal }) {
  const { name, ignore, revision, dedupe: last } = catalogue;
  const [region, outlet] = [new Region(), new Region()];
  const onePerShop = input({ checked: last?.one_per_source });
  const anyColour = input({ checked: (last?.ignore ?? ignore).includes("colour") });
  const start = actionButton("Find duplicates", outlet, dedupe, { class: "primary" });

  async function dedupe() {
    const others = ignore.filter((kind) => kind !== "colour");
    const options = {
      one_per_source: onePerShop.checked,
      ignore: anyColour.checked ? [...others, "colour"] : others,
    };
    region.set(watch(await post(path`catalogs/${name}/dedupe`, options)));
    region.takeFocus(); // From the button, which is disabled now.
  }

  function watch(job) {
    start.disabled = true;
    return jobWatcher(job, signal, { onEnd });
  }

  function onEnd(job) {
    start.disabled = false;
    region.show(() => results(name, job));
  }

  region.show(async () => {
    const job = await latestJob({ kind: "dedupe", subject: `catalog:${name}` });
    if (job && isUnfinished(job)) return watch(job);
    if (job?.result && !last) return results(name); // It was of a deleted catalogue of this name.
    const isOutdated = job?.result?.revision < revision;
    return [isOutdated && notice("review", OUTDATED), await results(name, job)];
  });
  const options = div(
    checkbox("One product from each shop", onePerShop),
    checkbox("Group colours together", anyColour),
  );
  return card("Duplicates", div({ class: "heading" }, options, start), outlet, region);
}

/** A job is kept for some days only, and the clusters outlive it. */
async function results(name, job) {
  const clusters = { query: { min_size: 2 }, list: div(), item: cluster, ifNone: noClusters(job) };
  return [
    job?.error && notice("no_match", job.error.detail),
    job?.state === "cancelled" && notice("review", "The last search for duplicates was cancelled."),
    job?.result && runSummary(name, job),
    await paged(path`catalogs/${name}/clusters`, "clusters", clusters),
  ];
}

function noClusters(job) {
  return job?.result
    ? empty("No duplicates", "Each product is an item of its own.")
    : empty("Not grouped yet", "Find duplicates to group the listings of each item.");
}

function runSummary(name, { id, result: { products, clusters }, finished_at }) {
  const outlet = new Region();
  const save = () => download(path`jobs/${id}/result`, `${name}-clusters.csv`);
  return [
    figures({
      Products: number(products),
      Items: number(clusters),
      Duplicates: number(products - clusters),
    }),
    row(actionButton("Download CSV", outlet, save), hint(`As of ${when(finished_at)}`)),
    outlet,
  ];
}

function cluster({ name, products }, position) {
  return details(
    { class: "cluster", open: position < OPEN_CLUSTERS },
    summary(bdi(name), badge(counted(products.length, "listing"))),
    ul(
      { class: "list" },
      products.map((product) => li(productLine(product))),
    ),
  );
}
