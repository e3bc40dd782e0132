// Where one shop is dearer or cheaper than the others.

import { get, path } from "../../lib/api.js";
import { html } from "../../lib/dom.js";
import { computedMoney, counted, money, number, percent, signedPercent } from "../../lib/format.js";
import { currentRoute, remember, sectionHref } from "../../lib/route.js";
import { barChart } from "../../parts/bar-chart.js";
import { downloadButtons } from "../../parts/download.js";
import { dropdown, field } from "../../parts/forms.js";
import { badge, card, columns, figures, hint, page, table, tableRow } from "../../parts/layout.js";
import { filteredList, paged } from "../../parts/paged.js";
import { clusterLink, shopNames } from "../../parts/product.js";
import { empty, Region } from "../../parts/states.js";

const { a, bdi, div, strong } = html;

const PAGE_SIZE = 25;
const VIEWS = [
  ["", "All, but suspect prices"],
  ["dearer", "Where I am dearer"],
  ["cheaper", "Where I am cheaper"],
  ["cheapest", "Where nobody is cheaper"],
  ["suspect", "Suspect prices"],
];
const ORDERS = [
  ["", "Dearest first"],
  ["cheapest", "Cheapest first"],
];

export async function pricesSection({ catalogue: { name, source_ranking: trusted }, query }) {
  const shops = await shopNames(name);
  if (shops.length < 2) {
    return nothing(name, "Prices are compared between shops.", "import", "Import another shop");
  }
  const key = `samesku-shop ${location.pathname} ${name}`;
  const wanted = [query.get("shop"), localStorage.getItem(key), ...trusted, shops[0]];
  const menu = dropdown(
    shops,
    wanted.find((shop) => shops.includes(shop)),
    { onchange: show },
  );
  const region = new Region();

  function show() {
    const shop = menu.value;
    localStorage.setItem(key, shop);
    remember("catalogues", { ...Object.fromEntries(currentRoute().query), shop });
    region.show(() => comparison(name, shop));
  }

  show();
  return page(div({ class: "choice" }, field("My shop", menu)), region);
}

function nothing(name, advice, section, action) {
  const link = a({ class: "button", href: sectionHref(name, section) }, action);
  return card(null, empty("No prices to compare", advice, link));
}

async function comparison(name, shop) {
  const summary = await get(path`catalogs/${name}/prices/summary`, { source: shop });
  if (!summary.compared) {
    const advice =
      "A product is compared once it is grouped with another shop’s listing of the same item, " +
      "and both have a price in the same currency. If a shop’s file names none, give it when " +
      "you import the file.";
    return nothing(name, advice, "duplicates", "Find duplicates");
  }
  return page(columns(overview(summary), chart(summary)), priceList(name, shop));
}

function overview({ compared, cheaper, level, dearer, cheapest, outliers, median_gap: gap }) {
  const typical = gap ? `${percent(Math.abs(gap), 1)} ${gap < 0 ? "cheaper" : "dearer"}` : "level";
  return card(
    "Against the others’ median price",
    figures({ Cheaper: number(cheaper), Level: number(level), Dearer: number(dearer) }),
    html.p(
      `Of ${counted(compared, "product")} that another shop sells too, the typical one is `,
      strong(typical),
      ` here. No shop is cheaper for ${number(cheapest)} of them.`,
    ),
    outliers > 0 &&
      hint(
        `The figures include ${counted(outliers, "suspect price")}: so far from the others that ` +
          "the match or the price may be wrong. The table lists those separately.",
      ),
  );
}

function chart({ bands }) {
  const bar = ({ low, high, products }) => ({
    label: bandName(low, high),
    value: products,
    text: number(products),
    tone: toneOf((low ?? high) + (high ?? low)),
  });
  return card("Products by price gap", div({ class: "bands" }, barChart(bands.map(bar))));
}

function bandName(low, high) {
  if (low === high) return "Level";
  const isCheaper = low === null || low < 0;
  const [near, far] = (isCheaper ? [high, low] : [low, high]).map((edge) => edge && Math.abs(edge));
  const span = !far
    ? `${percent(near)} or more`
    : `${near ? `${number(near * 100)} to` : "Under"} ${percent(far)}`;
  return `${span} ${isCheaper ? "cheaper" : "dearer"}`;
}

function toneOf(gap) {
  return gap < 0 ? "match" : gap > 0 ? "no_match" : "neutral";
}

function priceList(name, source) {
  const { query } = currentRoute();
  const address = path`catalogs/${name}/prices`;
  const search = {
    label: "Find a product",
    placeholder: "Words, SKU, id or barcode",
    menus: {
      Show: dropdown(VIEWS, query.get("show"), { name: "show" }),
      "Sort by gap": dropdown(ORDERS, query.get("sort"), { name: "sort" }),
    },
  };

  async function rows({ q, show, sort = "dearest" }) {
    const isSuspect = show === "suspect";
    const outlier = q && !isSuspect ? undefined : isSuspect; // A search must find its product.
    const wanted = { source, q, sort, outlier, standing: isSuspect ? undefined : show };
    const cells = priceCells(name);
    const frame = div({ class: "prices" }, table([], cells));
    const found = await paged(address, "prices", {
      query: wanted,
      limit: PAGE_SIZE,
      frame,
      list: frame.querySelector("tbody"),
      item: (price) => tableRow(price, cells),
    });
    if (!found) return empty("No such product", "Only those that another shop sells are listed.");
    return [downloadButtons(address, `${name}-${source}-prices`, () => wanted), found];
  }

  return card("Prices", filteredList(search, rows));
}

/** Where packs differ, every price in a row is by the unit. */
function priceCells(catalogue) {
  const amount = (price, row) => (row.unit ? computedMoney(price, row) : money({ ...row, price }));
  const under = (text) => div({ class: "muted small" }, text);
  return {
    Product: ({ cluster, name, id }) => [
      clusterLink(catalogue, cluster, bdi(name)),
      under(bdi(id)),
    ],
    "My price": (row) => [amount(row.unit_price ?? row.price, row), row.unit && under(money(row))],
    "Others’ median": (row) => [computedMoney(row.median, row), under(counted(row.others, "shop"))],
    "Others’ lowest": (row) => [amount(row.lowest, row), under(bdi(row.lowest_source ?? ""))],
    Gap: ({ gap, outlier }) => [
      badge(signedPercent(gap), toneOf(gap)),
      outlier && under("Suspect"),
    ],
  };
}
