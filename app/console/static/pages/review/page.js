// Labelling a catalogue's most instructive pairs, and retraining on the labels.

import { download, getAll } from "../../lib/api.js";
import { html } from "../../lib/dom.js";
import { number } from "../../lib/format.js";
import { go, href } from "../../lib/route.js";
import { actionButton, dropdown, field } from "../../parts/forms.js";
import { card, figures, hint, page, pageHeader, row } from "../../parts/layout.js";
import { empty, loaded, Region } from "../../parts/states.js";
import { retrainButton } from "../models/training.js";
import { desk } from "./desk.js";
import { Session } from "./session.js";

export function reviewPage(query, signal) {
  const chooser = new Region();
  const content = loaded(async () => {
    const names = (await getAll("catalogs", "catalogs")).map(({ name }) => name);
    if (!names.length) return card(null, noCatalogue());
    const name = query.get("name") ?? names[0];
    const onchange = (event) => go("review", { name: event.target.value });
    chooser.set(field("Catalogue", dropdown(names, name, { onchange })));
    return review(await Session.open(name), signal);
  });
  return page(
    pageHeader("Review", "These are the pairs whose answers teach Samesku the most.", chooser),
    content,
  );
}

function noCatalogue() {
  const link = html.a({ class: "button primary", href: href("catalogues") }, "Import a file");
  return empty("Nothing to review yet", "Pairs are drawn from a catalogue.", link);
}

function review(session, signal) {
  const [tally, outlet] = [new Region(), new Region()];
  const count = () =>
    tally.set(
      figures({ Same: number(session.count(true)), Different: number(session.count(false)) }),
    );
  const saveLabels = () =>
    download("feedback/export", `${session.catalogue}-labels.csv`, { catalog: session.catalogue });
  const labels = card(
    "Your labels",
    tally,
    hint(
      "Each holds at once in this catalogue. With about ten of each, a retrained model can be tested, and it goes live if it is better.",
    ),
    row(retrainButton(session.model, outlet), actionButton("Download labels", outlet, saveLabels)),
    outlet,
  );
  return desk(session, labels, count, signal);
}
