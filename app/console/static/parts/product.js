// A catalogue's product, wherever one is shown.

import { html } from "../lib/dom.js";
import { sentence } from "../lib/format.js";

const { bdi, div, span } = html;

export function productLine(product) {
  return div({ class: "product" }, bdi({ class: "name" }, product.name), facts(product));
}

/** Only the fields that a request to match may hold. */
export function forMatching({ name, brand, mpn, gtins, attributes }) {
  return { name, brand, mpn, gtins, attributes };
}

function facts({ id, source, brand, mpn, gtins, attributes, metadata }) {
  const stated = [
    ["Shop", source],
    ["Id", id],
    ["Brand", brand],
    ["Part", mpn],
    ["Barcode", gtins.join(", ")],
    ...Object.entries(attributes).map(([name, value]) => [sentence(name), value]),
    ["Price", ["string", "number"].includes(typeof metadata?.price) && metadata.price],
  ];
  const shown = stated.filter(([, value]) => value);
  return div(
    { class: "facts" },
    shown.map(([name, value]) => span(`${name} `, bdi(value))),
  );
}
