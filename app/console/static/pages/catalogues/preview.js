// Choosing a file, and how it would be read, with the means to correct the guess.

import { ApiError, formData, path, post } from "../../lib/api.js";
import { html } from "../../lib/dom.js";
import { counted, money, number, shortened } from "../../lib/format.js";
import { dropdown, field, textBox } from "../../parts/forms.js";
import { grid, hint } from "../../parts/layout.js";
import { notice, Region } from "../../parts/states.js";

const { bdi, button, details, div, h3, input, label, li, span, strong, summary, ul } = html;

const FIELDS = {
  name: "Name",
  id: "Id",
  brand: "Brand",
  mpn: "Part number",
  gtin: "Barcode",
  colour: "Colour",
  size: "Size",
  price: "Price",
  currency: "Currency",
  description: "Description",
  category: "Category",
  source: "Each row’s shop",
};
const SHOWN_DESCRIPTION = 40;
const READING = { sheet: "Sheet", encoding: "Encoding", delimiter: "Delimiter" };
const AS_GUESSED = "\0"; // No heading holds a NUL.
const READING_TITLE = "Sheet, encoding and delimiter";
const CHANGED_FILE = "The file has been changed or moved since you chose it. Choose it again.";

/** The API's remedies name form fields, which the visitor never sees. */
const REMEDIES = [
  [/have ids made with the column option `id=`/g, "set the Id column to “Do not use”"],
  [/ An import keeps shops apart with .*/g, " Or give each shop a file of its own."],
  [/(choose) with the column option `[^`]*`/gi, "$1 one under “Check the columns”"],
  [/give the column option `[^`]*`/g, "choose it under “Check the columns”"],
  [/with the `sheet` option/g, `under “${READING_TITLE}”`],
  [/give its `encoding`/g, `name its encoding under “${READING_TITLE}”`],
  [/ If it is whole, send it again with `allow_shrink`\./, ""],
  [/ (If it is the same shop, give|To keep both, send).*/, " Check the shop’s name."],
];

export function withRemedy(detail) {
  return REMEDIES.reduce((text, [advice, ours]) => text.replace(advice, ours), detail);
}

/** A drop zone, which gives way to what `render` makes of the file. */
export function fileChooser(render) {
  const region = new Region();
  const another = button({ type: "button", onclick: () => step(dropZone(take)) }, "Change file");
  const take = (file) =>
    step(div({ class: "heading" }, strong(bdi(file.name)), another), render(file));

  function step(...content) {
    region.set(content);
    region.querySelector("input, button").focus();
  }

  region.set(dropZone(take));
  return region;
}

