// A catalogue's products: all of them, or those likeliest to be the one that is sought.

import { path, post } from "../../lib/api.js";
import { html } from "../../lib/dom.js";
import { inlineForm, textBox } from "../../parts/forms.js";
import { card } from "../../parts/layout.js";
import { paged } from "../../parts/paged.js";
import { productLine } from "../../parts/product.js";
import { empty, notice, Region } from "../../parts/states.js";
import { conflictList, verdictBadge } from "../../parts/verdict.js";

const { button, div, li, ul } = html;

const FINDINGS = {
  match: "The catalogue has this product: it is the first below.",
  review: "The catalogue may have this product. Check the first few.",
  no_match: "This looks like a new product. These are the nearest.",
};

export function productsSection({ catalogue: { name: catalogue } }) {
  const region = new Region();
  const box = textBox({
    type: "search",
    placeholder: "Search by product name",
    "aria-label": "Product name",
    oninput: () => box.value || find(),
  });

  function find() {
    const name = box.value.trim();
    region.show(() => (name ? search(catalogue, name) : browse(catalogue)));
  }

  find();
  return card("Products", inlineForm(find, box, button("Search")), region);
}

function browse(catalogue) {
  return paged(path`catalogs/${catalogue}/products`, "products", {
    list: ul({ class: "list" }),
    item: (product) => li(productLine(product)),
    ifNone: empty("No products yet", "Import a file to add some."),
  });
}

async function search(catalogue, product) {
  const { results, decision } = await post(path`catalogs/${catalogue}/search`, { product });
  if (!results.length) return empty("Nothing like it", "No product shares a word with that name.");
  const item = (hit) => li(div(productLine(hit), conflictList(hit.conflicts)), verdictBadge(hit));
  const tone = decision === "no_match" ? "" : decision;
  return [notice(tone, FINDINGS[decision]), ul({ class: "list" }, results.map(item))];
}
