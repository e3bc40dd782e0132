// One catalogue: its heading, and the section that the address names.

import { get, path } from "../../lib/api.js";
import { html } from "../../lib/dom.js";
import { counted } from "../../lib/format.js";
import { href, recent, sectionHref } from "../../lib/route.js";
import { page, pageHeader } from "../../parts/layout.js";
import { loaded } from "../../parts/states.js";
import { manageSection } from "./deleting.js";
import { duplicatesSection } from "./duplicates.js";
import { glossarySection } from "./glossary.js";
import { importSection } from "./import-section.js";
import { linkSection } from "./link.js";
import { pricesSection } from "./prices.js";
import { productsSection } from "./products.js";

const { a, div, nav, span } = html;

/**
 * Each section's title and function, the usual one first. The function is given the `catalogue` as
 * the API describes it, the page's `query` and `signal`, and `recount`, which renews the heading.
 */
const SECTIONS = new Map([
  ["products", ["Products", productsSection]],
  ["duplicates", ["Duplicates", duplicatesSection]],
  ["prices", ["Prices", pricesSection]],
  ["link", ["Link a file", linkSection]],
  ["import", ["Import", importSection]],
  ["glossary", ["Glossary", glossarySection]],
  ["manage", ["Manage", manageSection]],
]);

export function cataloguePage(query, signal) {
  const name = query.get("name");
  const section = SECTIONS.has(query.get("section")) ? query.get("section") : "products";
  const [size, links] = [span("Catalogue"), sectionLinks(name)];

  async function recount() {
    const catalogue = await findCatalogue(name);
    size.textContent = counted(catalogue.products, "product");
    return catalogue;
  }

  const content = loaded(async () => {
    const catalogue = await recount();
    const shown = catalogue.missing ? "import" : section;
    const [title, render] = SECTIONS.get(shown);
    for (const link of links.children) link.ariaCurrent = link.text === title ? "page" : null;
    if (!signal.aborted) document.title = `${title} · ${name} · Samesku`;
    return render({ catalogue, query, signal, recount });
  });

  recent.catalogue = name;
  const review = a({ class: "button", href: href("review", { name }) }, "Review pairs");
  const start = div({ "data-content": true, tabindex: -1 }, content);
  return page(pageHeader(name, size, review), links, start);
}

/** An import's own job makes a new catalogue, so one may be `missing` while that runs. */
async function findCatalogue(name) {
  try {
    return await get(path`catalogs/${name}`);
  } catch (error) {
    if (error.status !== 404) throw error;
    return { name, products: 0, missing: error.message };
  }
}

function sectionLinks(name) {
  const link = ([section, [title]]) => a({ href: sectionHref(name, section) }, title);
  return nav({ class: "sections", "aria-label": "Sections" }, [...SECTIONS].map(link));
}
