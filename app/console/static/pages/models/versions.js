// A model's versions, and the buttons that switch between them.

import { get, getAll, path, post } from "../../lib/api.js";
import { number, percent, sentence, when } from "../../lib/format.js";
import { actionButton } from "../../parts/forms.js";
import { badge, card, hint, row, table } from "../../parts/layout.js";
import { failure, notice, Region } from "../../parts/states.js";
import { comparisonPanel } from "./comparison.js";
import { ownerOf } from "./owner.js";

export function versionsPanel(name) {
  const [list, comparison, outlet] = [new Region(), new Region(), new Region()];

  function reload() {
    return list.show(async () => {
      const { versions, refusal } = await knownVersions(name);
      comparison.set(card("Old beside new", comparisonPanel(versions)));
      const active = versions.find((each) => each.active);
      const canGoBack = active && (versions.length > 1 || ownerOf(active));
      const below = refusal ? failure(refusal, reload) : canGoBack && rollBack(active.version);
      if (!versions.length) return below || hint("Its first version is stored when training ends.");
      return [versionTable(versions, activateButton), below];
    });
  }

  // Whatever the answer, the list is read again: a request whose reply was lost may have worked.
  async function switchTo(request) {
    const live = await request.finally(reload);
    const model = live.name === name ? "" : ` of ${live.name}`;
    outlet.set(notice("match", `Version ${live.version}${model} now answers.`));
  }

  function activateButton(version) {
    const label = { "aria-label": `Activate version ${version}`, class: "chip" };
    const activate = () => switchTo(post(path`admin/models/${name}/activate`, { version }));
    return actionButton("Activate", outlet, activate, label);
  }

  function rollBack(version) {
    const undo = () => switchTo(post(path`admin/models/${name}/rollback?version=${version}`));
    const button = actionButton("Roll back", outlet, undo);
    return row(button, hint("Returns to the version that was active before this one."));
  }

  reload();
  return { list: card("Versions", list, outlet), comparison, reload };
}

export async function storedVersions(name) {
  return (await knownVersions(name)).versions;
}

/** Newest first. Without the admin token, only the active one can be seen. */
async function knownVersions(name) {
  try {
    return { versions: (await getAll(path`admin/models/${name}/versions`, "versions")).reverse() };
  } catch (refusal) {
    if (refusal.code === "unknown_model") return { versions: [] };
    if (!refusal.needsSecret) throw refusal;
    const { models } = await get("models");
    return { versions: models.filter((model) => model.name === name), refusal };
  }
}

function versionTable(versions, activateButton) {
  const forMatchers = {
    Labels: ({ metrics }) => number(metrics.labels?.total),
    "Held-out F1": ({ metrics }) => percent(metrics.held_out?.f1, 1),
    Threshold: ({ thresholds }) => number(thresholds.match, 2),
  };
  const forOthers = versions[0].words
    ? { Words: ({ words }) => number(words) }
    : { Offers: ({ metrics }) => number(metrics.offers) };
  return table(versions, {
    Version: ({ version }) => version,
    Origin: ({ origin }) => sentence(origin),
    Added: ({ created_at }) => when(created_at),
    ...(versions[0].thresholds ? forMatchers : forOthers),
    Status: ({ version, active }) => (active ? badge("Active", "match") : activateButton(version)),
  });
}
