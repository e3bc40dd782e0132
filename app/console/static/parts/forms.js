// Labelled controls, and buttons that wait for their work.

import { html } from "../lib/dom.js";
import { act } from "./states.js";

const { button, form, input, label, option, select, span } = html;

export function field(text, control) {
  return label({ class: "field" }, span(text), control);
}

export function textBox(attributes = {}) {
  return input({
    type: "text",
    dir: "auto",
    autocomplete: "off",
    spellcheck: "false",
    ...attributes,
  });
}

export function checkbox(text, box) {
  box.type = "checkbox";
  return label({ class: "check" }, box, text);
}

/** Each choice is a value, or a pair of a value and its wording. */
export function dropdown(choices, chosen, attributes = {}) {
  const options = choices
    .map((choice) => (Array.isArray(choice) ? choice : [choice, choice]))
    .map(([value, text]) => option({ value, selected: value === chosen }, text));
  return select(attributes, options);
}

/** A form on one line, which Enter submits. */
export function inlineForm(submit, ...controls) {
  const onsubmit = (event) => {
    event.preventDefault();
    submit();
  };
  return form({ class: "row inline-form", onsubmit }, controls);
}

/** A second click is ignored while it works. `disabled` would take the keyboard's focus away. */
export function actionButton(text, outlet, work, attributes = {}) {
  async function onclick({ currentTarget: self }) {
    if (self.hasAttribute("aria-disabled")) return;
    self.setAttribute("aria-disabled", "true");
    await act(outlet, work);
    self.removeAttribute("aria-disabled");
  }
  return button({ type: "button", onclick, ...attributes }, text);
}

// Quick work is over before a double-click is, and another button may by then be under the pointer.
// So no button hears a second click, nor the repeats of a held Enter.
for (const type of ["click", "keydown"]) addEventListener(type, dropRepeat, { capture: true });

function dropRepeat(event) {
  const isRepeat = event.detail > 1 || (event.repeat && event.key === "Enter");
  if (!isRepeat || !event.target.closest?.("button")) return;
  event.preventDefault();
  event.stopPropagation();
}
