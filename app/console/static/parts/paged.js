// A list that the API gives a page at a time.

import { get } from "../lib/api.js";
import { html } from "../lib/dom.js";
import { actionButton } from "./forms.js";
import { row } from "./layout.js";
import { Region } from "./states.js";

const PAGE_SIZE = 12;

/** Each `item` is added to the element `list`, so those already shown stay as they are. */
export async function paged(address, key, { query, list, item, ifNone }) {
  const outlet = new Region();
  const more = row(actionButton("Show more", outlet, addPage));
  let cursor = null;

  async function addPage() {
    const page = await get(address, { ...query, limit: PAGE_SIZE, cursor });
    for (const each of page[key]) list.append(item(each, list.childElementCount));
    cursor = page.next;
    more.hidden = !cursor;
  }

  await addPage();
  return list.hasChildNodes() ? html.div({ class: "stack" }, list, outlet, more) : ifNone;
}
