// Starts the simulator in a web worker, sends it the form's values, and shows its replies.
// All simulation rules and the text of every answer come from the Python code.

/** @typedef {{query: string, text: string, editedIds: string[]}} Question */
/** @typedef {{part?: string, html?: string, next?: string, fields?: string[], error?: string, state?: string}} Reply */

const SLOW_PARTS_DELAY_MS = 150;
const STALE_QUESTION_TIMEOUT_MS = 4000;
const DOWNLOAD_STALL_TIMEOUT_MS = 30000;

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
const root = document.documentElement;

/** @type {Map<string, Blob>} The downloaded files, kept so that a new worker can start offline. */
const files = new Map();
/** @type {Worker | undefined} */
let worker;
/** @type {Question} */
let question;
let [hasAnswered, hasFailed, isBusy, hasNewerQuestion] = [false, false, false, false];
let [nextPartTimer, restartTimer, lastChangeTime] = [0, 0, 0];

/** Downloads the simulator's missing files, and aborts if no data arrives within the timeout. */
async function download() {
  /** @type {[string, number][]} */
  const sizes = Object.entries(JSON.parse(byId("answers").dataset.downloads ?? "{}"));
  const bar = /** @type {HTMLProgressElement} */ (document.querySelector("progress"));
  const controller = new AbortController();
  let stallTimer = 0;
  /** @param {number} bytes */
  const recordProgress = (bytes) => {
    bar.value += bytes;
    clearTimeout(stallTimer);
    stallTimer = setTimeout(() => controller.abort(), DOWNLOAD_STALL_TIMEOUT_MS);
  };
  /** @param {string} path */
  const fetchOne = async (path) => {
    const cache = hasFailed ? "reload" : "default";
    const response = await fetch(path, { signal: controller.signal, cache });
    if (!response.ok || !response.body) throw new Error(`${path}: ${response.status}`);
    const reader = response.body.getReader();
    const chunks = [];
    for (let read = await reader.read(); !read.done; read = await reader.read()) {
      chunks.push(read.value);
      recordProgress(read.value.length);
    }
    const type = path.endsWith(".wasm") ? "application/wasm" : "text/javascript";
    files.set(path, new Blob(chunks, { type }));
  };
  [bar.max, bar.value] = [sizes.reduce((sum, [, size]) => sum + size, 0), 0];
  recordProgress([...files.values()].reduce((sum, file) => sum + file.size, 0));
  try {
    await Promise.all(sizes.map(([path]) => files.has(path) || fetchOne(path)));
  } finally {
    controller.abort();
    clearTimeout(stallTimer);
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
  worker.onmessage = ({ data }) => handleReply(data);
  worker.onerror = () => handleReply({ state: "failed" });
  worker.postMessage({ files, site: document.baseURI });
  ask();
}

/** @param {string} state */
function stopWorker(state) {
  clearTimeout(nextPartTimer);
  clearTimeout(restartTimer);
  worker?.terminate();
  [worker, hasAnswered, root.dataset.state] = [undefined, false, state];
  hasFailed ||= state === "failed";
}

/** Sends the latest question to the worker. Only one is sent at a time, so edits never queue up. */
function ask(part = "") {
  [isBusy, hasNewerQuestion] = [true, false];
  worker?.postMessage([question.query, question.text, part]);
}

/** @param {Question} latest */
export function setQuestion(latest) {
  [question, lastChangeTime] = [latest, performance.now()];
  clearTimeout(nextPartTimer);
  for (const part of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll(".part")))
    [part.ariaBusy, part.inert] = ["true", !part.matches(".bare .built")];
  if (hasAnswered) root.dataset.state = "working";
  if (!isBusy) return ask();
  // Python cannot be interrupted, so restart the worker if the outdated question takes too long.
  if (hasAnswered && !hasNewerQuestion) restartTimer = setTimeout(start, STALE_QUESTION_TIMEOUT_MS);
  hasNewerQuestion = true;
}

/** @param {Reply} reply */
function handleReply(reply) {
  if (reply.state === "failed") {
    files.clear(); // A downloaded file may be damaged, so a retry downloads them all again.
    return stopWorker("failed");
  }
  clearTimeout(restartTimer);
  [isBusy, hasAnswered] = [false, true];
  if (hasNewerQuestion) {
    root.dataset.state = "working";
    return ask();
  }
  const { fields = [] } = reply;
  showError(question.editedIds.find((id) => fields.includes(id)) ?? fields[0], reply.error);
  const isOutdated = fields.length && [...document.querySelectorAll(".part")].some(isShown);
  root.dataset.state = reply.state ?? (isOutdated ? "outdated" : "ready");
  if (!reply.part) return;
  const part = byId(reply.part);
  const wasOpen = part.querySelector("details")?.open ?? false;
  [part.inert, part.innerHTML] = [false, reply.html ?? ""];
  part.querySelector("details")?.toggleAttribute("open", wasOpen);
  part.classList.remove("built");
  part.ariaBusy = "false";
  const pause = Math.max(lastChangeTime + SLOW_PARTS_DELAY_MS - performance.now(), 0);
  if (reply.next) nextPartTimer = setTimeout(ask, pause, reply.next);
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
