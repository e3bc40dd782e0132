// The question that comes before anything is deleted or undone.

import { html } from "../lib/dom.js";
import { row } from "./layout.js";

const { button, dialog, form, h2 } = html;

/**
 * Resolves to whether the visitor agreed. The keyboard starts on the first field of `content`, which
 * must then be valid, or else on Cancel. Leaving the page is a no.
 */
export function confirmed(question, content, action) {
  return new Promise((resolve) => {
    const open = new AbortController();

    // The `close` event comes a frame late, and a key that is pressed meanwhile would be dropped.
    function answer(yes, event) {
      event.preventDefault();
      open.abort();
      view.close();
      view.remove();
      resolve(yes);
    }

    const [agree, refuse] = [true, false].map((yes) => (event) => answer(yes, event));
    const cancel = button({ type: "button", onclick: refuse }, "Cancel");
    const view = dialog(
      { "aria-label": question, oncancel: refuse, onclose: refuse },
      form(
        { method: "dialog", class: "stack", onsubmit: agree },
        h2(question),
        content,
        row(button({ class: "danger" }, action), cancel),
      ),
    );
    (view.querySelector("input") ?? cancel).autofocus = true;
    addEventListener("hashchange", refuse, { signal: open.signal });
    document.body.append(view);
    view.showModal();
  });
}
