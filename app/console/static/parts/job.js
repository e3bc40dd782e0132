// A job's progress as it runs, and the button that cancels it.

import { path, post } from "../lib/api.js";
import { html } from "../lib/dom.js";
import { number, sentence } from "../lib/format.js";
import { follow, isUnfinished } from "../lib/jobs.js";
import { actionButton } from "./forms.js";
import { failure, Region } from "./states.js";

const { div, progress, span } = html;

/** `onEnd` is given the job however it ends, unless the visitor has left. */
export function jobWatcher(first, signal, { onProgress, onEnd }) {
  const [region, outlet] = [new Region(), new Region()];
  const [bar, status] = [progress({ "aria-label": "Progress" }), span({ role: "status" })];
  const cancel = actionButton("Cancel", outlet, () => post(path`jobs/${first.id}/cancel`));

  async function watch() {
    region.set(div({ class: "job" }, status, bar, cancel), outlet);
    for await (const job of follow(first, signal)) {
      showProgress(job, status, bar);
      if (isUnfinished(job)) onProgress?.(job);
      else onEnd(job);
    }
  }

  const start = () => watch().catch((error) => region.set(failure(error, start)));
  queueMicrotask(start); // The caller places the region first.
  return region;
}

function showProgress(job, status, bar) {
  const { stage = "starting", done, total } = job.progress;
  const count = done ? `: ${number(done)}${total ? ` of ${number(total)}` : ""}` : "…";
  const text = job.state === "queued" ? "Waiting for a worker…" : sentence(stage) + count;
  if (status.textContent !== text) status.textContent = text;
  if (total) bar.value = done / total;
  else bar.removeAttribute("value");
}
