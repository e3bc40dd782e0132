// From a dropped file to an import job, by way of a preview.

import { formData, path, post } from "../../lib/api.js";
import { html } from "../../lib/dom.js";
import { go } from "../../lib/route.js";
import { actionButton, field, textBox } from "../../parts/forms.js";
import { hint, row } from "../../parts/layout.js";
import { Region } from "../../parts/states.js";
import { importOptions } from "./import-options.js";
import { overlapWarning } from "./overlap.js";
import { filePreview } from "./preview.js";

const { bdi, button, div, input, label, span, strong } = html;

const NAME_PATTERN = String.raw`(?=.*[^\s.])[^\/\\]+`;
const SHOP_ADVICE =
  "Give each shop a name of its own, and the same one next time. It goes before each id, so " +
  "that two shops can number their products alike.";

/** With no `catalogue`, it asks for the name of one. */
export function importer(catalogue) {
  const region = new Region();
  const confirm = (file) => step(confirmation(file, catalogue, () => step(dropZone(confirm))));

  function step(view) {
    region.set(view);
    region.querySelector("input").focus();
  }

  region.set(dropZone(confirm));
  return region;
}

function dropZone(take) {
  const chooser = input({
    type: "file",
    class: "unseen",
    onchange: () => takeFirst(chooser.files),
  });
  const takeFirst = (files) => files.length && take(files[0]);
  const events = {
    ondragover: () => zone.classList.add("over"),
    ondragleave: () => zone.classList.remove("over"),
    ondrop: (event) => takeFirst(event.dataTransfer.files),
  };
  const zone = label(
    { class: "drop-zone", ...events },
    chooser,
    strong("Drop a file here, or choose one"),
    span({ class: "muted small" }, "CSV, a spreadsheet, JSON, a shop’s export, or a feed"),
  );
  return zone;
}

function confirmation(file, catalogue, cancel) {
  const name = textBox({
    value: catalogue ?? "products",
    required: true,
    pattern: NAME_PATTERN,
    title: "Any name without a slash",
    maxlength: 100,
  });
  const shop = textBox({ value: file.name.replace(/\..*/, "") });
  const [options, outlet] = [importOptions(), new Region()];
  const destination = () => ({
    catalogue: catalogue ?? name.value.trim(),
    source: shop.value.trim(),
  });
  const overlap = overlapWarning(destination);
  const start = actionButton("Import", outlet, startImport, { class: "primary" });
  const preview = filePreview(file, (answer) => {
    start.disabled = !answer || Boolean(answer.unsettled);
    // A file that names each row's shop keeps those names, unless the visitor has typed one.
    if (answer?.columns.source)
      Object.assign(shop, { defaultValue: "", placeholder: "As in the file" });
    if (!answer) return;
    options.offerPrefix(Boolean(answer.columns.source));
    overlap.check();
  });

  async function startImport() {
    if (!name.reportValidity() || !(await overlap.isMeant())) return;
    const { catalogue: target, source } = destination();
    await post(
      path`catalogs/${target}/import`,
      formData({ ...preview.fields(), ...options.fields(source) }),
    );
    go("catalogues", { name: target, section: "import" });
  }

  return div(
    { class: "stack" },
    strong(bdi(file.name)),
    div(
      { class: "fields wide", oninput: overlap.check },
      !catalogue && field("Catalogue", name),
      field("Shop", shop),
    ),
    hint(SHOP_ADVICE),
    overlap.view,
    preview.view,
    options.view,
    outlet,
    row(start, button({ type: "button", onclick: cancel }, "Cancel")),
  );
}
