// Starts Python with this site's packages, in a page or a module worker.
const TOP = new URL(".", import.meta.url);
const [LOCK, WASM, LIBRARY] = ["pyodide/pyodide-lock.json", "pyodide/pyodide.asm.wasm", "pyodide/python_stdlib.zip"];
const MODULES = ["pyodide/pyodide.mjs", "pyodide/pyodide.asm.mjs"];
// Two packages need nothing of an installer but their files, which the browser unpacks while Pyodide arrives.
// A program imports few of pywebgl's many modules, so those stay in the wheel until they are imported.
const STAYS_PACKED = new Map([["numpy", () => false], ["pywebgl", (name) => /\.pyc?$/.test(name)]]);
const IMPORT_FROM_WHEEL = `
import importlib.machinery, importlib.util, json, sys, zlib

wheel, spans = wheel.to_bytes(), json.loads(spans)

class WheelLoader(importlib.machinery.SourceFileLoader):
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        base = f"{top}/{name.replace('.', '/')}"
        for file in (f"{base}/__init__.py", f"{base}.py"):
            if file in spans:
                return importlib.util.spec_from_file_location(name, file, loader=cls(name, file))

    def path_stats(self, path):
        return {"mtime": 0}

    def get_data(self, path):
        return zlib.decompress(wheel[slice(*spans[path])], -15) if path in spans else super().get_data(path)

class WheelFolder:  # for pkgutil, which lists a package's modules
    def __init__(self, path):
        if f"{path}/__init__.py" not in spans:
            raise ImportError(path)
        self.start, self.find_spec = f"{path}/", WheelLoader.find_spec

    def iter_modules(self, prefix=""):
        for file in spans:
            name = file.removeprefix(self.start).removesuffix("/__init__.py").removesuffix(".py")
            if name.isidentifier() and name != "__init__":
                yield prefix + name, file.endswith("/__init__.py")

sys.path_hooks.insert(0, WheelFolder)
sys.meta_path.insert(sys.meta_path.index(importlib.machinery.PathFinder), WheelLoader)
`;

const address = (path) => new URL(path, TOP).href;
const escaped = (path) => path.split("/").map(encodeURIComponent).join("/");
const failure = (path, cause) => Object.assign(new Error(`${path}: ${cause}`), { name: "DownloadError" });

/**
 * Pyodide, with NumPy, pywebgl and the packages that the site was built with. All files are fetched at once.
 * `packages` names more of the site's packages, and `onProgress(received, total)` is told of bytes.
 * `files` maps a name in Python's current folder to the file of the site that is to be there.
 * A file that is missing, cut short or damaged, or `stallSeconds` without a byte, gives a "DownloadError".
 * `fetch` downloads each file. Other options are those of `loadPyodide`.
 */
export function start({ packages = [], files = {}, onProgress = () => {}, stallSeconds = 60, fetch = globalThis.fetch, ...options } = {}) {
  const downloads = new Downloads(fetch, onProgress, stallSeconds);
  const started = Promise.race([boot(downloads, packages, files, options), downloads.failed]).finally(() => downloads.end());
  // The service worker waits for this lock before it stores the site, so that it takes no bandwidth from here.
  navigator.locks?.request(`pywebgl start ${TOP}`, { mode: "shared" }, () => started).catch(() => {});
  return started;
}

async function boot(downloads, more, files, options) {
  const lock = downloads.watch(LOCK, downloads.file(LOCK).bytes.then((bytes) => JSON.parse(new TextDecoder().decode(bytes))));
  const checked = (path) => downloads.checked(path, lock.then(({ tool }) => tool.pywebgl.files[path]));
  const core = new Map([WASM, LIBRARY].map((path) => [address(path), checked(path)]));
  const modules = MODULES.map((path) => downloads.watch(path, checked(path).bytes.then(imported)));

  const lockFileContents = await lock;
  const wheels = needed(lockFileContents, more).map(({ name, file_name }) => {
    const path = file_name.replace("../", "");
    const file = checked(path);
    const staysPacked = STAYS_PACKED.get(name);
    return { name, path, file, opened: staysPacked && downloads.watch(path, file.bytes.then((bytes) => open(bytes, staysPacked))) };
  });
  const contents = downloads.all(Object.values(files));
  const [{ loadPyodide }, { default: createPyodideModule }] = await Promise.all(modules);
  const indexURL = address("pyodide/");
  const pyodide = await answering(core, downloads.fail, () =>
    loadPyodide({ indexURL, packageBaseUrl: indexURL, lockFileContents, createPyodideModule, ...options }),
  );

  for (const { name, opened } of wheels.filter((wheel) => wheel.opened)) {
    place(pyodide, await opened);
    pyodide.loadedPackages[name] = "default channel";
  }
  pyodide.runPython("__import__('importlib').invalidate_caches()");
  await Promise.all([...core.values(), ...wheels.map(({ file }) => file)].map(({ bytes }) => bytes));
  const others = wheels.filter((wheel) => !wheel.opened);
  if (others.length) await install(pyodide, others, downloads.fail);
  const { FS, PATH } = pyodide;
  const names = Object.keys(files).map((name) => PATH.join(FS.cwd(), name));
  for (const [at, bytes] of (await contents).entries()) {
    FS.mkdirTree(PATH.dirname(names[at]));
    FS.writeFile(names[at], bytes, { canOwn: true });
  }
  return pyodide;
}

