// Shows the page that the address names. A page is a function of its query, and of a signal
// that aborts when the visitor leaves, which ends its polling and its shortcuts.

import { currentRoute } from "./lib/route.js";
import { askForSecret, forgetSecret, hasSecret, secretChanges } from "./lib/secret.js";
import { cataloguesPage } from "./pages/catalogues/page.js";
import { comparePage } from "./pages/compare.js";
import { explorePage } from "./pages/explore/page.js";
import { modelsPage } from "./pages/models/page.js";
import { reviewPage } from "./pages/review/page.js";

const PAGES = new Map([
  ["compare", comparePage],
  ["catalogues", cataloguesPage],
  ["review", reviewPage],
  ["models", modelsPage],
  ["explore", explorePage],
]);

const main = document.querySelector("main");
const signIn = document.querySelector("#sign-in");
let visit = new AbortController();

function showPage() {
  const { page, query } = currentRoute();
  const name = PAGES.has(page) ? page : "compare";
  visit.abort();
  visit = new AbortController();
  markCurrent(name);
  main.replaceChildren(PAGES.get(name)(query, visit.signal));
}

function markCurrent(name) {
  for (const link of document.querySelectorAll(".masthead nav a")) {
    const isCurrent = link.hash === `#/${name}`;
    link.setAttribute("aria-current", isCurrent ? "page" : "false");
    if (isCurrent) document.title = `${link.textContent} · Samesku`;
  }
}

function labelSignIn() {
  signIn.textContent = hasSecret() ? "Sign out" : "Sign in";
}

signIn.addEventListener("click", async () => {
  if (hasSecret()) forgetSecret();
  else if (!(await askForSecret())) return;
  showPage();
});

/** A page may mark where its own links end and its content starts. */
function focusContent() {
  (main.querySelector("[data-content]") ?? main).focus({ preventScroll: true });
}

document.querySelector("#skip").addEventListener("click", focusContent);

addEventListener("hashchange", () => {
  showPage();
  focusContent();
  scrollTo(0, 0);
});

// A file dropped beside its target would otherwise replace the page.
for (const type of ["dragover", "drop"]) {
  addEventListener(type, (event) => {
    if (event.dataTransfer.types.includes("Files")) event.preventDefault();
  });
}

secretChanges.addEventListener("change", labelSignIn);
labelSignIn();
showPage();
