// Starting a training job.

import { get, getAll, post } from "../../lib/api.js";
import { html } from "../../lib/dom.js";
import { go } from "../../lib/route.js";
import { actionButton, dropdown, field } from "../../parts/forms.js";
import { hint } from "../../parts/layout.js";
import { Region } from "../../parts/states.js";

const LEARN_FROM_NAMES = ["autoencoder", "bengio", "cw", "ngram", "rnn", "skipgram"];

/** `choices` gives the order's other fields. */
export function retrainButton(name, outlet, choices = () => ({})) {
  async function retrain() {
    const { models } = await get("models");
    const kind = models.find((model) => model.name === name)?.kind ?? name;
    await post("admin/training-jobs", { kind, name, ...choices() });
    go("models", { name });
  }
  return actionButton("Retrain", outlet, retrain, { class: "primary" });
}

/** The button, with what this kind of model learns from. */
export async function retrainForm({ name, kind, thresholds }) {
  const outlet = new Region();
  const line = (...controls) => [html.div({ class: "row choice" }, controls), outlet];
  if (!LEARN_FROM_NAMES.includes(kind)) {
    const data = thresholds ? "your labels, and any datasets" : "datasets";
    return line(retrainButton(name, outlet), hint(`It learns from ${data} uploaded to the API.`));
  }
  const catalogues = await getAll("catalogs", "catalogs");
  const texts = catalogues.map(({ name }) => [name, `The names in ${name}`]);
  const menu = dropdown([["", "Uploaded datasets"], ...texts], "");
  const retrain = retrainButton(name, outlet, () => ({ catalog: menu.value || undefined }));
  return line(field("Learn from", menu), retrain);
}