// An `import` of an address would give no sign of progress, and no cause of failure.
function imported(source) {
  const url = URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
  return import(url).finally(() => URL.revokeObjectURL(url));
}

// The lock file's entries for what every start installs, for `more`, and for what those depend on.
function needed({ packages, tool }, more) {
  const names = new Set([...tool.pywebgl.start, ...more.map((name) => name.toLowerCase().replace(/[-_.]+/g, "-"))]);
  for (const name of names) {
    if (!packages[name]) throw new Error(`This site has no package "${name}". It has ${Object.keys(packages).join(", ")}.`);
    for (const other of packages[name].depends) names.add(other);
  }
  return [...names].map((name) => packages[name]);
}

async function install(pyodide, wheels, fail) {
  const problems = [];
  const files = new Map(wheels.map(({ path, file }) => [address(path), file]));
  const callbacks = { messageCallback() {}, errorCallback: (text) => problems.push(text) };
  await answering(files, fail, () => pyodide.loadPackage(wheels.map(({ name }) => name), callbacks));
  if (problems.length) throw new Error(`A package did not install:\n${problems.join("\n")}`);
}

// Pyodide fetches its files itself, one stage after another, and waits for ever if its WebAssembly fails.
// So while `work` runs, it is handed the responses that are already on their way, and that failure is caught.
async function answering(files, fail, work) {
  const [{ fetch }, { instantiateStreaming }] = [globalThis, WebAssembly];
  const answer = (globalThis.fetch = (url, ...rest) => {
    const file = files.get(String(url));
    files.delete(String(url));
    return file?.response ?? fetch(url, ...rest);
  });
  const wasm = files.get(address(WASM));
  const instantiate = (WebAssembly.instantiateStreaming = (source, ...rest) => {
    const instance = instantiateStreaming(source, ...rest);
    if (source === wasm?.response) instance.catch((error) => wasm.bytes.then(() => fail(error), fail));
    return instance;
  });
  try {
    return await work();
  } finally {
    if (globalThis.fetch === answer) globalThis.fetch = fetch;
    if (WebAssembly.instantiateStreaming === instantiate) WebAssembly.instantiateStreaming = instantiateStreaming;
  }
}

class Downloads {
  #life = new AbortController();
  #waiting = new Set();
  #received = 0;
  #total = 0;
  #quietSeconds = 0;

