// One model at a time: its training, its versions, and which of them answers.

import { get } from "../../lib/api.js";
import { go } from "../../lib/route.js";
import { dropdown, field } from "../../parts/forms.js";
import { card, page, pageHeader } from "../../parts/layout.js";
import { empty, loaded, Region } from "../../parts/states.js";
import { trainingPanel } from "./training.js";
import { versionsPanel } from "./versions.js";

export function modelsPage(query, signal) {
  const chooser = new Region();
  const content = loaded(async () => {
    const { models } = await get("models");
    if (!models.length) return card(null, empty("No model is active", "Train or import one."));
    const names = models.map(({ name }) => name);
    const name = query.get("name") ?? (names.includes("equivalence") ? "equivalence" : names[0]);
    const onchange = (event) => go("models", { name: event.target.value });
    chooser.set(field("Model", dropdown(names, name, { onchange })));
    const versions = versionsPanel(name);
    return page(
      versions.list,
      card("Training", trainingPanel(name, signal, versions.reload)),
      versions.comparison,
    );
  });
  return page(
    pageHeader(
      "Models",
      "See what retraining gained, and choose the version that answers.",
      chooser,
    ),
    content,
  );
}
