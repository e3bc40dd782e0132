// Horizontal bars. They are a list of text too, so a screen reader loses nothing.

import { html } from "../lib/dom.js";

const { bdi, div, li, span, ul } = html;

/**
 * A bar has a `label`, a `value`, its `text`, and maybe a `detail` and a `tone`. `diverging`
 * centres zero, and the track spans `longest` at least.
 */
export function barChart(bars, { diverging = false, longest = 0 } = {}) {
  const full = Math.max(longest, ...bars.map(({ value }) => Math.abs(value))) || 1;
  const item = ({ label, detail, value, text, tone }) =>
    li(
      { class: tone && `toned ${tone}` },
      div(bdi(label), detail && div({ class: "muted small" }, detail)),
      div({ class: "track" }, diverging ? fromCentre(value / full) : fromLeft(value / full)),
      span({ class: "value" }, text),
    );
  return ul({ class: `bars ${diverging ? "diverging" : ""}` }, bars.map(item));
}

function fromLeft(share) {
  return div({ style: { width: `${Math.max(share, 0) * 100}%` } });
}

function fromCentre(share) {
  const style = {
    marginLeft: `${50 + Math.min(share, 0) * 50}%`,
    width: `${Math.abs(share) * 50}%`,
  };
  return div({ class: share < 0 ? "no_match" : "match", style });
}