  constructor(fetch, onProgress, stallSeconds) {
    Object.assign(this, { fetch: fetch.bind(globalThis), onProgress });
    this.failed = new Promise((_, reject) => (this.fail = reject));
    // Ticks are counted, not time, so that a busy thread or a laptop's sleep is no stall.
    this.clock = setInterval(() => {
      const [first] = this.#waiting;
      if (first && ++this.#quietSeconds > stallSeconds) this.fail(failure(first.path, `nothing came for ${stallSeconds} s`));
    }, 1000);
  }

  end() {
    clearInterval(this.clock);
    this.#life.abort();
  }

  // `promise`, whose failure or stall ends the start-up and is put down to `path`.
  watch(path, promise) {
    const entry = { path };
    this.#waiting.add(entry);
    const watched = promise.catch((error) => Promise.reject(error.name === "DownloadError" ? error : failure(path, error.message)));
    watched.then(() => this.#waiting.delete(entry), this.fail);
    return watched;
  }

  // A file as a `response` that is still arriving, and as its `bytes`.
  file(path, onBytes = () => {}) {
    const response = this.watch(path, this.#open(path));
    const read = async (copy) => {
      const pieces = [];
      for (let reader = copy.body.getReader(), piece; (piece = (await reader.read()).value); ) {
        pieces.push(piece);
        this.#quietSeconds = 0;
        onBytes(piece.length);
      }
      return joined(pieces);
    };
    return { response, bytes: this.watch(path, response.then((original) => read(original.clone()))) };
  }

  // The bytes of many files. A browser refuses requests when thousands are waiting.
  all(paths) {
    const [contents, waiting] = [[], paths.entries()];
    const work = async () => {
      for (const [at, path] of waiting) contents[at] = await this.file(escaped(path)).bytes;
    };
    return Promise.all(Array.from({ length: 16 }, work)).then(() => contents, () => []); // `failed` has the cause
  }

  // As `file`, for one whose size and hash are `expected`.
  checked(path, expected) {
    expected.then(({ size }) => (this.#total += size), this.fail);
    const { response, bytes } = this.file(path, (length) => {
      this.#received += length;
      if (this.#total) this.onProgress(this.#received, this.#total);
    });
    const verify = async ([data, { size, sha256 }]) => {
      if (data.length !== size) throw new Error(`it has ${data.length} bytes, and should have ${size}`);
      const digest = await crypto.subtle?.digest("SHA-256", data); // plain HTTP has none
      const hex = digest && Array.from(new Uint8Array(digest), (byte) => byte.toString(16).padStart(2, "0")).join("");
      if (hex && hex !== sha256) throw new Error("it is damaged, or belongs to another build");
      return data;
    };
    return { response, bytes: this.watch(path, Promise.all([bytes, expected]).then(verify)) };
  }

  async #open(path) {
    const response = await this.fetch(address(path), { signal: this.#life.signal, cache: "no-cache" });
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    // Not every host knows this type, and WebAssembly insists on it.
    const headers = { "Content-Type": "application/wasm" };
    const isMistyped = path === WASM && response.headers.get("Content-Type") !== headers["Content-Type"];
    return isMistyped ? new Response(response.body, { headers }) : response;
  }
}

function joined(pieces) {
  const whole = new Uint8Array(pieces.reduce((length, piece) => length + piece.length, 0));
  pieces.reduce((at, piece) => (whole.set(piece, at), at + piece.length), 0);
  return whole;
}

// Where each file lies in a wheel, which is a zip file without a comment.
function* members(wheel) {
  const [view, decoder] = [new DataView(wheel.buffer), new TextDecoder()];
  const [short, long] = [(at) => view.getUint16(at, true), (at) => view.getUint32(at, true)];
  for (let left = short(wheel.length - 12), at = long(wheel.length - 6); left--; ) {
    const name = decoder.decode(wheel.subarray(at + 46, at + 46 + short(at + 28)));
    const header = long(at + 42);
    const first = header + 30 + short(header + 26) + short(header + 28);
    if (!name.endsWith("/")) yield { name, span: [first, first + long(at + 20)], isDeflated: short(at + 10) > 0 };
    at += 46 + short(at + 28) + short(at + 30) + short(at + 32);
  }
}

async function open(wheel, staysPacked) {
  const [packed, files] = [[], []];
  for (const { name, span, isDeflated } of members(wheel)) {
    if (!isDeflated) files.push([name, wheel.slice(...span)]);
    else if (staysPacked(name)) packed.push([name, span]);
    else files.push(inflate(wheel.subarray(...span)).then((bytes) => [name, bytes]));
  }
  return { wheel, packed, files: await Promise.all(files) };
}

async function inflate(packed) {
  const { readable, writable } = new DecompressionStream("deflate-raw");
  const writer = writable.getWriter();
  writer.write(packed).then(() => writer.close()).catch(() => {}); // the reader gets the error too
  const pieces = [];
  for (let reader = readable.getReader(), piece; (piece = (await reader.read()).value); ) pieces.push(piece);
  return pieces.length === 1 ? pieces[0] : joined(pieces);
}

function place({ FS, runPython, toPy }, { wheel, packed, files }) {
  const top = runPython("__import__('site').getsitepackages()[0]").replace("//", "/");
  for (const folder of new Set(files.map(([name]) => name.slice(0, name.lastIndexOf("/") + 1)))) FS.mkdirTree(`${top}/${folder}`);
  for (const [name, bytes] of files) FS.writeFile(`${top}/${name}`, bytes, { canOwn: true });
  if (!packed.length) return;
  const spans = JSON.stringify(Object.fromEntries(packed.map(([name, span]) => [`${top}/${name}`, span])));
  const globals = toPy({ __name__: "pywebgl_start", top, spans });
  globals.set("wheel", wheel);
  runPython(IMPORT_FROM_WHEEL, { globals, filename: "<pywebgl.mjs>" });
  globals.destroy();
}
