// A list that the API gives a page at a time.

import { get } from "../lib/api.js";
import { html } from "../lib/dom.js";
import { actionButton } from "./forms.js";
import { row } from "./layout.js";
import { Region } from "./states.js";

const PAGE_SIZE = 12;

/** `render` is given all the items so far, each time that more arrive. */
export async function paged(address, key, query, render) {
  const [items, list, outlet] = [[], new Region(), new Region()];
  const more = row(actionButton("Show more", outlet, addPage));
  let cursor = null;

  async function addPage() {
    const page = await get(address, { ...query, limit: PAGE_SIZE, cursor });
    items.push(...page[key]);
    list.set(render(items));
    cursor = page.next;
    more.hidden = !cursor;
  }

  await addPage();
  return html.div({ class: "stack" }, list, outlet, more);
}
