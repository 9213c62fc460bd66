// Runs compile.py in Pyodide, under Deno, on the archives in the current folder.
const job = JSON.parse(Deno.args[0]);
const runtime = (name) => new URL(`${job.runtime}/${name}`);

// Pyodide loads its way under Node unless Deno's imitation of it is hidden. A worker's way needs only fetch.
const host = Deno;
delete globalThis.process;
delete globalThis.Deno;
globalThis.WorkerGlobalScope = Object;
globalThis.location = runtime("");
globalThis.fetch = async (url) => new Response(await host.readFile(new URL(url)), { headers: { "Content-Type": "application/wasm" } });

const { loadPyodide } = await import(runtime("pyodide.mjs"));
const pyodide = await loadPyodide({ indexURL: runtime("").href, env: { PYTHONHASHSEED: "0" } });
for (const name of new Set([...job.archives, job.numpy])) pyodide.FS.writeFile(name, host.readFileSync(name));
pyodide.runPython(host.readTextFileSync(new URL("compile.py", import.meta.url)));
pyodide.globals.get("main")(...[job.archives, job.numpy, job.imports].map((value) => pyodide.toPy(value)));
for (const name of job.archives) host.writeFileSync(`${name}.bytecode`, pyodide.FS.readFile(`${name}.bytecode`));
host.exit(0);
