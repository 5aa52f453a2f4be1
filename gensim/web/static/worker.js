// Runs gensim's Python package under Pyodide, and answers the page's questions one at a time.
// The page's first message contains every file that the worker needs, so it never uses the network.

/** Starts Pyodide and returns the Python function `gensim.web.answers.answer`.
 * @param {{files: Map<string, Blob>, site: string}} message */
async function startPython({ files, site }) {
  /** @param {string} path */
  const file = (path) => /** @type {Blob} */ (files.get(path));
  /** @param {string} path */
  const importFile = (path) => import(URL.createObjectURL(file(path)));
  const indexURL = new URL("pyodide/", site).href;
  self.fetch = async (url) => new Response(file(String(url).replace(indexURL, "pyodide/")));
  // Pyodide hangs instead of failing if its WebAssembly file is damaged, so validate that first.
  if (!WebAssembly.validate(await file("pyodide/pyodide.asm.wasm").arrayBuffer()))
    throw new Error("pyodide.asm.wasm is damaged, or too new for this browser");
  const { loadPyodide } = await importFile("pyodide/pyodide.mjs");
  const python = await loadPyodide({
    indexURL,
    createPyodideModule: (await importFile("pyodide/pyodide.asm.mjs")).default,
    lockFileContents: JSON.parse(await file("pyodide/pyodide-lock.json").text()),
  });
  const extractDir = python.runPython("import site; site.getsitepackages()[0]");
  python.unpackArchive(await file("packages.zip").arrayBuffer(), "zip", { extractDir });
  return python.pyimport("gensim.web.answers").answer;
}

/** @type {ReturnType<typeof startPython> | undefined} */
let answerFunctionPromise;

addEventListener("unhandledrejection", () => postMessage({ state: "failed" }));
addEventListener("message", async ({ data }) => {
  if (!answerFunctionPromise) {
    answerFunctionPromise = startPython(data);
    return;
  }
  const answer = await answerFunctionPromise;
  try {
    postMessage(JSON.parse(answer(...data)));
  } catch (error) {
    console.error(error);
    postMessage({ state: "fault" });
  }
});
