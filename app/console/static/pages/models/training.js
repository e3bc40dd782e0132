// Starting a training job, and its loss curve as it runs.

import { get, post } from "../../lib/api.js";
import { number, when } from "../../lib/format.js";
import { isUnfinished, latestJob } from "../../lib/jobs.js";
import { go } from "../../lib/route.js";
import { actionButton } from "../../parts/forms.js";
import { jobWatcher } from "../../parts/job.js";
import { hint, row } from "../../parts/layout.js";
import { lineChart, roundTicks } from "../../parts/line-chart.js";
import { empty, notice, Region } from "../../parts/states.js";

export function retrainButton(name, outlet) {
  async function retrain() {
    const { models } = await get("models");
    const kind = models.find((model) => model.name === name)?.kind ?? name;
    await post("admin/training-jobs", { kind, name });
    go("models", { name });
  }
  return actionButton("Retrain", outlet, retrain, { class: "primary" });
}

/** `onTrained` is called when a job that was running has ended. */
export function trainingPanel(name, signal, onTrained) {
  const region = new Region();

  function onEnd(job) {
    region.set(finished(name, job));
    onTrained();
  }

  region.show(async () => {
    const job = await latestJob({ kind: "training", subject: `model:${name}` });
    if (!job || !isUnfinished(job)) return finished(name, job);
    const chart = new Region();
    const onProgress = ({ progress }) => chart.set(lossChart(progress.epochs, progress.total));
    return [jobWatcher(job, signal, { onProgress, onEnd }), chart];
  });
  return region;
}

function finished(name, job) {
  const outlet = new Region();
  const retrain = retrainButton(name, outlet);
  if (!job)
    return [
      empty(
        "Not trained lately",
        "Retraining learns from your labels and uploaded datasets.",
        retrain,
      ),
      outlet,
    ];
  return [
    outcome(job),
    lossChart(job.progress.epochs),
    row(retrain, hint(`Last run ${when(job.finished_at)}`)),
    outlet,
  ];
}

function outcome({ result, error }) {
  if (error) return notice("no_match", error.detail);
  if (!result) return notice("review", "The training was cancelled, and nothing has changed.");
  const fate = result.activated ? "went live" : "was stored, but did not go live";
  return notice(
    result.activated ? "match" : "review",
    `Version ${result.model.version} ${fate}. ${result.gate.reason.replaceAll("_", " ")}`,
  );
}

function lossChart(epochs, planned = 0) {
  if (!epochs?.length) return null;
  const points = epochs.map(({ epoch, loss }) => [epoch, loss]);
  const losses = epochs.map(({ loss }) => loss);
  const ticks = roundTicks(Math.min(...losses), Math.max(...losses));
  const axes = {
    x: {
      name: "Epoch",
      ticks: roundTicks(1, Math.max(planned, epochs.at(-1).epoch), 1),
      format: number,
    },
    y: { ticks, format: (loss) => String(Number(loss.toPrecision(4))) },
  };
  return lineChart("Loss", [{ name: "Loss", points, style: "new" }], axes);
}
