// Keeps the form, the URL and the pasted text in sync, and handles clicks on the page's links.
// This script runs before the form is shown, so no typing is lost while the other files load.

/** @typedef {HTMLInputElement | HTMLSelectElement} Field */

const NEW_HISTORY_ENTRY_PAUSE_MS = 1000;
const SCRIPT_TIMEOUT_MS = 30000;

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
const root = document.documentElement;
const form = /** @type {HTMLFormElement} */ (document.querySelector("form"));
const fields = [.../** @type {NodeListOf<Field>} */ (form.querySelectorAll("[name]"))];
const text = /** @type {HTMLTextAreaElement} */ (byId("text"));
const documentParsed = new Promise((resolve) => addEventListener("DOMContentLoaded", resolve));

let view = "launch";
let shownQuery = location.search;
let lastEditTime = Number.NEGATIVE_INFINITY;
let failedImports = 0;
/** @type {string[]} The ids of the edited fields, most recently edited first. */
let editedIds = [];
/** @type {typeof import("./page.js") | undefined} */
let simulator;
/** @type {HTMLElement | undefined} The link that the user followed to reach the glossary. */
let glossaryLink;

async function load() {
  root.dataset.state = "loading";
  await documentParsed;
  if (!document.getElementById("end")) return; // The page is truncated, so keep the notice.
  root.classList.add("whole");
  const timeout = new Promise((_, reject) => setTimeout(reject, SCRIPT_TIMEOUT_MS));
  timeout.catch(() => {}); // The timeout rejects even when the import has succeeded.
  try {
    // Browsers cache a failed import, so each retry uses a different URL.
    const path = `./page.js${failedImports ? `?try=${failedImports}` : ""}`;
    simulator ??= await Promise.race([import(path), timeout]);
  } catch {
    failedImports += 1;
    root.dataset.state = "failed";
    return;
  }
  simulator?.start();
  updateAnswer();
}

function updateAnswer() {
  simulator?.setQuestion({ query: query(), text: view === "explain" ? text.value : "", editedIds });
}

function query() {
  const pairs = fields.filter((field) => field.value).map((field) => [field.name, field.value]);
  return `?${new URLSearchParams(view === "launch" ? pairs : [["view", view], ...pairs])}`;
}

/** @param {string} name */
function showView(name) {
  view = document.body.dataset.view = ["explain", "limits"].includes(name) ? name : "launch";
  for (const link of document.querySelectorAll("nav a"))
    link.ariaCurrent = link.matches(`[data-view=${view}]`) ? "page" : null;
}

function fillFormFromUrl() {
  const parameters = new URLSearchParams(location.search);
  const urlHasLaunch = parameters.has("device") || parameters.has("global");
  for (const field of fields) {
    const value =
      parameters.get(field.name) ?? (urlHasLaunch ? "" : (field.getAttribute("value") ?? ""));
    if (
      field instanceof HTMLSelectElement &&
      ![...field.options].some((option) => option.value === value)
    ) {
      field.add(new Option(value, value));
    }
    field.value = value;
    if (value) field.closest("details")?.setAttribute("open", "");
  }
  [editedIds, lastEditTime] = [[], Number.NEGATIVE_INFINITY];
  rememberUrl();
  showView(parameters.get("view") ?? "");
  updateAnswer();
}

/** @param {boolean} isNewEntry */
function writeFormToUrl(isNewEntry) {
  if (query() !== location.search)
    history[isNewEntry ? "pushState" : "replaceState"](null, "", query());
  rememberUrl();
}

function rememberUrl() {
  shownQuery = location.search;
  // The ready-made answer in index.html is valid only when the URL has no query.
  root.classList.toggle("bare", shownQuery === "");
}

/** Calls `action` on sessionStorage. Returns false if the storage is blocked or full.
 * @param {(storage: Storage) => void} action */