function dropZone(take) {
  const takeFirst = (files) => files.length && take(files[0]);
  const chooser = input({ type: "file", class: "unseen" });
  chooser.onchange = () => takeFirst(chooser.files);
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

/** A browser will not send a file that was saved again, and says no more than that it failed. */
export async function uploadForm(file, fields) {
  await file
    .slice(0, 1)
    .arrayBuffer()
    .catch(() => Promise.reject(new ApiError(CHANGED_FILE, 400)));
  return formData({ file, ...fields });
}

/**
 * `destination` gives the `catalogue` and maybe the `source`, whose remembered columns are used.
 * Call `refresh` when it changes. `onPlan` is given each answer, or null if the file is unreadable.
 * `reading()` waits for the latest, and gives the fields that make a job read the file likewise.
 */
export function filePreview(file, destination, onPlan) {
  const [region, chosen, layout] = [new Region(), new Map(), {}];
  let latest;

  async function ask() {
    const { catalogue, source } = destination();
    const column = [...chosen].map((pair) => pair.join("="));
    const form = await uploadForm(file, { ...layout, source, column });
    return post(path`catalogs/${catalogue}/import/preview`, form);
  }

  async function render() {
    const request = (latest = ask());
    try {
      const plan = await request;
      if (request === latest) onPlan(plan);
      const columns = columnChoices(plan, chosen, choose);
      return [h3("Check the columns"), remembered(plan), columns, outcome(plan)];
    } catch (error) {
      if (request === latest) onPlan(null);
      if (error instanceof ApiError) error.message = withRemedy(error.message);
      throw error;
    }
  }

  async function reading() {
    const plan = await latest.catch(() => null);
    if (!plan || plan.unsettled) return null;
    const { column, sheet, encoding, delimiter } = plan.options;
    return { column, sheet, encoding, delimiter };
  }

  function choose(name, heading) {
    chosen.set(name, heading);
    refresh();
  }

  function reread(option, value) {
    layout[option] = value;
    chosen.clear(); // The headings may be others now.
    refresh();
  }

  const refresh = () => region.show(render);
  refresh();
  return { reading, refresh, view: [region, readingOptions(reread)] };
}

/** The rows that a job skipped, and the cells that it left out. It lists only the first of many. */
export function rowReport({ problems = [], skipped, warnings = [], warning_count: warned }) {
  return [
    rowList("Rows that cannot be read", problems, skipped, true),
    rowList("Cells to check", warnings, warned, warnings.length < 4),
  ];
}

function rowList(title, problems, count, open) {
  if (!problems.length) return null;
  const item = ({ row, column, detail }) =>
    li(`Row ${row}${column ? `, ${column}` : ""}: ${withRemedy(detail)}`);
  const rest = count - problems.length;
  return details(
    { open },
    summary(count ? `${title}: ${number(count)}` : title),
    ul(
      { class: "problems", tabindex: 0, "aria-label": title },
      problems.map(item),
      rest > 0 && li(`And ${counted(rest, "more row")}.`),
    ),
  );
}

function remembered({ last_file: last, lacking }) {
  const lost = Object.entries(lacking).map(([name, heading]) => `“${heading}” (${title(name)})`);
  if (!lost.length) return last && hint("As they were for ", bdi(last), ".");
  return notice("review", `This file lacks columns that ${last} had: ${lost.join(", ")}.`);
}

function title(name) {
  return FIELDS[name] ?? name;
}

function columnChoices({ header, columns, options }, chosen, choose) {
  const unused = options.column.filter((each) => /^[^=]*=$/.test(each));
  const headings = [...new Set(header)].filter(Boolean);
  const ambiguous = Object.keys(columns).filter((name) => columns[name].length > 1);
  const names = new Set([...Object.keys(FIELDS), ...ambiguous, ...chosen.keys()]);
  const choice = (name) => {
    const found = columns[name] ?? [];
    const usual = unused.includes(`${name}=`) ? "" : found.length === 1 ? found[0] : AS_GUESSED;
    const current = chosen.get(name) ?? usual;
    const guess = current === AS_GUESSED ? [[AS_GUESSED, found.join(", ") || "Not found"]] : [];
    const choices = [...guess, ...headings, ...(name === "name" ? [] : [["", "Do not use"]])];
    const onchange = (event) => choose(name, event.target.value);
    return field(title(name), dropdown(choices, current, { name, onchange }));
  };
  return div({ class: "fields" }, [...names].map(choice));
}

function outcome(plan) {
  const { header, rows, products, unsettled } = plan;
  if (unsettled) {
    return [notice("review", withRemedy(unsettled)), grid("First rows", header, rows)];
  }
  const cells = products.map((product) => {
    const { id, name, brand, mpn, gtins, attributes, category, description } = product;
    const stated = Object.entries(attributes).map((pair) => pair.join(": "));
    const offer = [money(product), category, shortened(description, SHOWN_DESCRIPTION)];
    return [name, id, brand, mpn, gtins.join(", "), stated.join(", "), ...offer];
  });
  const headings = ["Name", "Id", "Brand", "Part number", "Barcode", "Attributes"];
  headings.push("Price", "Category", "Description");
  const used = (line) => line.filter((_, n) => cells.some((each) => each[n]));
  return [
    h3("The first products"),
    cells.length ? grid("First products", used(headings), cells.map(used)) : hint("None was read."),
    rowReport(plan),
  ];
}

function readingOptions(reread) {
  const box = (option) =>
    textBox({ placeholder: "Automatic", onchange: (event) => reread(option, event.target.value) });
  const boxes = Object.entries(READING).map(([option, text]) => field(text, box(option)));
  return details(summary(READING_TITLE), div({ class: "fields" }, boxes));
}
