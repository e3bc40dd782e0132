// Every catalogue, or the one that the address names.

import { get, path } from "../../lib/api.js";
import { html } from "../../lib/dom.js";
import { counted } from "../../lib/format.js";
import { href } from "../../lib/route.js";
import { card, page, pageHeader } from "../../parts/layout.js";
import { paged } from "../../parts/paged.js";
import { empty, loaded } from "../../parts/states.js";
import { cataloguePage } from "./catalogue.js";
import { importer } from "./importer.js";

const { a, bdi, li, span, ul } = html;

export function cataloguesPage(query, signal) {
  if (query.get("name")) return cataloguePage(query, signal);
  return page(
    pageHeader("Catalogues", "Import your shops’ products, search them and find the duplicates."),
    card("Import a file", importer(undefined, signal)),
    card("Your catalogues", loaded(tiles)),
  );
}

function tiles() {
  const ifNone = empty("No catalogues yet", "Import a file to make the first.");
  return paged("catalogs", "catalogs", { list: ul({ class: "tiles" }), item: tile, ifNone });
}

function tile({ name }) {
  const size = span({ class: "muted small" }, "…");
  get(path`catalogs/${name}`).then(
    ({ products }) => (size.textContent = counted(products, "product")),
    (error) => (size.textContent = error.message),
  );
  return li(a({ href: href("catalogues", { name }) }, bdi(name), size));
}