function withStorage(action) {
  try {
    action(sessionStorage);
    return true;
  } catch {
    return false;
  }
}

/** Removes the glossary anchor from a URL with a query, so that the page opens at the answer. */
function removeGlossaryAnchor() {
  if (location.search && location.hash) history.replaceState(null, "", location.search);
}

/** @param {HTMLAnchorElement} link */
function followLink(link) {
  if (link.dataset.view) {
    lastEditTime = Number.NEGATIVE_INFINITY;
    showView(link.dataset.view);
    writeFormToUrl(true);
    return updateAnswer();
  }
  // A link sets only the Launch view's fields, so keep the values of the other views' fields.
  const parameters = new URLSearchParams(link.getAttribute("href") ?? "");
  for (const field of fields)
    if (field.value && !field.closest("[data-in=launch]") && !parameters.has(field.name))
      parameters.set(field.name, field.value);
  history.pushState(null, "", `?${parameters}`);
  fillFormFromUrl();
  // The new answer will replace the clicked link, so move the focus to the top of the answer.
  byId("answers").focus({ preventScroll: true });
  if (byId("answers").getBoundingClientRect().top < 0) byId("answers").scrollIntoView();
}

/** @param {HTMLElement} button */
async function copy(button) {
  getSelection()?.selectAllChildren(button.previousElementSibling ?? button);
  try {
    await navigator.clipboard.writeText(button.dataset.copy ?? "");
    button.textContent = "Copied";
  } catch {
    button.textContent = "Selected";
  }
}

/** @param {HTMLElement} link */
function visitGlossary(link) {
  glossaryLink = link;
  document.querySelector(`${link.getAttribute("href")} dd`)?.append(byId("back"));
  byId("back").hidden = false;
}

function leaveGlossary() {
  if (!glossaryLink) return;
  if (location.hash) history.replaceState(null, "", location.pathname + location.search);
  (glossaryLink.isConnected ? glossaryLink : byId("answers")).focus();
  [glossaryLink, byId("back").hidden] = [undefined, true];
}

form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("input", (event) => {
  const { id } = /** @type {Element} */ (event.target);
  const isNewEdit = performance.now() - lastEditTime > NEW_HISTORY_ENTRY_PAUSE_MS;
  [editedIds, lastEditTime] = [[...new Set([id, ...editedIds])], performance.now()];
  // A typed global size has not been rounded up, so clear the size from before rounding.
  if (id === "global") /** @type {Field} */ (byId("data")).value = "";
  // The EU and subslice counts described the previous GPU, so clear them.
  if (id === "device")
    for (const count of ["eus", "subslices"]) /** @type {Field} */ (byId(count)).value = "";
  if (id !== "text") writeFormToUrl(isNewEdit);
  updateAnswer();
  if (id === "text")
    byId("unkept").hidden = withStorage((storage) => {
      storage.removeItem("text"); // If storing fails, a reload must not restore the old text.
      storage.setItem("text", text.value);
    });
});

addEventListener("popstate", () => {
  if (location.search !== shownQuery) fillFormFromUrl();
  else if (!location.hash) setTimeout(leaveGlossary);
});

document.addEventListener("click", (event) => {
  const target = /** @type {Element} */ (event.target).closest("a, button");
  if (!target || event.ctrlKey || event.metaKey || event.shiftKey) return;
  const clicked = /** @type {HTMLAnchorElement} */ (target);
  if (clicked.id === "retry") load();
  else if (clicked.id === "back") leaveGlossary();
  else if (clicked.matches("[data-copy]")) copy(clicked);
  else if (clicked.matches(".word")) visitGlossary(clicked);
  else if (clicked.matches('[href^="?"]')) {
    event.preventDefault();
    followLink(clicked);
  }
});

withStorage((storage) => {
  text.value = storage.getItem("text") ?? "";
});
removeGlossaryAnchor();
fillFormFromUrl();
form.hidden = false;
load();
