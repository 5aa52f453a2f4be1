// Carries events to the simulator and its answers back, and keeps the address. It holds no rule and words no answer.

/** @typedef {HTMLInputElement | HTMLSelectElement} Field */
/** @typedef {{part?: string, html?: string, next?: string, field?: string, error?: string, state?: string}} Reply */

const PAUSE_BEFORE_SLOW_PARTS = 150;
const PAUSE_THAT_ENDS_AN_EDIT = 1000;
const PATIENCE = 4000;

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
const form = /** @type {HTMLFormElement} */ (document.querySelector("form"));
const fields = [.../** @type {NodeListOf<Field>} */ (form.querySelectorAll("[name]"))];
const text = /** @type {HTMLTextAreaElement} */ (byId("text"));
const [status, error] = [byId("status"), byId("error")];

let worker = startWorker();
let view = "launch";
let shownQuery = location.search;
let lastEdit = Number.NEGATIVE_INFINITY;
let [hasAnswered, isBusy, isOvertaken, timer] = [false, false, false, 0];

function startWorker() {
  const started = new Worker("worker.js", { type: "module" });
  started.onmessage = ({ data }) => received(data);
  started.onerror = () => received({ state: "failed" });
  return started;
}

function query() {
  const pairs = fields.filter((field) => field.value).map((field) => [field.name, field.value]);
  return `?${new URLSearchParams(view === "launch" ? pairs : [["view", view], ...pairs])}`;
}

/** Only one question is ever under way, so an edit never waits behind others. */
function ask(part = "") {
  [isBusy, isOvertaken] = [true, false];
  worker.postMessage([query(), view === "explain" ? text.value : "", part]);
}

function changed() {
  clearTimeout(timer);
  for (const part of document.querySelectorAll(".part")) part.ariaBusy = "true";
  if (!isBusy) return ask();
  isOvertaken = true;
  // Python cannot be interrupted, so a question that takes too long ends with its worker.
  if (hasAnswered) timer = setTimeout(restart, PATIENCE);
}

function restart() {
  worker.terminate();
  [worker, hasAnswered, status.dataset.state] = [startWorker(), false, "loading"];
  ask();
}

/** @param {Reply} reply */
function received(reply) {
  clearTimeout(timer);
  [isBusy, hasAnswered] = [false, reply.state !== "failed"];
  if (isOvertaken && hasAnswered) return ask();
  status.dataset.state =
    reply.state ??
    (reply.field && document.querySelector(".part:not(:empty):not(.built), .bare .built")
      ? "outdated"
      : "ready");
  showError(reply.field, reply.error);
  if (!reply.part) return;
  const part = byId(reply.part);
  const wasOpen = part.querySelector("details")?.open ?? false;
  part.innerHTML = reply.html ?? "";
  part.querySelector("details")?.toggleAttribute("open", wasOpen);
  part.classList.remove("built");
  part.ariaBusy = "false";
  if (reply.next)
    timer = setTimeout(
      ask,
      Math.max(lastEdit + PAUSE_BEFORE_SLOW_PARTS - performance.now(), 0),
      reply.next,
    );
}

/** @param {string} [id] @param {string} [message] */
function showError(id, message) {
  const marked = form.querySelector("[aria-invalid]");
  marked?.removeAttribute("aria-invalid");
  marked?.removeAttribute("aria-describedby");
  error.hidden = !id;
  error.textContent = message ?? "";
  if (!id) return;
  const field = byId(id);
  field.setAttribute("aria-invalid", "true");
  field.setAttribute("aria-describedby", error.id);
  field.closest("details")?.setAttribute("open", "");
  field.closest(".field")?.after(error);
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
  form.reset();
  for (const field of fields) {
    const value = given.get(field.name) ?? (namesLaunch ? "" : field.value);
    if (
      field instanceof HTMLSelectElement &&
      ![...field.options].some((option) => option.value === value)
    ) {
      field.add(new Option(value, value));
    }
    field.value = value;
    if (value) field.closest("details")?.setAttribute("open", "");
  }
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
  document.documentElement.classList.toggle("bare", shownQuery === "");
}

form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("input", ({ target }) => {
  const isNewEdit = performance.now() - lastEdit > PAUSE_THAT_ENDS_AN_EDIT;
  lastEdit = performance.now();
  text.defaultValue = text.value; // So that it outlasts a reset of the form.
  changed();
  if (target !== text) writeAddress(isNewEdit);
});
addEventListener("popstate", () => location.search !== shownQuery && readAddress());

document.onclick = (event) => {
  const target = /** @type {Element} */ (event.target);
  const copied = target.closest("[data-copy]");
  if (copied) {
    getSelection()?.selectAllChildren(copied.previousElementSibling ?? copied);
    navigator.clipboard?.writeText(copied.getAttribute("data-copy") ?? "");
  }
  const link = target.closest('a[href^="?"]');
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  lastEdit = Number.NEGATIVE_INFINITY;
  if (link.hasAttribute("data-view")) {
    showView(link.getAttribute("data-view") ?? "");
    writeAddress(true);
    return changed();
  }
  history.pushState(null, "", link.getAttribute("href"));
  readAddress();
  // The link is about to be replaced, and what it leads to is the verdict.
  byId("answers").focus({ preventScroll: true });
  if (byId("answers").getBoundingClientRect().top < 0) byId("answers").scrollIntoView();
};

readAddress();
