// A page about one catalogue or one model, with a menu of the others.

import { getAll } from "../lib/api.js";
import { html } from "../lib/dom.js";
import { currentRoute, go, href, recent, remember } from "../lib/route.js";
import { dropdown, field } from "./forms.js";
import { card, page, pageHeader } from "./layout.js";
import { empty, loaded, notice, Region } from "./states.js";

/**
 * `list` gives the things to choose from, and `render` is given the one that the address names.
 * An address that names none is given the `usual` one's name, so that a reload shows the same.
 */
export function choosingPage({ title, purpose, noun, list, usual, ifNone, render }) {
  const [menu, route] = [new Region(), currentRoute()];
  const content = loaded(async () => {
    const items = await list();
    if (!items.length) return card(null, ifNone);
    const names = items.map(({ name }) => name);
    const name = route.query.get("name") ?? (names.includes(usual) ? usual : names[0]);
    const item = items[names.indexOf(name)];
    if (menu.isConnected) remember(route.page, { name, ...Object.fromEntries(route.query) });
    const onchange = (event) => go(route.page, { name: event.target.value });
    menu.set(field(noun, dropdown(item ? names : [name, ...names], name, { onchange })));
    return item ? render(item) : notice("no_match", `There is no “${name}”. Choose another.`);
  });
  return page(pageHeader(title, purpose, menu), content);
}

export function modelChoosingPage(options) {
  const ifNone = empty("No model is active", "Train or import one.");
  return choosingPage({ noun: "Model", ifNone, ...options });
}

/** It opens on the catalogue that the visitor last saw, on whatever page. */
export function catalogueChoosingPage({ render, ...options }) {
  const link = html.a({ class: "button primary", href: href("catalogues") }, "Import a file");
  return choosingPage({
    noun: "Catalogue",
    list: () => getAll("catalogs", "catalogs"),
    usual: recent.catalogue,
    ifNone: empty("No catalogues yet", "This page works on a catalogue’s products.", link),
    render(catalogue) {
      recent.catalogue = catalogue.name;
      return render(catalogue);
    },
    ...options,
  });
}
