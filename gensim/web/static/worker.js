// Runs gensim's own package under Pyodide, and answers the page's questions one at a time.
// Its first message brings every file that it needs, so it never uses the network.

/** @param {{files: Map<string, Blob>, site: string}} given */
async function started({ files, site }) {
  /** @param {string} path */
  const file = (path) => /** @type {Blob} */ (files.get(path));
  /** @param {string} path */
  const imported = (path) => import(URL.createObjectURL(file(path)));
  const indexURL = new URL("pyodide/", site).href;
  self.fetch = async (url) => new Response(file(String(url).replace(indexURL, "pyodide/")));
  // Pyodide waits for ever if this one file is damaged.
  if (!WebAssembly.validate(await file("pyodide/pyodide.asm.wasm").arrayBuffer()))
    throw new Error("pyodide.asm.wasm is damaged, or too new for this browser");
  const { loadPyodide } = await imported("pyodide/pyodide.mjs");
  const python = await loadPyodide({
    indexURL,
    createPyodideModule: (await imported("pyodide/pyodide.asm.mjs")).default,
    lockFileContents: JSON.parse(await file("pyodide/pyodide-lock.json").text()),
  });
  const extractDir = python.runPython("import site; site.getsitepackages()[0]");
  python.unpackArchive(await file("packages.zip").arrayBuffer(), "zip", { extractDir });
  return python.pyimport("gensim.web.answers").answer;
}

/** @type {ReturnType<typeof started> | undefined} */
let answering;

addEventListener("unhandledrejection", () => postMessage({ state: "failed" }));
addEventListener("message", async ({ data }) => {
  if (!answering) {
    answering = started(data);
    return;
  }
  const answer = await answering;
  try {
    postMessage(JSON.parse(answer(...data)));
  } catch (error) {
    console.error(error);
    postMessage({ state: "fault" });
  }
});
