// The API key or admin token. It lives in this tab's storage, and never in an address or a cookie.

// Services behind one proxy share that storage, and one must not be sent another's secret.
const KEY = `samesku-secret ${location.pathname}`;
const UNKNOWN = "That key or token is not known here. Check it, and try again.";
const UNCHECKED = "Samesku cannot be reached to check it. Try again.";
const dialog = document.querySelector("#secret");
const form = dialog.querySelector("form");
const reason = dialog.querySelector("#secret-reason");

export const secretChanges = new EventTarget();

export function hasSecret() {
  return sessionStorage.getItem(KEY) !== null;
}

export function forgetSecret() {
  sessionStorage.removeItem(KEY);
  secretChanges.dispatchEvent(new Event("change"));
}

export function authorisation(secret = sessionStorage.getItem(KEY)) {
  if (secret === null) return {};
  // A header holds bytes, and the service reads them as UTF-8.
  const bytes = new TextEncoder().encode(secret);
  return { Authorization: `Bearer ${String.fromCharCode(...bytes)}` };
}

/** Resolves to whether one was entered that the service knows. */
export function askForSecret(why = "") {
  explain(why);
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "save"), { once: true });
  });
}

function explain(why) {
  Object.assign(reason, { textContent: why, hidden: !why });
}

async function faultOf(secret) {
  try {
    const response = await fetch("v1/access", { headers: authorisation(secret) });
    if (!response.ok) return UNCHECKED;
    return (await response.json()).access === "none" ? UNKNOWN : "";
  } catch {
    return UNCHECKED;
  }
}

form.addEventListener("submit", async (event) => {
  if (event.submitter?.value === "cancel") return;
  event.preventDefault();
  const secret = form.secret.value.trim();
  const fault = await faultOf(secret);
  if (!dialog.open) return;
  if (fault) {
    explain(fault);
    form.secret.select();
    return;
  }
  sessionStorage.setItem(KEY, secret);
  secretChanges.dispatchEvent(new Event("change"));
  dialog.close("save");
});

dialog.addEventListener("close", () => form.reset());
