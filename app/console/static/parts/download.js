// The buttons that save a table for a spreadsheet.

import { download } from "../lib/api.js";
import { html } from "../lib/dom.js";
import { actionButton } from "./forms.js";
import { row } from "./layout.js";
import { Region } from "./states.js";

const FORMATS = [
  { text: "Download Excel", format: "xlsx", suffix: "xlsx" },
  { text: "Download CSV", format: "excel_csv", suffix: "csv" },
];

/** The route at `address` takes `format`. `query` gives its other parameters at each click. */
export function downloadButtons(address, fileStem, query = () => ({})) {
  const outlet = new Region();
  const button = ({ text, format, suffix }) =>
    actionButton(text, outlet, () =>
      download(address, `${fileStem}.${suffix}`, { ...query(), format }),
    );
  return html.div({ class: "stack" }, row(FORMATS.map(button)), outlet);
}
