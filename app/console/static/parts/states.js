// What stands in a page while its content is on the way, absent, or refused.

import { ApiError } from "../lib/api.js";
import { fill, html } from "../lib/dom.js";
import { askForSecret } from "../lib/secret.js";

const { button, code, div, p, strong } = html;

const acting = new WeakSet();

/** A part of a page that loads. It keeps what it shows, dimmed, until the new content is ready. */
export class Region extends HTMLElement {
  #latest = null;

  /** `render` gives the content. A slow answer never replaces that of a later call. */
  async show(render) {
    const call = (this.#latest = Symbol());
    if (!this.hasChildNodes()) this.append(p({ class: "loading", role: "status" }, "Loading…"));
    this.setAttribute("aria-busy", "true");
    const content = await attempt(render, (error) => failure(error, () => this.show(render)));
    if (call === this.#latest) this.set(content);
  }

  set(...content) {
    this.#latest = null;
    this.removeAttribute("aria-busy");
    const focused = this.contains(document.activeElement) && document.activeElement;
    fill(this, content);
    if (focused && !focused.isConnected) this.takeFocus(focused.name);
  }

  /** The keyboard stays here: on the control of this `name`, or else on the whole. */
  takeFocus(name) {
    this.tabIndex = -1;
    const control = name && this.querySelector(`[name="${CSS.escape(name)}"]`);
    (control || this).focus({ preventScroll: true });
  }
}
customElements.define("page-region", Region);

export function loaded(render) {
  const region = new Region();
  region.show(render);
  return region;
}

export function empty(title, advice, ...actions) {
  return div({ class: "empty" }, strong(title), advice && p(advice), actions);
}

/** `tone` is a verdict's decision, which gives the colour. */
export function notice(tone, text, ...actions) {
  const role = tone === "no_match" ? "alert" : "status";
  return div({ class: `notice ${tone}`, role }, p(withCode(text)), actions);
}

export function failure(error, retry) {
  if (!(error instanceof ApiError)) reportError(error);
  if (error.needsSecret) {
    const signIn = async () => (await askForSecret()) && retry();
    return notice("review", error.message, button({ type: "button", onclick: signIn }, "Sign in"));
  }
  const again = retry && button({ type: "button", onclick: retry }, "Try again");
  return notice("no_match", error.message, again);
}

/**
 * Does what the visitor asked, signing in first if need be. Any other error goes to `outlet`.
 * Actions that share an outlet run one at a time: one that is asked for meanwhile is dropped.
 */
export async function act(outlet, work) {
  if (acting.has(outlet)) return;
  acting.add(outlet);
  try {
    await actSignedIn(outlet, work);
  } finally {
    acting.delete(outlet);
  }
}

async function actSignedIn(outlet, work) {
  outlet.set();
  try {
    await work();
  } catch (error) {
    if (!error.needsSecret) outlet.set(failure(error));
    else if (await askForSecret(error.message.replaceAll("`", ""))) await actSignedIn(outlet, work);
  }
}

async function attempt(work, recover) {
  try {
    return await work();
  } catch (error) {
    return recover(error);
  }
}

/** The API's messages mark names with backticks. What is quoted is the user's, and stays as it is. */
function withCode(text) {
  const pieces = text.split(/(“.*?”|\B'.*?'\B|`[^`]+`)/);
  const isCode = (piece, index) => index % 2 && piece.startsWith("`");
  return pieces.map((piece, index) => (isCode(piece, index) ? code(piece.slice(1, -1)) : piece));
}
