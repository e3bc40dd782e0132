// Any model's words, and a form for whatever else it can do.

import { get } from "../../lib/api.js";
import { modelChoosingPage } from "../../parts/choosing-page.js";
import { page } from "../../parts/layout.js";
import { formsFor } from "./forms.js";
import { wordsPanel } from "./words.js";

export function explorePage() {
  return modelChoosingPage({
    title: "Explore",
    purpose: "See what each model has learnt about words.",
    usual: "products",
    list: async () => (await get("models")).models.filter((model) => model.words),
    render: (model) => page(wordsPanel(model), formsFor(model)),
  });
}
