// A job's progress as it runs, and the button that cancels it.

import { html } from "../lib/dom.js";
import { number, sentence } from "../lib/format.js";
import { cancelJobs, follow, isUnfinished } from "../lib/jobs.js";
import { actionButton } from "./forms.js";
import { failure, notice, Region } from "./states.js";

const { button, div, progress, span } = html;

const EXPIRED = "This job ended too long ago for its result to be kept.";

/** `onEnd` is given the job however it ends, unless the visitor has left. */
export function jobWatcher(first, signal, { onProgress, onEnd, cancel = () => cancelJobs([first]) }) {
  const [region, outlet] = [new Region(), new Region()];
  const [bar, status] = [progress({ "aria-label": "Progress" }), span({ role: "status" })];
  const cancelButton = actionButton("Cancel", outlet, cancel);

  async function watch() {
    region.set(div({ class: "job" }, status, bar, cancelButton), outlet);
    for await (const job of follow(first, signal)) {
      showProgress(job, status, bar);
      if (isUnfinished(job)) onProgress?.(job);
      else onEnd(job);
    }
  }

  const explain = (error) => (error.code === "unknown_job" ? expired() : failure(error, start));
  const start = () => watch().catch((error) => region.set(explain(error)));
  queueMicrotask(start); // The caller places the region first.
  return region;
}

/** Shows the job in `region` until it ends. If the visitor leaves first, it never resolves. */
export function watched(job, region, signal) {
  return new Promise((onEnd) => region.set(jobWatcher(job, signal, { onEnd })));
}

function expired() {
  const reload = button({ type: "button", onclick: () => location.reload() }, "Reload");
  return notice("review", EXPIRED, reload);
}

function showProgress(job, status, bar) {
  const { stage = "starting", done, total } = job.progress;
  const count = done ? `: ${number(done)}${total ? ` of ${number(total)}` : ""}` : "…";
  const text = job.state === "queued" ? "Waiting for a worker…" : sentence(stage) + count;
  if (status.textContent !== text) status.textContent = text;
  if (total) bar.value = done / total;
  else bar.removeAttribute("value");
}
