// An offer beside its candidates, with their prices, and with the words that differ marked.

import { html } from "../../lib/dom.js";
import { money, percent } from "../../lib/format.js";
import { badge } from "../../parts/layout.js";
import { productLine } from "../../parts/product.js";
import { verdictBadge } from "../../parts/verdict.js";

const { div, h3, li, mark, p, span, strong, ul } = html;

/** `chooser(id, place)` gives the button that picks a rival. The first candidate is at place 1. */
export function questionView(question, chooser) {
  const { left, right, names, held, rivals } = question;
  const rival = (each, n) =>
    li(
      marked(each.right, each.names.right),
      price(each.right, left),
      verdictBadge(each),
      chooser(each.right.id, n + 2),
    );
  const offerTitle = ["Offer ", held && badge("Held for review", "review")];
  return [
    div(
      { class: "pair" },
      div(h3(offerTitle), marked(left, names.left), price(left)),
      div(h3("Candidate"), marked(right, names.right), price(right, left)),
    ),
    rivals.length > 0 &&
      div({ class: "rivals" }, h3("Or is it one of these?"), ul(rivals.map(rival))),
  ];
}

/** The price has a place of its own, so it is left out of the facts. */
function marked(product, pieces) {
  const line = productLine({ ...product, price: null, ...(money(product) && { metadata: null }) });
  const piece = ({ text, differs }) => (differs ? mark(text) : text);
  line.querySelector(".name").replaceChildren(...pieces.map(piece));
  return line;
}

function price(product, offer) {
  const amount = money(product);
  return p({ class: "price" }, amount && [strong(amount), " ", span(priceGap(product, offer))]);
}

/** Prices in two currencies are not compared. */
function priceGap({ price, currency }, offer) {
  if (!offer?.price || !price || currency !== offer.currency) return "";
  const gap = price / offer.price - 1;
  if (Math.abs(gap) < 0.005) return "as the offer";
  return `${percent(Math.abs(gap))} ${gap > 0 ? "dearer" : "cheaper"}`;
}
