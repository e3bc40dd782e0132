// One model at a time: its training, its versions, and which of them answers.

import { modelChoosingPage } from "../../parts/choosing-page.js";
import { card, page } from "../../parts/layout.js";
import { trainingPanel } from "./training.js";
import { versionsPanel } from "./versions.js";

export function modelsPage(query, signal) {
  return modelChoosingPage({
    title: "Models",
    purpose: "See what retraining gained, and choose the version that answers.",
    usual: "equivalence",
    render(model) {
      const { list, comparison, reload } = versionsPanel(model.name);
      return page(list, card("Training", trainingPanel(model, signal, reload)), comparison);
    },
  });
}
