// Keeps a built site for visits without a connection. A page loads this file, which registers itself as the
// site's service worker. A visit gets the files of one build, and each is checked against its hash in the list.
(() => {
  const SCRIPT = globalThis.document?.currentScript.src ?? location.href;
  const TOP = new URL(".", SCRIPT).href;

  async function register() {
    const { serviceWorker } = navigator;
    const present = await serviceWorker.getRegistration();
    const other = present?.installing ?? present?.waiting ?? present?.active;
    if (other && !other.scriptURL.endsWith("/pywebgl-offline.js")) return; // the site has a worker of its own
    const { installing, waiting, active } = await serviceWorker.register(`${TOP}pywebgl-offline.js`, { updateViaCache: "none" });
    const worker = installing ?? waiting ?? active;
    worker.postMessage([]);
    // The worker does not see what a first visit fetched before it was there.
    const missed = (entries) => entries.getEntries().filter((entry) => !entry.workerStart && entry.name.startsWith(TOP));
    new PerformanceObserver((entries) => missed(entries).length && worker.postMessage(missed(entries).map(({ name }) => name)))
      .observe({ type: "resource", buffered: true });
  }

  // Plain HTTP and some private windows have no service workers. The site then works only online.
  if (globalThis.document) return void register().catch(() => {});

  const STORE = `pywebgl-site ${TOP}`;
  const [LIST, STATE] = [`${TOP}pywebgl-offline.json`, `${TOP}pywebgl-offline.json?state`];
  const PATIENCE_MS = 4000; // for the list, before the stored build is used
  const STALL_MS = 20_000;
  const UPLOAD_MS = 600_000; // how long a host may take to receive all files of a build

  // `current` is the list of the newest build that is stored, and `pages` has the list of each page or worker
  // that began under an older one. `flawed` says since when a newer build's files have not matched its list.
  const empty = () => ({ current: null, pages: {}, flawed: null });
  let state = null;
  const loaded = caches.match(STATE, { cacheName: STORE }).then((kept) => kept?.json()).catch(() => null).then((kept) => (state = kept ?? empty()));
  const put = async (key, response) => (await caches.open(STORE)).put(key, response);
  const save = () => put(STATE, new Response(JSON.stringify(state)));

  const address = (path) => TOP + path.split("/").map(encodeURIComponent).join("/");
  const keyOf = (path, { sha256 }) => `${address(path)}?${sha256}`;
  const stored = (path, file) => caches.match(keyOf(path, file), { cacheName: STORE }).catch(() => undefined);
  const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
  const problem = (name, message) => Object.assign(new Error(message), { name });

  // The host's list of files: null if the site is gone, and undefined if the host does not answer.
  async function hostsList() {
    try {
      const response = await fetch(LIST, { cache: "no-store", signal: AbortSignal.timeout(PATIENCE_MS) });
      if (response.status === 429 || response.status >= 500) return undefined;
      const text = await response.text();
      if (!response.ok || !text.startsWith("{")) return null;
      return JSON.parse(text);
    } catch {
      return undefined;
    }
  }

  async function store(path, file, response, onBytes = () => {}) {
    if (response.status !== 200) throw problem(response.status < 500 ? "Mismatch" : "Unreachable", `${path}: HTTP ${response.status}`);
    const pieces = [];
    for (let reader = response.body.getReader(), piece; (piece = (await reader.read()).value); onBytes()) pieces.push(piece);
    const body = new Blob(pieces);
    const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", await body.arrayBuffer()));
    if (Array.from(digest, (byte) => byte.toString(16).padStart(2, "0")).join("") !== file.sha256) {
      throw problem("Mismatch", `${path} is not the file that was built`);
    }
    // The host's headers stay, such as its policies. The browser's own caches must ask this worker each time.
    const headers = new Headers(response.headers);
    for (const name of ["Content-Encoding", "Vary"]) headers.delete(name);
    headers.set("Content-Length", body.size);
    headers.set("Cache-Control", "no-cache");
    await put(keyOf(path, file), new Response(body, { headers })).catch((error) => Promise.reject(problem("Full", error.message)));
  }

  async function ensure(path, file, signal, onBytes) {
    if (await stored(path, file)) return;
    const get = async (cache) => store(path, file, await fetch(address(path), { cache, signal }), onBytes);
    // The page has just fetched most files, and the browser may still have those.
    await get("force-cache").catch((error) => (error.name === "Full" ? Promise.reject(error) : get("reload")));
  }

  async function storeAhead(list) {
    const life = new AbortController();
    let timer;
    const onBytes = () => (clearTimeout(timer), (timer = setTimeout(() => life.abort(), STALL_MS)));
    const waiting = Object.entries(list.files).filter(([, file]) => file.ahead);
    async function work() {
      while (waiting.length && !life.signal.aborted) await ensure(...waiting.pop(), life.signal, onBytes);
      life.signal.throwIfAborted();
    }
    onBytes();
    const workers = Array.from({ length: 6 }, work);
    try {
      await Promise.all(workers);
    } finally {
      life.abort();
      clearTimeout(timer);
      await Promise.allSettled(workers);
    }
  }

  async function forget() {
    state = empty();
    await caches.delete(STORE).catch(() => {});
  }

  // Makes `list` the current build once its files are stored. Until then the last one stays whole.
  async function adopt(list, arriving) {
    if (list.build === state.current?.build) return;
    try {
      await storeAhead(list);
      const pages = {};
      for (const { id } of await clients.matchAll({ type: "all" })) {
        if (id !== arriving && (state.pages[id] ?? state.current)) pages[id] = state.pages[id] ?? state.current;
      }
      state = { current: list, pages, flawed: null };
      await save().catch((error) => Promise.reject(problem("Full", error.message)));
      await tidy();
    } catch (error) {
      console.warn(`pywebgl: this build is not kept for offline use: ${error.message}`);
      if (error.name === "Full") return forget();
      if (error.name !== "Mismatch" || !state.current) return;
      // Either the build is still being uploaded, or the host changes files and they will never match.
      if (state.flawed?.build !== list.build) state.flawed = { build: list.build, since: Date.now() };
      await (Date.now() - state.flawed.since > UPLOAD_MS ? forget() : save().catch(forget));
    }
  }

  async function tidy() {
    const lists = [state.current, ...Object.values(state.pages)];
    const used = new Set([STATE, ...lists.flatMap(({ files }) => Object.entries(files).map(([path, file]) => keyOf(path, file)))]);
    const cache = await caches.open(STORE);
    for (const request of await cache.keys()) if (!used.has(request.url)) await cache.delete(request);
  }

  // Closed pages no longer hold their build's files.
  async function releaseClosed() {
    const ids = Object.keys(state.pages);
    const open = new Set((await clients.matchAll({ type: "all" })).map(({ id }) => id));
    if (ids.every((id) => open.has(id))) return;
    for (const id of ids) if (!open.has(id)) delete state.pages[id];
    await save().then(tidy).catch(() => {});
  }

  let turn = loaded;
  const inTurn = (work) => (turn = turn.then(work).catch(() => {}));

  async function update(arriving) {
    const list = await hostsList();
    if (list === null) await Promise.all([forget(), registration.unregister()]);
    else if (list) await adopt(list, arriving);
  }

  function pathOf(url) {
    try {
      return decodeURIComponent(url.slice(TOP.length).split(/[?#]/)[0]).replace(/(^|\/)$/, "$1index.html");
    } catch {
      return "";
    }
  }

  async function part(response, range) {
    const [, first, last] = /^bytes=(\d*)-(\d*)$/.exec(range) ?? [];
    if (!first && !last) return response;
    const [body, headers] = [await response.blob(), new Headers(response.headers)];
    const start = first ? Number(first) : Math.max(body.size - last, 0);
    const end = first && last ? Math.min(Number(last) + 1, body.size) : body.size;
    if (start >= end) return new Response(null, { status: 416, headers: { "Content-Range": `bytes */${body.size}` } });
    headers.set("Content-Range", `bytes ${start}-${end - 1}/${body.size}`);
    headers.set("Content-Length", end - start);
    return new Response(body.slice(start, end), { status: 206, headers });
  }

  async function answer(event) {
    const { request, clientId, resultingClientId } = event;
    const isVisit = request.mode === "navigate";
    await loaded;
    if (isVisit && state.current) await inTurn(() => update(resultingClientId));
    const older = !isVisit && state.pages[clientId];
    if (older && resultingClientId) {
      state.pages[resultingClientId] = older; // a worker belongs to its page's build
      event.waitUntil(save().catch(() => {}));
    }
    const [list, path] = [older || state.current, pathOf(request.url)];
    if (list && !Object.hasOwn(list.files, path)) return fetch(request);
    const kept = list && (await stored(path, list.files[path]));
    if (kept) return part(kept, request.headers.get("Range"));

    const newest = hostsList();
    if (list && (await newest) && (await newest).files[path]?.sha256 !== list.files[path].sha256) {
      return new Response("The site has changed since this page was opened. Reload it.", { status: 409 });
    }
    // The browser's own cache might have another build's file.
    const response = await fetch(request, { cache: "no-cache" });
    const copy = response.clone();
    const keeping = newest.then((list) => (list?.files[path] ? store(path, list.files[path], copy) : copy.body?.cancel()));
    event.waitUntil(keeping.catch(() => {}));
    return response;
  }

  async function keep(used) {
    await sleep(1000);
    await navigator.locks?.request(`pywebgl start ${TOP}`, () => {}); // pywebgl.mjs holds it while Python starts
    await inTurn(() => used.length || (state.current ? releaseClosed() : update()));
    // These may be large, so no visit waits for them.
    for (const path of used.map(pathOf)) if (state.current?.files[path]) await ensure(path, state.current.files[path]).catch(() => {});
  }

  addEventListener("install", () => skipWaiting());
  addEventListener("activate", (event) => event.waitUntil(clients.claim()));
  addEventListener("message", (event) => event.waitUntil(keep(event.data)));
  addEventListener("fetch", (event) => {
    const { method, url, cache, mode } = event.request;
    // Whoever asks for "no-store" keeps the file itself, as `pywebgl.models` does.
    if (method === "GET" && url.startsWith(TOP) && (cache !== "no-store" || mode === "navigate")) event.respondWith(answer(event));
  });
})();
