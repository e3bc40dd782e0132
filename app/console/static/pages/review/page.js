// Labelling a catalogue's doubtful pairs under one's name, and retraining on the labels.

import { download, get } from "../../lib/api.js";
import { html } from "../../lib/dom.js";
import { number } from "../../lib/format.js";
import {
  forgetReviewerName,
  lastReviewerName,
  reviewerName,
  setReviewerName,
} from "../../lib/reviewer.js";
import { go, href } from "../../lib/route.js";
import { catalogueChoosingPage } from "../../parts/choosing-page.js";
import { actionButton, field, inlineForm, textBox } from "../../parts/forms.js";
import { card, figures, hint, page, row } from "../../parts/layout.js";
import { Region } from "../../parts/states.js";
import { catalogueRetrainButton } from "../models/retrain.js";
import { desk } from "./desk.js";
import { pastLabels } from "./labels.js";
import { Session } from "./session.js";

const { a, bdi, button, div, nav } = html;

const ADVICE =
  "Answers apply to searches and held offers at once, and to other items when you next find " +
  "duplicates. Retraining makes a model for this catalogue alone. It goes live if it tests " +
  "better, and otherwise says how many more labels that takes.";
const WHY_A_NAME =
  "Your answers are recorded under it, and colleagues who review meanwhile get other pairs.";

export function reviewPage(query, signal) {
  return catalogueChoosingPage({
    title: "Review",
    purpose: "Offers that wait for a decision, and then the pairs that teach Samesku the most.",
    async render({ name }) {
      const [me, isPast] = [reviewerName(), query.get("view") === "labels"];
      const reload = () => go("review", { ...Object.fromEntries(query), name });
      if (!me) return nameForm(reload);
      const content = isPast ? pastLabels(name, me, query) : await queue(name, me, signal);
      return page(
        div({ class: "review-bar" }, views(name, isPast), signature(me, reload)),
        content,
      );
    },
  });
}

function nameForm(onGiven) {
  const box = textBox({
    required: true,
    maxlength: 100,
    pattern: ".*\\S.*",
    value: lastReviewerName(),
  });
  function submit() {
    setReviewerName(box.value);
    onGiven();
  }
  const form = inlineForm(submit, field("Your name", box), button({ class: "primary" }, "Start"));
  return card("Who is reviewing?", form, hint(WHY_A_NAME));
}

function views(name, isPast) {
  const link = (text, view, isCurrent) =>
    a({ href: href("review", { name, view }), "aria-current": isCurrent && "page" }, text);
  const links = [link("Queue", undefined, !isPast), link("Past labels", "labels", isPast)];
  const back = a({ href: href("catalogues", { name }) }, "Products");
  return nav({ class: "sections", "aria-label": "Views" }, links, back);
}

function signature(me, onForgotten) {
  function onclick() {
    forgetReviewerName();
    onForgotten();
  }
  return hint(
    "Reviewing as ",
    bdi(me),
    " ",
    button({ type: "button", class: "link", onclick }, "Change"),
  );
}

async function queue(catalogue, me, signal) {
  const [session, tally] = [new Session(catalogue, me), new Region()];
  await session.refill();
  const labels = card("The team’s labels", tally, hint(ADVICE), labelActions(session));
  return desk(session, labels, () => tally.show(() => labelCounts(catalogue)), signal);
}

async function labelCounts(name) {
  const { same, different, disputed } = await get("feedback/counts", { catalog: name });
  const link = a(
    { href: href("review", { name, view: "labels", show: "disputed" }) },
    number(disputed),
  );
  const counts = { Same: number(same), Different: number(different) };
  return figures({ ...counts, ...(disputed && { Disagreements: link }) });
}

function labelActions({ catalogue, model }) {
  const outlet = new Region();
  const save = () => download("feedback/export", `${catalogue}-labels.csv`, { catalog: catalogue });
  const retrain = catalogueRetrainButton(catalogue, model, outlet);
  return [row(retrain, actionButton("Download labels", outlet, save)), outlet];
}
