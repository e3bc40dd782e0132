// The name under which the visitor's labels and decisions are recorded. A key has none of its own.

const KEY = `samesku-reviewer ${location.pathname}`;

/** Undefined until it is given in this tab, as the next person at this computer may be another. */
export function reviewerName() {
  return sessionStorage.getItem(KEY) ?? undefined;
}

/** The name that was last given in this browser, to offer again. */
export function lastReviewerName() {
  return localStorage.getItem(KEY) ?? "";
}

/** Spaces are tidied as the service does, so that its answers can be told for one's own. */
export function setReviewerName(name) {
  const tidy = name.trim().replace(/\s+/g, " ");
  for (const storage of [sessionStorage, localStorage]) storage.setItem(KEY, tidy);
}

export function forgetReviewerName() {
  sessionStorage.removeItem(KEY);
}
