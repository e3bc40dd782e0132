// A catalogue's running or latest import, and the place to drop the next file.

import { isUnfinished, latestJob } from "../../lib/jobs.js";
import { jobWatcher } from "../../parts/job.js";
import { card, page } from "../../parts/layout.js";
import { empty, loaded, Region } from "../../parts/states.js";
import { importSummary } from "./import-summary.js";
import { importer } from "./importer.js";

export async function importSection({ catalogue, signal, recount }) {
  const { name } = catalogue;
  const region = new Region();

  function outcome(job, { missing }) {
    return page(
      job && loaded(() => importSummary(job, name, signal, recount)),
      card("Import a file", missing && empty("No products yet", missing), importer(name)),
    );
  }

  const onEnd = (job) => region.show(async () => outcome(job, await recount()));
  const job = await latestJob({ kind: "import", subject: `catalog:${name}` });
  const isRunning = job && isUnfinished(job);
  region.set(
    isRunning ? card("Importing", jobWatcher(job, signal, { onEnd })) : outcome(job, catalogue),
  );
  return region;
}
