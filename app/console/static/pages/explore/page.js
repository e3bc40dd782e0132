// Any model's words, and a form for whatever else it can do.

import { get } from "../../lib/api.js";
import { go } from "../../lib/route.js";
import { dropdown, field } from "../../parts/forms.js";
import { card, page, pageHeader } from "../../parts/layout.js";
import { empty, loaded, Region } from "../../parts/states.js";
import { formsFor } from "./forms.js";
import { wordsPanel } from "./words.js";

export function explorePage(query) {
  const chooser = new Region();
  const content = loaded(async () => {
    const { models } = await get("models");
    if (!models.length) return card(null, empty("No model is active", "Train or import one."));
    const model =
      models.find(({ name }) => name === (query.get("name") ?? "skipgram")) ?? models[0];
    const onchange = (event) => go("explore", { name: event.target.value });
    chooser.set(
      field(
        "Model",
        dropdown(
          models.map(({ name }) => name),
          model.name,
          { onchange },
        ),
      ),
    );
    return page(wordsPanel(model), formsFor(model));
  });
  return page(
    pageHeader("Explore", "See what each model has learnt about words.", chooser),
    content,
  );
}
