// A model's latest training job, and its loss curve as it runs.

import { get } from "../../lib/api.js";
import { counted, number, when } from "../../lib/format.js";
import { cancelJobs, unfinishedJobs } from "../../lib/jobs.js";
import { jobWatcher } from "../../parts/job.js";
import { hint } from "../../parts/layout.js";
import { lineChart, roundTicks } from "../../parts/line-chart.js";
import { notice, Region } from "../../parts/states.js";
import { retrainForm } from "./retrain.js";
import { storedVersions } from "./versions.js";

/** `onTrained` is called when a job that was running has ended. */
export function trainingPanel(model, signal, onTrained) {
  const region = new Region();
  const filters = { kind: "training", subject: `model:${model.name}` };

  // A program may have queued more behind the job on view, and any of them could go live.
  const cancel = async () => cancelJobs(await unfinishedJobs(filters));

  function onEnd() {
    region.show(current);
    onTrained();
  }

  async function current() {
    const [job, ...waiting] = await unfinishedJobs(filters);
    if (!job) return finished(model, await lastToEnd(filters));
    const chart = new Region();
    const onProgress = ({ progress }) => chart.set(lossChart(progress.epochs, progress.total));
    const queued = `Waiting behind this: ${counted(waiting.length, "more job")}. Cancel ends all.`;
    return [
      jobWatcher(job, signal, { onProgress, onEnd, cancel }),
      waiting.length > 0 && hint(queued),
      chart,
    ];
  }

  region.show(current);
  return region;
}

/** Not the newest: that may have been cancelled in the queue, while an older one went live. */
async function lastToEnd(filters) {
  const { jobs } = await get("jobs", filters);
  const ended = jobs.filter((job) => job.finished_at);
  return ended.sort((a, b) => new Date(b.finished_at) - new Date(a.finished_at))[0];
}

async function finished(model, job) {
  const lastRun = job
    ? [hint(`Last run ${when(job.finished_at)}`), outcome(job), lossChart(job.progress.epochs)]
    : hint("Not trained lately.");
  // A model that was never live is known only by its name, until it has a version.
  const known = model.kind ? model : (await storedVersions(model.name))[0];
  return [lastRun, known && (await retrainForm(known))];
}

function outcome({ result, error }) {
  if (error) return notice("no_match", error.detail);
  if (!result) return notice("review", "The training was cancelled, and nothing has changed.");
  const fate = result.activated ? "went live" : "was stored, but did not go live";
  return notice(
    result.activated ? "match" : "review",
    `Version ${result.model.version} ${fate}. ${result.gate.reason}`,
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
