// Starting a training job.

import { get, getAll, path, startJob } from "../../lib/api.js";
import { html } from "../../lib/dom.js";
import { go } from "../../lib/route.js";
import { actionButton, dropdown, field } from "../../parts/forms.js";
import { hint } from "../../parts/layout.js";
import { Region } from "../../parts/states.js";
import { ownerOf } from "./owner.js";

const LEARN_FROM_NAMES = ["autoencoder", "bengio", "cw", "ngram", "rnn", "skipgram"];

/**
 * `order` gives the job's fields. The service names a catalogue's first model of its own. If the
 * model is in training already, from this tab or another, that job is shown and no second queued.
 */
function retrainButton(outlet, order) {
  async function retrain() {
    const fields = { ...(await order()), if_idle: true };
    const { subject } = await startJob("admin/training-jobs", fields).catch(runningJob);
    go("models", { name: subject.replace(/^model:/, "") });
  }
  return actionButton("Retrain", outlet, retrain, { class: "primary" });
}

function runningJob(error) {
  if (error.code !== "already_training") throw error;
  return get(path`jobs/${error.message.match(/^Job (\w+)/)[1]}`);
}

/** A catalogue's labels train its own model, and never the `inUse` one if others share that. */
export function catalogueRetrainButton(catalog, inUse, outlet) {
  return retrainButton(outlet, async () => {
    const { models } = await get("models");
    const model = models.find(({ name }) => name === inUse);
    const name = model && ownerOf(model) === catalog ? inUse : undefined;
    return { kind: model?.kind ?? "equivalence", name, catalog };
  });
}

/** The button, with what this kind of model learns from. */
export async function retrainForm(model) {
  const { name, kind } = model;
  const outlet = new Region();
  const line = (...controls) => [html.div({ class: "row choice" }, controls), outlet];
  if (!LEARN_FROM_NAMES.includes(kind)) {
    const retrain = retrainButton(outlet, () => ({ kind, name, catalog: ownerOf(model) }));
    return line(retrain, hint(learnsFrom(model)));
  }
  const catalogues = await getAll("catalogs", "catalogs");
  const texts = catalogues.map(({ name }) => [name, `The names in ${name}`]);
  const menu = dropdown([["", "Uploaded datasets"], ...texts], "");
  const retrain = retrainButton(outlet, () => ({ kind, name, catalog: menu.value || undefined }));
  return line(field("Learn from", menu), retrain);
}

function learnsFrom(model) {
  const owner = ownerOf(model);
  if (owner) return `It learns from the labels of ${owner}, general labels and uploaded datasets.`;
  if (!model.thresholds) return "It learns from datasets uploaded to the API.";
  return (
    "It learns from general labels and uploaded datasets. To learn from a catalogue’s labels, " +
    "retrain from Review."
  );
}
