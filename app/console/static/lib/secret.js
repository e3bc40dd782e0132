// The API key or admin token. It lives in this tab's storage, and never in an address or a cookie.

// Services behind one proxy share that storage, and one must not be sent another's secret.
const KEY = `samesku-secret ${location.pathname}`;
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

export function authorisation() {
  if (!hasSecret()) return {};
  // A header holds bytes, and the service reads them as UTF-8.
  const bytes = new TextEncoder().encode(sessionStorage.getItem(KEY));
  return { Authorization: `Bearer ${String.fromCharCode(...bytes)}` };
}

/** Resolves to whether one was entered. */
export function askForSecret(why = "") {
  Object.assign(reason, { textContent: why, hidden: !why });
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "save"), { once: true });
  });
}

dialog.addEventListener("close", () => {
  if (dialog.returnValue === "save") sessionStorage.setItem(KEY, form.secret.value.trim());
  form.reset();
  secretChanges.dispatchEvent(new Event("change"));
});
