// The question that comes before anything is deleted or undone.

import { html } from "../lib/dom.js";
import { row } from "./layout.js";

const { button, dialog, form, h2 } = html;

/**
 * Resolves to whether the visitor agreed. The keyboard starts on the first field of `content`, which
 * must then be valid, or else on Cancel. Leaving the page is a no.
 */
export function confirmed(question, content, action) {
  const cancel = button({ type: "button", onclick: () => view.close() }, "Cancel");
  const view = dialog(
    { "aria-label": question },
    form(
      { method: "dialog", class: "stack" },
      h2(question),
      content,
      row(button({ class: "danger", value: "yes" }, action), cancel),
    ),
  );
  (view.querySelector("input") ?? cancel).autofocus = true;
  const open = new AbortController();
  addEventListener("hashchange", () => view.close(), { signal: open.signal });
  document.body.append(view);
  view.showModal();
  return new Promise((resolve) => {
    view.onclose = () => {
      open.abort();
      view.remove();
      resolve(view.returnValue === "yes");
    };
  });
}
