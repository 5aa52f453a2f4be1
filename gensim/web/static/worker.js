// Runs gensim's own package under Pyodide, and answers the page's questions one at a time.

/** @param {string} path */
async function fetched(path, method = "GET") {
  const response = await fetch(path, { method });
  if (!response.ok) throw new Error(`${path}: ${response.status}`);
  return response;
}

async function started() {
  const loading = import(new URL("pyodide/pyodide.mjs", location.href).href).then((module) =>
    module.loadPyodide(),
  );
  // Pyodide waits for ever if this one file is missing.
  const core = fetched("pyodide/pyodide.asm.wasm", "HEAD");
  const packages = fetched("packages.zip").then((response) => response.arrayBuffer());
  const [python, archive] = await Promise.all([loading, packages, core]);
  const extractDir = python.runPython("import site; site.getsitepackages()[0]");
  python.unpackArchive(archive, "zip", { extractDir });
  return python.pyimport("gensim.web.answers").answer;
}

const answering = started();
answering.catch(() => postMessage({ state: "failed" }));

addEventListener("message", async ({ data: [query, text, part] }) => {
  const answer = await answering;
  try {
    postMessage(JSON.parse(answer(query, text, part)));
  } catch (error) {
    console.error(error);
    postMessage({ state: "fault" });
  }
});
