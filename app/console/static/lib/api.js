// The public API. Addresses are relative, so that the console works under a proxy's prefix too.

import { authorisation, hasSecret } from "./secret.js";

const UNREACHABLE = "Samesku cannot be reached. Check that it is running, and try again.";

export class ApiError extends Error {
  constructor(detail, status = 0, code = "") {
    super(detail);
    Object.assign(this, { status, code });
  }

  get needsSecret() {
    return this.code === "unauthorised" || this.code === "forbidden";
  }
}

/** A template tag that escapes what is put into an address: path`catalogs/${name}`. */
export function path(pieces, ...values) {
  return String.raw(pieces, ...values.map(encodeURIComponent));
}

export async function get(address, query = {}) {
  return (await send("GET", `${address}?${queryString(query)}`)).json();
}

export async function post(address, body) {
  return (await send("POST", address, body)).json();
}

export async function remove(address) {
  await send("DELETE", address);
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
  const response = await send("GET", `${address}?${queryString(query)}`);
  const href = URL.createObjectURL(await response.blob());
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

async function send(method, address, body) {
  if (address.startsWith("admin/") && !hasSecret()) {
    throw new ApiError("Managing models needs the admin token.", 401, "unauthorised");
  }
  const isJson = body !== undefined && !(body instanceof FormData);
  const headers = { ...authorisation(), ...(isJson && { "Content-Type": "application/json" }) };
  const request = { method, headers, body: isJson ? JSON.stringify(body) : body };
  const response = await fetch(`v1/${address}`, request).catch(() => {
    throw new ApiError(UNREACHABLE);
  });
  if (!response.ok) throw await problem(response);
  return response;
}

async function problem(response) {
  const { detail, code } = await response.json().catch(() => ({})); // A proxy may answer in HTML.
  // That sentence is advice for programs: here the sign-in dialog sends the header.
  const words = detail?.replace(/ Send it as `Authorization.*?`\./, "");
  return new ApiError(words ?? `The server answered ${response.status}.`, response.status, code);
}
