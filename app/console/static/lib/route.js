// Addresses are `#/page?query`, so that any view can be bookmarked and the server needs no routes.

export function currentRoute() {
  const [page, ...query] = location.hash.slice("#/".length).split("?");
  return { page, query: new URLSearchParams(query.join("?")) };
}

/** A missing value is left out. */
export function href(page, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value !== null && value !== undefined);
  return `#/${page}?${new URLSearchParams(given)}`;
}

/** The address of one of a catalogue's sections, such as "prices". */
export function sectionHref(name, section, query = {}) {
  return href("catalogues", { name, section, ...query });
}

/** Going to the page that is already open shows it afresh. */
export function go(page, query) {
  if (location.hash === href(page, query)) dispatchEvent(new Event("hashchange"));
  else location.hash = href(page, query);
}

/** Records what is on view, without showing the page again or adding to the history. */
export function remember(page, query) {
  history.replaceState(null, "", href(page, query));
}

/** What the visitor last had open, for a page whose address names nothing. */
export const recent = { catalogue: undefined };
