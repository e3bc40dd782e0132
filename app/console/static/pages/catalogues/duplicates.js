// Running dedupe, and browsing and downloading the stored clusters. The pages call them items.

import { get, path, startJob } from "../../lib/api.js";
import { html } from "../../lib/dom.js";
import { counted, money, number, percent, when } from "../../lib/format.js";
import { isUnfinished } from "../../lib/jobs.js";
import { currentRoute, href } from "../../lib/route.js";
import { downloadButtons } from "../../parts/download.js";
import { actionButton, checkbox, dropdown } from "../../parts/forms.js";
import { jobWatcher } from "../../parts/job.js";
import { badge, card, figures, hint, page } from "../../parts/layout.js";
import { filteredList, paged } from "../../parts/paged.js";
import { clusterLink, shopMenu, shopNames } from "../../parts/product.js";
import { empty, loaded, notice, Region } from "../../parts/states.js";
import { clusterPage } from "./cluster.js";
import { decisionList } from "./decisions.js";

const { a, bdi, div, h3, input, li, span, ul } = html;

const SHOWN_LISTINGS = 5;
const RECENT_JOBS = 10;
const SIZES = [
  ["", "Duplicates"],
  ["all", "All items"],
];
const ORDERS = [
  ["", "Usual order"],
  ["size", "Most listings"],
  ["name", "Name"],
  ["changed", "Last changed"],
  ["newest", "Newest"],
];

export async function duplicatesSection(context) {
  const { catalogue, query, signal, recount } = context;
  if (query.has("cluster")) return clusterPage(catalogue.name, query.get("cluster"), signal);
  const { name } = catalogue;
  const [run, totals, items] = [new Region(), new Region(), new Region()];
  const { jobs } = await get("jobs", {
    kind: "dedupe",
    subject: `catalog:${name}`,
    limit: RECENT_JOBS,
  });

  /** Jobs are kept for some days only, so the figures and downloads come from the clusters. */
  async function showClusters(current) {
    const counts = await get(path`catalogs/${name}/clusters/summary`);
    if (!counts.clusters) {
      totals.set(empty("Not grouped yet", "Find duplicates to group the listings of each item."));
      return items.set();
    }
    const last = current.dedupe && jobs.find((job) => job.result);
    totals.set(summary(current, counts, last));
    items.show(() => itemCards(name));
  }

  function watch(job) {
    form.start.disabled = true;
    run.set(jobWatcher(job, signal, { onEnd }));
  }

  function onEnd(job) {
    form.start.disabled = false;
    jobs.unshift(job);
    run.show(async () => {
      await showClusters(await recount());
      return outcome(job) || notice("match", "The search for duplicates has finished.");
    });
  }

  const form = runForm(catalogue, (job) => {
    watch(job);
    run.takeFocus(); // From the button, which is disabled now.
  });
  const [latest] = jobs;
  if (latest && isUnfinished(latest)) watch(latest);
  else if (latest) run.set(outcome(latest));
  await showClusters(catalogue);
  return page(card("Duplicates", form.view, run, totals), items);
}

/** The options open as the last run had them, so that pressing the button repeats it. */
function runForm({ name, ignore, dedupe: last }, onStart) {
  const outlet = new Region();
  const ignored = last?.ignore ?? ignore;
  const onePerShop = input({ checked: last?.one_per_source });
  const anyColour = input({ checked: ignored.includes("colour") });
  const start = actionButton("Find duplicates", outlet, dedupe, { class: "primary" });

  async function dedupe() {
    const others = ignored.filter((kind) => kind !== "colour");
    const options = {
      one_per_source: onePerShop.checked,
      ignore: anyColour.checked ? [...others, "colour"] : others,
    };
    onStart(await startJob(path`catalogs/${name}/dedupe`, options));
  }

  const options = div(
    checkbox("One product from each shop", onePerShop),
    checkbox("Group colours together", anyColour),
  );
  return { start, view: [div({ class: "heading" }, options, start), outlet] };
}

function outcome({ state, error, result }) {
  if (error) return notice("no_match", `The last search for duplicates failed. ${error.detail}`);
  if (state === "cancelled")
    return notice("review", "The last search for duplicates was cancelled.");
  return result?.warning && notice("review", result.warning);
}

function summary({ name, products }, counts, job) {
  const waiting = products - counts.products;
  return [
    figures({
      Products: number(counts.products),
      Items: number(counts.clusters),
      Duplicates: number(counts.products - counts.clusters),
    }),
    waiting > 0 &&
      notice("review", `Not grouped yet, and so not below: ${counted(waiting, "product")}.`),
    job && trust(name, job),
    downloadButtons(path`catalogs/${name}/clusters`, `${name}-clusters`, () => ({ sort: "size" })),
  ];
}

function trust(name, { result: { estimated_precision: precision, review }, finished_at }) {
  const share = precision > 0.99 ? "over 99%" : percent(precision);
  return hint(
    `The last full search, on ${when(finished_at)}, joined only confident pairs. `,
    typeof precision === "number" && `It expects ${share} of them to be right. `,
    review > 0 && [
      `It left ${counted(review, "doubtful pair")} apart: `,
      a({ href: href("review", { name }) }, "settle doubts in Review"),
      ", then find duplicates again.",
    ],
  );
}

async function itemCards(name) {
  const shops = await shopNames(name);
  const { query } = currentRoute();
  const search = {
    label: "Find an item",
    placeholder: "Words, SKU, id or barcode",
    menus: {
      Shop: shopMenu(shops, query.get("source")),
      Show: dropdown(SIZES, query.get("show"), { name: "show" }),
      "Sort by": dropdown(ORDERS, query.get("sort"), { name: "sort" }),
    },
  };
  const items = filteredList(search, (filters) => itemList(name, filters));
  const decisions = loaded(() => decisionList(name));
  return page(card("Items", items), card("Decisions", decisions));
}

/** A search must find its product, even one that has no duplicate. */
async function itemList(name, { q, source, show, sort = q ? undefined : "size" }) {
  const atLeast = (size) =>
    paged(path`catalogs/${name}/clusters`, "clusters", {
      query: { q, source, sort, min_size: size },
      list: ul({ class: "items" }),
      item: (cluster) => item(name, cluster),
    });
  const found = await atLeast(show ? 1 : 2);
  if (found || show) return found ?? empty("No such item");
  if (!q) return empty("No duplicates", "To see those with one listing too, show all items.");
  const single = await atLeast(1);
  return single ? [hint("Only items with one listing were found."), single] : empty("No such item");
}

function item(catalogue, { id, name, products }) {
  const listing = (product) =>
    li(
      bdi({ class: "muted" }, product.source ?? product.id),
      bdi(product.name),
      span(money(product)),
    );
  const rest = products.length - SHOWN_LISTINGS;
  return li(
    { class: "item" },
    div(
      { class: "heading" },
      h3(clusterLink(catalogue, id, bdi(name))),
      badge(counted(products.length, "listing")),
    ),
    ul(products.slice(0, SHOWN_LISTINGS).map(listing)),
    rest > 0 && hint(`and ${number(rest)} more`),
  );
}
