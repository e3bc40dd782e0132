// Finding and following the work that runs in the background.

import { get, path } from "./api.js";

const POLL_MS = 400;
const OUTAGE_POLLS = 50;

export function isUnfinished(job) {
  return job.state === "queued" || job.state === "running";
}

export async function latestJob(filters) {
  const { jobs } = await get("jobs", { ...filters, limit: 1 });
  return jobs[0];
}

/** Yields the job until it ends or `signal` aborts. It outlasts a restart of the service. */
export async function* follow(job, signal) {
  for (let failures = 0; !signal.aborted;) {
    yield job;
    if (!isUnfinished(job)) return;
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    try {
      [job, failures] = [await get(path`jobs/${job.id}`), 0];
    } catch (error) {
      const mayPass = !error.status || error.status >= 500;
      if (!mayPass || ++failures > OUTAGE_POLLS) throw error;
    }
  }
}
