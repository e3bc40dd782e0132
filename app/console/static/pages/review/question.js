// An offer beside its candidates, with their prices, and with the words that differ marked.

import { html } from "../../lib/dom.js";
import { money, number, percent } from "../../lib/format.js";
import { badge } from "../../parts/layout.js";
import { productLine } from "../../parts/product.js";
import { verdictBadge } from "../../parts/verdict.js";

const { div, h3, li, p, span, strong, ul } = html;

/** `chooser(id, place)` gives the button that picks a rival. The first candidate is at place 1. */
export function questionView(catalogue, question, chooser) {
  const { left, right, names, held, rivals } = question;
  const rival = (each, n) =>
    li(
      marked(each.right, each.names.right, catalogue),
      price(each.right, left),
      verdictBadge(each),
      chooser(each.right.id, n + 2),
    );
  const offerTitle = ["Offer ", held && badge("Held for review", "review")];
  return [
    div(
      { class: "pair" },
      div(h3(offerTitle), marked(left, names.left), price(left)),
      div(h3("Candidate"), marked(right, names.right, catalogue), price(right, left)),
    ),
    rivals.length > 0 &&
      div({ class: "rivals" }, h3("Or is it one of these?"), ul(rivals.map(rival))),
  ];
}

/** The price has a place of its own, so it is left out of the facts. */
function marked(product, pieces, catalogue) {
  return productLine(product, { catalogue, pieces, omit: money(product) ? ["Price"] : [] });
}

function price(product, offer) {
  const amount = money(product);
  return p({ class: "price" }, amount && [strong(amount), " ", span(priceGap(product, offer))]);
}

/** Prices in two currencies are not compared. */
function priceGap({ price, currency }, offer) {
  if (!offer?.price || !price || currency !== offer.currency) return "";
  const ratio = price / offer.price;
  if (ratio >= 2) return `${number(ratio, 1)} times the offer’s price`;
  if (ratio <= 0.5) return `the offer costs ${number(1 / ratio, 1)} times as much`;
  const gap = Math.abs(ratio - 1);
  return gap < 0.005 ? "as the offer" : `${percent(gap)} ${ratio > 1 ? "dearer" : "cheaper"}`;
}
