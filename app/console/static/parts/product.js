// A catalogue's product, wherever one is shown, and the menu of the shops that sell them.

import { getAll, path } from "../lib/api.js";
import { html } from "../lib/dom.js";
import { money, sentence, shortened } from "../lib/format.js";
import { sectionHref } from "../lib/route.js";
import { dropdown } from "./forms.js";

const { a, bdi, div, mark, span } = html;

const SHOWN_DESCRIPTION = 120;

/**
 * With its `catalogue`, the name leads to the product's cluster. `omit` names facts. The name's
 * `pieces` mark the words in which it differs from another.
 */
export function productLine(product, { catalogue, omit = [], pieces } = {}) {
  const piece = ({ text, differs }) => (differs ? mark(text) : text);
  const name = bdi({ class: "name" }, pieces?.map(piece) ?? product.name);
  const title = catalogue ? clusterLink(catalogue, product.cluster, name) : name;
  return div({ class: "product" }, title, facts(product, omit));
}

/** A product that has no cluster yet has no page. */
export function clusterLink(catalogue, cluster, text) {
  return cluster ? a({ href: sectionHref(catalogue, "duplicates", { cluster }) }, text) : text;
}

export async function shopNames(catalogue) {
  const sources = await getAll(path`catalogs/${catalogue}/sources`, "sources");
  return sources.map(({ name }) => name).filter(Boolean);
}

/** A filter by shop, where there are several. */
export function shopMenu(shops, chosen) {
  return shops.length > 1 && dropdown([["", "All shops"], ...shops], chosen, { name: "source" });
}

/** Only the fields that decide whether two products match. */
export function forMatching({ name, brand, mpn, gtins, attributes }) {
  return { name, brand, mpn, gtins, attributes };
}

function facts(product, omit) {
  const { id, source, brand, mpn, gtins, attributes, category, description, metadata } = product;
  const ownText = ["string", "number"].includes(typeof metadata?.price) && metadata.price;
  const stated = [
    ["Shop", source],
    ["Id", id],
    ["Brand", brand],
    ["Part", mpn],
    ["Barcode", gtins.join(", ")],
    ...Object.entries(attributes).map(([name, value]) => [sentence(name), value]),
    ["Price", money(product) || ownText],
    ["Category", category],
    ["Description", shortened(description, SHOWN_DESCRIPTION)],
  ];
  const shown = stated.filter(([name, value]) => value && !omit.includes(name));
  return div(
    { class: "facts" },
    shown.map(([name, value]) => span(`${name} `, bdi(value))),
  );
}
