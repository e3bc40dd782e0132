// Deleting a product, a shop or the catalogue, each after a question that counts what goes.

import { get, getAll, path, remove, startJob } from "../../lib/api.js";
import { html } from "../../lib/dom.js";
import { counted, number } from "../../lib/format.js";
import { go, recent } from "../../lib/route.js";
import { confirmed } from "../../parts/confirm.js";
import { actionButton, field, textBox } from "../../parts/forms.js";
import { card, hint, page, row, table } from "../../parts/layout.js";
import { productLine } from "../../parts/product.js";
import { empty, notice, Region } from "../../parts/states.js";

const { bdi, li, p, ul } = html;

const FINAL = "This cannot be undone.";
const CONTENTS = {
  products: "Products",
  sources: "Shops",
  clusters: "Items with several listings",
  labels: "Labels",
  decisions: "Merges and splits made by hand",
  glossary_entries: "Glossary entries",
  imports: "Imports in the history",
  links: "Linked files",
  jobs: "Unfinished jobs",
};

export async function manageSection({ catalogue: { name } }) {
  const [shopOutlet, outlet] = [new Region(), new Region()];
  const shops = await allShops(name);
  const deleteButton = (shop) =>
    actionButton("Delete", shopOutlet, () => deleteShop(name, shop.name), {
      "aria-label": `Delete ${shop.name ?? "the products with no shop"}`,
    });
  const cells = {
    Shop: (shop) => bdi(shop.name ?? "No shop"),
    Products: ({ products }) => number(products),
    Delete: deleteButton,
  };
  const deleteAll = () => deleteCatalogue(name);
  return page(
    card("Shops", shopOutlet, shops.length ? table(shops, cells) : empty("No products yet")),
    card(
      "Delete the catalogue",
      hint("Its products go, and all that was learnt and decided about them."),
      outlet,
      row(actionButton("Delete catalogue", outlet, deleteAll, { class: "danger" })),
    ),
  );
}

/** `line` is the element that shows the product, and then that it has gone. */
export function deleteProductButton(catalogue, product, line, onDeleted) {
  const outlet = new Region();
  const base = path`catalogs/${catalogue}`;

  async function deleteProduct() {
    const { cluster } = await get(base + path`/products/${product.id}`);
    const others = cluster && (await get(base + path`/clusters/${cluster}`)).products.length - 1;
    const rest = others ? `Its item keeps ${counted(others, "other listing")}. ` : "";
    const content = [productLine(product), p(rest + FINAL)];
    if (!(await confirmed("Delete 1 product?", content, "Delete"))) return;
    await remove(base + path`/products/${product.id}`);
    line.replaceChildren(notice("", `Deleted “${product.name}”.`));
    Object.assign(line, { tabIndex: -1 }).focus();
    await onDeleted();
  }

  const attributes = { class: "link", "aria-label": `Delete ${product.id}` };
  return [actionButton("Delete", outlet, deleteProduct, attributes), outlet];
}

function allShops(catalogue) {
  return getAll(path`catalogs/${catalogue}/sources`, "sources");
}

/** It counts afresh, as the page may have been open for long. */
async function deleteShop(catalogue, source) {
  const shops = await allShops(catalogue);
  const count = shops.find(({ name }) => name === source)?.products ?? 0;
  const total = shops.reduce((sum, { products }) => sum + products, 0);
  const question = source ? `Delete the shop “${source}”?` : "Delete the products with no shop?";
  const content = [
    p(`This removes ${number(count)} of the catalogue’s ${counted(total, "product")}.`),
    hint("The history of imports can undo it."),
  ];
  if (!(await confirmed(question, content, `Delete ${counted(count, "product")}`))) return;
  await startJob(path`catalogs/${catalogue}/sources/delete`, { source });
  go("catalogues", { name: catalogue, section: "import" });
}

async function deleteCatalogue(name) {
  const contents = await get(path`catalogs/${name}/contents`);
  const losses = Object.entries(CONTENTS)
    .filter(([key]) => contents[key] || key === "products")
    .map(([key, title]) => li(`${title}: ${number(contents[key])}`));
  const box = textBox({ required: true });
  const isName = () => box.value.trim().normalize() === name.trim().normalize();
  box.oninput = () => box.setCustomValidity(isName() ? "" : `Type “${name}”.`);
  const content = [ul(losses), p(FINAL), field("Type the catalogue’s name", box)];
  if (!(await confirmed(`Delete the catalogue “${name}”?`, content, "Delete for good"))) return;
  await remove(path`catalogs/${name}`);
  recent.catalogue = undefined;
  go("catalogues");
}
