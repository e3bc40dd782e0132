// Two shops' exports often bear one file name, and would then replace each other's products.

import { get, getAll, path } from "../../lib/api.js";
import { notice, Region } from "../../parts/states.js";

const WARNING =
  "The catalogue already has products of this shop, and those with the same id will be " +
  "replaced. If this file is from another shop, give that a name of its own.";

/** `destination` gives the catalogue and the shop. Call `check` when either changes. */
export function overlapWarning(destination) {
  const view = new Region();
  let asked = 0;

  async function check() {
    const request = ++asked;
    const isTaken = await hasProducts(destination()).catch(() => false); // The preview tells why.
    if (request === asked) view.set(isTaken && notice("review", WARNING));
  }

  return { view, check };
}

async function hasProducts({ catalogue, source }) {
  const catalogues = await getAll("catalogs", "catalogs");
  if (!source || !catalogues.some(({ name }) => name === catalogue)) return false;
  const { products } = await get(path`catalogs/${catalogue}/products`, { source, limit: 1 });
  return products.length > 0;
}
