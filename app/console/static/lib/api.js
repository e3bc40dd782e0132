// The public API. Addresses are relative, so that the console works under a proxy's prefix too.

import { authorisation, forgetSecret, hasSecret } from "./secret.js";

const UNREACHABLE = "Samesku cannot be reached. Check that it is running, and try again.";
const RETRY_PAUSES_MS = [300, 1000];
const PATIENCE_MS = 60_000;

const unansweredKeys = new Map(); // By address, the idempotency key of a job that may have started.

export class ApiError extends Error {
  constructor(detail, status = 0, code = "") {
    super(detail);
    Object.assign(this, { status, code });
  }

  get needsSecret() {
    return this.code === "unauthorised" || this.code === "forbidden";
  }

  /** No answer came from the service itself, so the request may or may not have taken effect. */
  get isUnanswered() {
    return this.status === 0 || this.status >= 502;
  }
}

/** A template tag that escapes what is put into an address: path`catalogs/${name}`. */
export function path(pieces, ...values) {
  return String.raw(pieces, ...values.map(encodeURIComponent));
}

export async function get(address, query = {}) {
  return parse(await repeating(() => send("GET", `${address}?${queryString(query)}`)));
}

/** Sent once, unless it is `repeatable`: a request that does no more when it arrives twice. */
export async function post(address, body, { repeatable = false } = {}) {
  if (!repeatable) return parse(await send("POST", address, body));
  const patiently = () => send("POST", address, body, { signal: AbortSignal.timeout(PATIENCE_MS) });
  return parse(await repeating(patiently));
}

export async function put(address, body) {
  return parse(await repeating(() => send("PUT", address, body)));
}

export async function patch(address, body) {
  return parse(await repeating(() => send("PATCH", address, body)));
}

/** If a repeat finds nothing there, the first try has worked. */
export async function remove(address) {
  const once = (isRepeat) =>
    send("DELETE", address).catch((error) => {
      if (!isRepeat || error.status !== 404) throw error;
    });
  return parse(await repeating(once));
}

/** Starts one job, however many replies are lost and however often the visitor then tries again. */
export async function startJob(address, body) {
  const key = unansweredKeys.get(address) ?? crypto.getRandomValues(new Uint32Array(4)).join("-");
  unansweredKeys.delete(address);
  try {
    const headers = { "Idempotency-Key": key };
    return parse(await repeating(() => send("POST", address, body, { headers })));
  } catch (error) {
    if (error.code === "idempotency_key_reused") return startJob(address, body); // Another request.
    if (error.isUnanswered) unansweredKeys.set(address, key);
    throw error;
  }
}

/** Every item of a paged list, whose pages hold them under `key`. */
export async function getAll(address, key, query = {}) {
  const items = [];
  let cursor = null;
  do {
    const page = await get(address, { ...query, limit: 1000, cursor });
    items.push(...page[key]);
    cursor = page.next;
  } while (cursor);
  return items;
}

/** A plain link could not carry the key. */
export async function download(address, fileName, query = {}) {
  const file = await repeating(() => send("GET", `${address}?${queryString(query)}`));
  const href = URL.createObjectURL(file);
  Object.assign(document.createElement("a"), { href, download: fileName }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function formData(fields) {
  const form = new FormData();
  for (const [name, value] of entries(fields)) form.append(name, value);
  return form;
}

function queryString(fields) {
  return new URLSearchParams(entries(fields));
}

/** A list repeats its name, and a missing value is left out. */
function entries(fields) {
  return Object.entries(fields)
    .flatMap(([name, values]) => [values].flat().map((value) => [name, value]))
    .filter(([, value]) => value !== null && value !== undefined);
}

async function repeating(request) {
  for (let tries = 0; ; tries++) {
    try {
      return await request(tries > 0);
    } catch (error) {
      if (!error.isUnanswered || tries === RETRY_PAUSES_MS.length) throw error;
    }
    await new Promise((resolve) => setTimeout(resolve, RETRY_PAUSES_MS[tries]));
  }
}

/** Resolves to the whole body, as a reply can also break off halfway. */
async function send(method, address, body, { headers: more, signal } = {}) {
  if (address.startsWith("admin/") && !hasSecret()) {
    throw new ApiError("Managing models needs the admin token.", 401, "unauthorised");
  }
  const isJson = body !== undefined && !(body instanceof FormData);
  const type = isJson && { "Content-Type": "application/json" };
  const headers = { ...authorisation(), ...type, ...more };
  const request = { method, headers, signal, body: isJson ? JSON.stringify(body) : body };
  const response = await fetch(`v1/${address}`, request).catch(unreachable);
  if (response.ok) return response.blob().catch(unreachable);
  const isSameSecret = headers.Authorization === authorisation().Authorization;
  if (response.status === 401 && isSameSecret) forgetSecret(); // It has been revoked.
  throw await problem(response);
}

function unreachable() {
  throw new ApiError(UNREACHABLE);
}

async function parse(body) {
  return body?.size ? JSON.parse(await body.text()) : undefined;
}

async function problem(response) {
  const { detail, code } = await response.json().catch(() => ({})); // A proxy may answer in HTML.
  // That sentence is advice for programs: here the sign-in dialog sends the header.
  const words = detail?.replace(/ Send it as `Authorization.*?`\./, "");
  return new ApiError(words ?? `The server answered ${response.status}.`, response.status, code);
}
