// The blocks that every page is made of.

import { html } from "../lib/dom.js";

const { dd, div, dl, dt, h1, h2, header, p, section, span, tbody, td, th, thead, tr } = html;

export function pageHeader(title, purpose, ...tools) {
  const words = div(h1({ dir: "auto" }, title), p({ class: "muted" }, purpose));
  return header({ class: "heading" }, words, div({ class: "row" }, tools));
}

export function page(...content) {
  return div({ class: "stack loose" }, content);
}

export function card(title, ...content) {
  return section({ class: "card stack", "aria-label": title }, title && h2(title), content);
}

export function columns(...content) {
  return div({ class: "columns" }, content);
}

export function row(...content) {
  return div({ class: "row" }, content);
}

export function hint(...content) {
  return p({ class: "muted small" }, content);
}

export function badge(text, tone = "") {
  return span({ class: `badge ${tone}` }, text);
}

/** A few large figures, each under its name. */
export function figures(values) {
  const items = Object.entries(values).map(([name, value]) => div(dt(name), dd(value)));
  return dl({ class: "figures" }, items);
}

/** `cells` maps each heading to a function of an item. On a phone, each row becomes a block. */
export function table(items, cells) {
  const head = tr(Object.keys(cells).map((name) => th({ scope: "col" }, name)));
  const body = tbody(items.map((item) => tableRow(item, cells)));
  return html.table({ class: "stacking" }, thead(head), body);
}

export function tableRow(item, cells) {
  return tr(Object.entries(cells).map(([name, cell]) => td({ "data-label": name }, cell(item))));
}

/** Rows of cells that keep their columns, and scroll sideways if they must. */
export function grid(name, headings, rows) {
  const head = thead(tr(headings.map((heading) => th({ scope: "col" }, heading))));
  const body = tbody(rows.map((cells) => tr(cells.map((cell) => td({ dir: "auto" }, cell)))));
  return div(
    { class: "scroll", tabindex: 0, role: "group", "aria-label": name },
    html.table(head, body),
  );
}
