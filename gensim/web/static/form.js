// Keeps the form, the address and the pasted text in step, and follows the page's links.
// It runs before the form is shown, so that nothing typed is lost while the rest is loading.

/** @typedef {HTMLInputElement | HTMLSelectElement} Field */

const PAUSE_THAT_ENDS_AN_EDIT = 1000;
const PATIENCE_WITH_A_SCRIPT = 30000;

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
const root = document.documentElement;
const form = /** @type {HTMLFormElement} */ (document.querySelector("form"));
const fields = [.../** @type {NodeListOf<Field>} */ (form.querySelectorAll("[name]"))];
const text = /** @type {HTMLTextAreaElement} */ (byId("text"));
const parsed = new Promise((resolve) => addEventListener("DOMContentLoaded", resolve));

let view = "launch";
let shownQuery = location.search;
let lastEdit = Number.NEGATIVE_INFINITY;
let failedImports = 0;
/** @type {string[]} The ids of the fields that were edited, the latest first. */
let edited = [];
/** @type {typeof import("./page.js") | undefined} */
let answers;
/** @type {HTMLElement | undefined} The word from which the glossary was reached. */
let word;

async function load() {
  root.dataset.state = "loading";
  await parsed;
  if (!document.getElementById("end")) return; // The page was cut, which its first line says.
  root.classList.add("whole");
  const silence = new Promise((_, reject) => setTimeout(reject, PATIENCE_WITH_A_SCRIPT));
  silence.catch(() => {}); // It comes even if the script has arrived.
  try {
    // A browser remembers that an import failed, so each new try has another address.
    const path = `./page.js${failedImports ? `?try=${failedImports}` : ""}`;
    answers ??= await Promise.race([import(path), silence]);
  } catch {
    failedImports += 1;
    root.dataset.state = "failed";
    return;
  }
  answers?.start();
  changed();
}

function changed() {
  answers?.changed({ query: query(), text: view === "explain" ? text.value : "", edited });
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

function readAddress() {
  const given = new URLSearchParams(location.search);
  const namesLaunch = given.has("device") || given.has("global");
  for (const field of fields) {
    const value = given.get(field.name) ?? (namesLaunch ? "" : (field.getAttribute("value") ?? ""));
    if (
      field instanceof HTMLSelectElement &&
      ![...field.options].some((option) => option.value === value)
    ) {
      field.add(new Option(value, value));
    }
    field.value = value;
    if (value) field.closest("details")?.setAttribute("open", "");
  }
  [edited, lastEdit] = [[], Number.NEGATIVE_INFINITY];
  noteAddress();
  showView(given.get("view") ?? "");
  changed();
}

/** @param {boolean} isNewEntry */
function writeAddress(isNewEntry) {
  if (query() !== location.search)
    history[isNewEntry ? "pushState" : "replaceState"](null, "", query());
  noteAddress();
}

function noteAddress() {
  shownQuery = location.search;
  // The answer that was built into the page is for the bare address.
  root.classList.toggle("bare", shownQuery === "");
}

/** Tells whether it worked, as the storage may be forbidden or full.
 * @param {(storage: Storage) => void} use */
function withStorage(use) {
  try {
    use(sessionStorage);
    return true;
  } catch {
    return false;
  }
}

/** A link with a question is to open at its answer, even if it was copied from the glossary. */
function dropGlossaryFromAddress() {
  if (location.search && location.hash) history.replaceState(null, "", location.search);
}

/** @param {HTMLAnchorElement} link */
function follow(link) {
  if (link.dataset.view) {
    lastEdit = Number.NEGATIVE_INFINITY;
    showView(link.dataset.view);
    writeAddress(true);
    return changed();
  }
  // A link gives a launch, and leaves the fields of the other views as they are.
  const given = new URLSearchParams(link.getAttribute("href") ?? "");
  for (const field of fields)
    if (field.value && !field.closest("[data-in=launch]") && !given.has(field.name))
      given.set(field.name, field.value);
  history.pushState(null, "", `?${given}`);
  readAddress();
  // The link is about to be replaced, and what it leads to is the verdict.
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
  word = link;
  document.querySelector(`${link.getAttribute("href")} dd`)?.append(byId("back"));
  byId("back").hidden = false;
}

function leaveGlossary() {
  if (!word) return;
  (word.isConnected ? word : byId("answers")).focus();
  [word, byId("back").hidden] = [undefined, true];
}

form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("input", (event) => {
  const { id } = /** @type {Element} */ (event.target);
  const isNewEdit = performance.now() - lastEdit > PAUSE_THAT_ENDS_AN_EDIT;
  [edited, lastEdit] = [[...new Set([id, ...edited])], performance.now()];
  // A global size that is typed was not rounded up from anything.
  if (id === "global") /** @type {Field} */ (byId("data")).value = "";
  // These counts describe the GPU that was named before.
  if (id === "device")
    for (const count of ["eus", "subslices"]) /** @type {Field} */ (byId(count)).value = "";
  if (id !== "text") writeAddress(isNewEdit);
  changed();
  if (id === "text")
    byId("unkept").hidden = withStorage((storage) => {
      storage.removeItem("text"); // If the new text is too long, the old one must not come back.
      storage.setItem("text", text.value);
    });
});

addEventListener("popstate", () => {
  if (location.search !== shownQuery) readAddress();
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
    follow(clicked);
  }
});

withStorage((storage) => {
  text.value = storage.getItem("text") ?? "";
});
dropGlossaryFromAddress();
readAddress();
load();
