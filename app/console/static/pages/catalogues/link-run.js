// One linked file: its progress, then its report, its download and its doubtful rows.

import { download, get, path } from "../../lib/api.js";
import { html } from "../../lib/dom.js";
import { counted, number, percent, when } from "../../lib/format.js";
import { isUnfinished } from "../../lib/jobs.js";
import { sectionHref } from "../../lib/route.js";
import { downloadButtons } from "../../parts/download.js";
import { actionButton } from "../../parts/forms.js";
import { jobWatcher } from "../../parts/job.js";
import { card, figures, hint, page, row, table } from "../../parts/layout.js";
import { empty, loaded, notice, Region } from "../../parts/states.js";
import { verdictBadge } from "../../parts/verdict.js";
import { doubtfulRows } from "./link-rows.js";
import { rowReport, withRemedy } from "./preview.js";

const { a, bdi, details, div, p, summary } = html;

const EXPIRED = "The rows that you settled are remembered, so link the file again.";

export async function linkRun(catalogue, id, signal) {
  const back = a({ class: "button", href: sectionHref(catalogue, "link") }, "Link another file");
  const region = new Region();

  async function ended(job) {
    if (job.result) return result(catalogue, job, back);
    const cause = job.error ? withRemedy(job.error.detail) : "It was cancelled.";
    return notice(job.error ? "no_match" : "review", `The file was not linked. ${cause}`, back);
  }

  try {
    const job = await get(path`jobs/${id}`);
    if (!isUnfinished(job)) return await ended(job);
    const onEnd = (last) => region.show(() => ended(last));
    region.set(card("Linking", jobWatcher(job, signal, { onEnd })));
    return region;
  } catch (error) {
    if (error.status !== 404) throw error;
    return card(null, empty("This result is no longer kept", EXPIRED, back));
  }
}

async function result(catalogue, { id, result, finished_at: time }, back) {
  const address = path`catalogs/${catalogue}/links/${id}`;
  const [run, report] = await Promise.all([get(address), get(path`jobs/${id}/report`)]);
  const [counts, stem] = [new Region(), `${run.file.replace(/\.[^.]*$/, "")}-linked`];
  const recount = () => counts.show(async () => tally(await get(address)));
  const left = `Left out, and so not in the download: ${counted(result.skipped, "row")}.`;
  counts.set(tally(run));
  return page(
    card(
      "Result",
      div({ class: "heading" }, p(bdi(run.file), `, linked on ${when(time)}`), back),
      counts,
      hint(trust(report)),
      report.warnings.map((text) => notice("review", text)),
      result.skipped > 0 && notice("review", `${left} Correct the file and link it again.`),
      rowReport(result),
      downloadButtons(path`jobs/${id}/result`, stem),
      moreOfReport(id, stem, report),
    ),
    result.review > 0 &&
      card(
        "Doubtful rows",
        loaded(() => doubtfulRows(address, recount)),
      ),
  );
}

function tally({ offers, match, review, no_match: unmatched }) {
  return figures({
    Rows: number(offers),
    Matched: number(match),
    "To settle": number(review),
    "No match": number(unmatched),
  });
}

function trust({ policy, estimated_precision: estimate, barcodes }) {
  const measured = barcodes?.precision;
  return [
    `The run aimed for ${share(policy.precision)} of its matches to be right. `,
    estimate !== null && `By its own scores, about ${share(estimate)} are. `,
    measured &&
      `Tried with the barcodes hidden, it got ${number(measured.right)} of ` +
        `${number(measured.of)} right.`,
  ];
}

/** Rounded down, so that a doubt is not shown as a certainty. */
function share(value) {
  return percent(Math.floor(value * 1000 + 1e-6) / 1000, 1).replace(".0", "");
}

function moreOfReport(id, stem, { closest_calls: calls }) {
  const outlet = new Region();
  const save = () => download(path`jobs/${id}/report.html`, `${stem}-report.html`);
  const cells = {
    "Closest call": ({ name }) => bdi(name),
    Product: ({ match_name: name }) => bdi(name),
    Verdict: verdictBadge,
  };
  return details(
    summary("More of the report"),
    div(
      { class: "stack" },
      row(actionButton("Download the full report", outlet, save)),
      outlet,
      calls.length > 0 && table(calls, cells),
    ),
  );
}
