// Finding and following the work that runs in the background.

import { get, path, post } from "./api.js";

const POLL_MS = 400;
const OUTAGE_POLLS = 15;

export function isUnfinished(job) {
  return job.state === "queued" || job.state === "running";
}

export async function latestJob(filters) {
  const { jobs } = await get("jobs", { ...filters, limit: 1 });
  return jobs[0];
}

/** Oldest first, which is the order in which the jobs of one subject run. */
export async function unfinishedJobs(filters) {
  const { jobs } = await get("jobs", filters);
  return jobs.filter(isUnfinished).reverse();
}

/** Cancels the last first, as it would start once those before it were gone. */
export async function cancelJobs(jobs) {
  for (const { id } of jobs.toReversed()) {
    await post(path`jobs/${id}/cancel`, undefined, { repeatable: true }).catch((error) => {
      if (error.code !== "job_finished") throw error; // Whoever follows it shows how it ended.
    });
  }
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
