// Starts the simulator, carries questions to it, and shows its answers. It holds no rule and words no answer.

/** @typedef {{query: string, text: string, edited: string[]}} Question */
/** @typedef {{part?: string, html?: string, next?: string, fields?: string[], error?: string, state?: string}} Reply */

const PAUSE_BEFORE_SLOW_PARTS = 150;
const PATIENCE_WITH_AN_ANSWER = 4000;
const PATIENCE_WITH_SILENCE = 30000;

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
const root = document.documentElement;

/** @type {Map<string, Blob>} They are kept, so that a new worker needs no connection. */
const files = new Map();
/** @type {Worker | undefined} */
let worker;
/** @type {Question} */
let question;
let [hasAnswered, hasFailed, isBusy, isOvertaken] = [false, false, false, false];
let [timer, patience, lastChange] = [0, 0, 0];

/** Fetches the files that are still missing, and gives up when no byte has come for a long time. */
async function download() {
  /** @type {[string, number][]} */
  const sizes = Object.entries(JSON.parse(byId("answers").dataset.downloads ?? "{}"));
  const bar = /** @type {HTMLProgressElement} */ (document.querySelector("progress"));
  const stop = new AbortController();
  let silence = 0;
  /** @param {number} bytes */
  const advance = (bytes) => {
    bar.value += bytes;
    clearTimeout(silence);
    silence = setTimeout(() => stop.abort(), PATIENCE_WITH_SILENCE);
  };
  /** @param {string} path */
  const fetchOne = async (path) => {
    const cache = hasFailed ? "reload" : "default";
    const response = await fetch(path, { signal: stop.signal, cache });
    if (!response.ok || !response.body) throw new Error(`${path}: ${response.status}`);
    const reader = response.body.getReader();
    const chunks = [];
    for (let read = await reader.read(); !read.done; read = await reader.read()) {
      chunks.push(read.value);
      advance(read.value.length);
    }
    const type = path.endsWith(".wasm") ? "application/wasm" : "text/javascript";
    files.set(path, new Blob(chunks, { type }));
  };
  [bar.max, bar.value] = [sizes.reduce((sum, [, size]) => sum + size, 0), 0];
  advance([...files.values()].reduce((sum, file) => sum + file.size, 0));
  try {
    await Promise.all(sizes.map(([path]) => files.has(path) || fetchOne(path)));
  } finally {
    stop.abort();
    clearTimeout(silence);
  }
}

export async function start() {
  stopWorker("loading");
  try {
    await download();
    worker = new Worker(URL.createObjectURL(/** @type {Blob} */ (files.get("worker.js"))), {
      type: "module",
    });
  } catch {
    return stopWorker("failed");
  }
  worker.onmessage = ({ data }) => received(data);
  worker.onerror = () => received({ state: "failed" });
  worker.postMessage({ files, site: document.baseURI });
  ask();
}

/** @param {string} state */
function stopWorker(state) {
  clearTimeout(timer);
  clearTimeout(patience);
  worker?.terminate();
  [worker, hasAnswered, root.dataset.state] = [undefined, false, state];
  hasFailed ||= state === "failed";
}

/** Only one question is ever under way, so an edit never waits behind others. */
function ask(part = "") {
  [isBusy, isOvertaken] = [true, false];
  worker?.postMessage([question.query, question.text, part]);
}

/** @param {Question} latest */
export function changed(latest) {
  [question, lastChange] = [latest, performance.now()];
  clearTimeout(timer);
  for (const part of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll(".part")))
    [part.ariaBusy, part.inert] = ["true", !part.matches(".bare .built")];
  if (hasAnswered) root.dataset.state = "working";
  if (!isBusy) return ask();
  // Python cannot be interrupted, so a question that takes too long ends with its worker.
  if (hasAnswered && !isOvertaken) patience = setTimeout(start, PATIENCE_WITH_AN_ANSWER);
  isOvertaken = true;
}

/** @param {Reply} reply */
function received(reply) {
  if (reply.state === "failed") {
    files.clear(); // One of them may be damaged.
    return stopWorker("failed");
  }
  clearTimeout(patience);
  [isBusy, hasAnswered] = [false, true];
  if (isOvertaken) {
    root.dataset.state = "working";
    return ask();
  }
  const { fields = [] } = reply;
  showError(question.edited.find((id) => fields.includes(id)) ?? fields[0], reply.error);
  const isOutdated = fields.length && [...document.querySelectorAll(".part")].some(isShown);
  root.dataset.state = reply.state ?? (isOutdated ? "outdated" : "ready");
  if (!reply.part) return;
  const part = byId(reply.part);
  const wasOpen = part.querySelector("details")?.open ?? false;
  [part.inert, part.innerHTML] = [false, reply.html ?? ""];
  part.querySelector("details")?.toggleAttribute("open", wasOpen);
  part.classList.remove("built");
  part.ariaBusy = "false";
  const pause = Math.max(lastChange + PAUSE_BEFORE_SLOW_PARTS - performance.now(), 0);
  if (reply.next) timer = setTimeout(ask, pause, reply.next);
}

/** @param {Element} element */
const isShown = (element) => element.getClientRects().length > 0;

/** @param {string} [id] @param {string} [html] */
function showError(id, html) {
  const [marked, error] = [document.querySelector("[aria-invalid]"), byId("error")];
  marked?.removeAttribute("aria-invalid");
  marked?.removeAttribute("aria-describedby");
  error.hidden = !id;
  error.innerHTML = html ?? "";
  if (!id) return;
  const field = byId(id);
  field.setAttribute("aria-invalid", "true");
  field.setAttribute("aria-describedby", error.id);
  field.closest("details")?.setAttribute("open", "");
  field.closest(".field")?.after(error);
  if (field === document.activeElement) error.scrollIntoView({ block: "nearest" });
}
