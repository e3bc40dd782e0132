// A list that the API gives a page at a time, and the form that narrows it.

import { get } from "../lib/api.js";
import { html } from "../lib/dom.js";
import { currentRoute, remember } from "../lib/route.js";
import { actionButton, field, inlineForm, textBox } from "./forms.js";
import { row } from "./layout.js";
import { Region } from "./states.js";

const PAGE_SIZE = 12;

/**
 * Each `item` is added to the element `list`, so those already shown stay as they are. `frame`
 * holds the list, as a table holds its body.
 */
export async function paged(address, key, options) {
  const { query, list, item, ifNone, frame = list, limit = PAGE_SIZE } = options;
  const outlet = new Region();
  const more = row(actionButton("Show more", outlet, showMore));
  let cursor = null;

  async function addPage() {
    const page = await get(address, { ...query, limit, cursor });
    const added = page[key].map((each, at) => item(each, list.childElementCount + at));
    list.append(...added);
    cursor = page.next;
    more.hidden = !cursor;
    return added;
  }

  /** The keyboard goes on from the first new item, and not from the button after the last. */
  async function showMore() {
    const [first] = await addPage();
    if (first) Object.assign(first, { tabIndex: -1 }).focus({ preventScroll: true });
  }

  await addPage();
  return list.hasChildNodes() ? html.div({ class: "stack" }, frame, outlet, more) : ifNone;
}

/**
 * A search box `q` and named menus, above what `render` makes of their values. An empty one is
 * left out. The address keeps them, so that Back returns to the same list.
 */
export function filteredList({ label, placeholder, menus }, render) {
  const { page, query } = currentRoute();
  const oninput = () => box.value || refresh();
  const box = textBox({ type: "search", name: "q", value: query.get("q"), placeholder, oninput });
  const fields = Object.entries(menus).map(([text, menu]) => menu && field(text, menu));
  const form = inlineForm(refresh, field(label, box), fields, html.button("Search"));
  const region = new Region();
  const controls = [...form.querySelectorAll("[name]")];
  const values = () =>
    Object.fromEntries(controls.map(({ name, value }) => [name, value.trim() || undefined]));

  function refresh() {
    remember(page, { ...Object.fromEntries(currentRoute().query), ...values() });
    region.show(() => render(values()));
  }

  form.setAttribute("role", "search");
  for (const menu of form.querySelectorAll("select")) menu.addEventListener("change", refresh);
  region.show(() => render(values()));
  return [form, region];
}
