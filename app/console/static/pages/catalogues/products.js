// A catalogue's products: all of them, those with some words or a code, or else the nearest.

import { path, post } from "../../lib/api.js";
import { html } from "../../lib/dom.js";
import { card } from "../../parts/layout.js";
import { filteredList, paged } from "../../parts/paged.js";
import { productLine, shopMenu, shopNames } from "../../parts/product.js";
import { empty, notice } from "../../parts/states.js";
import { conflictList, verdictBadge } from "../../parts/verdict.js";
import { deleteProductButton } from "./deleting.js";

const { div, li, ul } = html;

const FINDINGS = {
  match: "No product has all of those words, but the first below is the same item.",
  review: "No product has all of those words. Check these, which may be the same item.",
  no_match: "No product has all of those words, and the nearest are different items.",
};

export async function productsSection({ catalogue: { name }, query, recount }) {
  const search = {
    label: "Find a product",
    placeholder: "Words, SKU, id or barcode",
    menus: { Shop: shopMenu(await shopNames(name), query.get("source")) },
  };
  return card(
    "Products",
    filteredList(search, (filters) => find(name, filters, recount)),
  );
}

async function find(catalogue, filters, recount) {
  function item(product) {
    const line = li(productLine(product, { catalogue }));
    line.append(...deleteProductButton(catalogue, product, line, recount));
    return line;
  }

  const found = await paged(path`catalogs/${catalogue}/products`, "products", {
    query: filters,
    list: ul({ class: "list" }),
    item,
  });
  if (found) return found;
  if (filters.q) return nearest(catalogue, filters);
  return empty("No products yet", "Import a file to add some.");
}

/** The summary is drawn from the verdicts that are shown, so it cannot contradict them. */
async function nearest(catalogue, { q, source }) {
  const request = { product: q, sources: source && [source] };
  const { results } = await post(path`catalogs/${catalogue}/search`, request, { repeatable: true });
  if (!results.length) return empty("Nothing like it", "No product has that code, or such a name.");
  const tones = Object.keys(FINDINGS);
  const hits = results.toSorted((a, b) => tones.indexOf(a.decision) - tones.indexOf(b.decision));
  const [{ decision }] = hits;
  const item = (hit) =>
    li(div(productLine(hit, { catalogue }), conflictList(hit.conflicts)), verdictBadge(hit));
  return [
    notice(decision === "no_match" ? "" : decision, FINDINGS[decision]),
    ul({ class: "list" }, hits.map(item)),
  ];
}
