// One cluster: its listings and why each is there, its record, its prices and its variants.

import { get, path } from "../../lib/api.js";
import { fill, html } from "../../lib/dom.js";
import { computedMoney, counted, money, percent, sentence } from "../../lib/format.js";
import { currentRoute, remember, sectionHref } from "../../lib/route.js";
import { barChart } from "../../parts/bar-chart.js";
import { badge, card, columns, hint, page, table } from "../../parts/layout.js";
import { clusterLink, productLine } from "../../parts/product.js";
import { empty, failure, Region } from "../../parts/states.js";
import { clusterEditor, nameField, signature } from "./decisions.js";

const { a, bdi, div, h2, li, p, q, span, ul } = html;

const REASONS = {
  decision: "Merged by hand",
  label: "Marked the same",
  barcode: "Same barcode",
  none: "No evidence now",
  unchecked: "Not checked",
};
const VERDICTS = { match: "Matched", review: "Doubtful now", no_match: "Unlike now" };
const NOTES = {
  none: "No other listing here is among its nearest.",
  unchecked: "Only the first listings of so large an item are scored.",
};

export function clusterPage(catalogue, id, signal) {
  const region = new Region();
  const editor = clusterEditor(catalogue, show);
  let shown = id;

  function show(wanted = shown) {
    region.show(() => render((shown = wanted)));
  }

  async function render(wanted) {
    const address = path`catalogs/${catalogue}/clusters/${wanted}`;
    const explained = get(`${address}/reasons`);
    explained.catch(() => {}); // Each part that awaits it shows its error.
    const cluster = await get(address).catch((error) => {
      if (error.status !== 404 && error.status !== 422) throw error;
    });
    if (!cluster) return missing(catalogue);
    if (!signal.aborted) {
      remember("catalogues", { ...Object.fromEntries(currentRoute().query), cluster: cluster.id });
      document.title = `${cluster.name} · ${catalogue} · Samesku`;
    }
    return page(
      div({ class: "heading" }, heading(cluster), nameField()),
      listings(cluster, explained, editor),
      columns(
        page(record(cluster), variants(catalogue, cluster)),
        page(prices(cluster), editor.mergeCard(cluster, explained), editor.historyCard(cluster)),
      ),
    );
  }

  show();
  return page(editor.view, region);
}

function missing(catalogue) {
  const back = a({ class: "button", href: sectionHref(catalogue, "duplicates") }, "All items");
  return card(null, empty("There is no such item", "Its listings may have been deleted.", back));
}

function heading({ id, name, record, products }) {
  const shops = new Set(products.map(({ source }) => source).filter(Boolean)).size;
  const size = counted(products.length, "listing") + (shops ? ` in ${counted(shops, "shop")}` : "");
  return div(
    h2({ class: "title" }, bdi(record?.name.value ?? name)),
    p({ class: "muted" }, `Item ${id} · ${size}`),
  );
}

function listings(cluster, explained, editor) {
  const { products } = cluster;
  const names = new Map(products.map(({ id, name }) => [id, name]));
  const places = new Map(products.map(({ id }) => [id, div({ class: "why" }, "…")]));
  const groups = [cluster.prices, ...cluster.prices.other_currencies];
  const suspect = new Set(groups.flatMap(({ outliers }) => outliers));
  const outlet = new Region();
  const cells = {
    Shop: ({ source }) => bdi(source ?? "–"),
    Listing: (product) => productLine(product, { omit: ["Shop", "Price"] }),
    Price: (product) => [
      money(product) || "–",
      suspect.has(product.id) && div(badge("Suspect", "review")),
    ],
  };
  if (products.length > 1) {
    cells["Why it is here"] = ({ id }) => places.get(id);
    cells.Action = (product) => editor.takeOutButton(cluster, product);
    outlet.ariaBusy = "true";
    explained.then(
      ({ reasons }) => {
        for (const each of reasons) fill(places.get(each.product) ?? div(), why(each, names));
        outlet.set();
      },
      (error) => outlet.set(failure(error)),
    );
  }
  const byShop = products.toSorted((a, b) => (a.source ?? "").localeCompare(b.source ?? ""));
  return card("Listings", outlet, div({ class: "listings" }, table(byShop, cells)));
}

function why({ kind, partner, score, verdict, decision }, names) {
  const tone = { decision: "match", none: "review" }[kind] ?? verdict ?? "";
  const title = REASONS[kind] ?? `${VERDICTS[verdict]} · ${percent(Math.min(score, 0.99))}`;
  const detail = decision
    ? signature(decision)
    : (NOTES[kind] ?? [kind === "score" ? "with " : "as ", q(bdi(names.get(partner) ?? partner))]);
  return [badge(title, tone), hint(detail)];
}

function record({ record: best }) {
  if (!best) return null;
  const fields = [
    ["Name", best.name],
    ["Brand", best.brand],
    ["Part", best.mpn],
    ...best.gtins.map((gtin) => ["Barcode", gtin]),
    ...Object.entries(best.attributes).map(([name, value]) => [sentence(name), value]),
    ["Category", best.category],
    ["Description", best.description],
  ];
  const origin = ({ source, product, extracted }) =>
    span({ class: "muted" }, bdi(source ?? product), extracted && ", in its name");
  const cells = {
    Field: ([name]) => bdi({ class: "muted" }, name),
    Value: ([, { value }]) => bdi(value),
    From: ([, chosen]) => origin(chosen),
  };
  const stated = fields.filter(([, chosen]) => chosen);
  return card("Best record", div({ class: "record" }, table(stated, cells)));
}

function prices({ prices: main }) {
  const groups = [main, ...main.other_currencies].filter(({ offers }) => offers.length);
  return card("Prices", groups.length ? groups.map(priceChart) : empty("No listing has a price"));
}

function priceChart({ min, median, max, currency, unit, offers }) {
  const shown = (price) => computedMoney(price, { currency, unit });
  const bar = ({ product, source, price, unit_price, outlier }) => ({
    label: source ?? product,
    value: unit_price ?? price,
    text: shown(unit_price ?? price),
    tone: outlier && "review",
  });
  return [
    barChart(offers.map(bar)),
    offers.length > 1 && hint(`From ${shown(min)} to ${shown(max)}. Median ${shown(median)}.`),
  ];
}

function variants(catalogue, { variants: found }) {
  const difference = ({ kind, this: own, variant }) =>
    span(`${sentence(kind)} `, bdi(variant ?? "single"), ", not ", bdi(own ?? "single"));
  const item = ({ cluster, name, values }) =>
    li(
      div(
        clusterLink(catalogue, cluster, bdi(name)),
        div({ class: "facts" }, values.map(difference)),
      ),
    );
  const none = hint("No other item differs only in colour, size, storage, quantity or pack.");
  return card("Variants", found.length ? ul({ class: "list" }, found.map(item)) : none);
}
