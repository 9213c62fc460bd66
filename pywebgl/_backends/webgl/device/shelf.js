// Named sets of entries that outlast a visit. A store that is absent, full, corrupt or stuck is an empty one.
// A worker has no localStorage, and Cache Storage cannot be read without yielding, so both are used.
(() => {
  const NAME = "pywebgl-tuning";
  const ADDRESS = "https://pywebgl.invalid/tuning"; // only a key: it is never fetched
  const MOST_SETS = 4;
  const MOST_ENTRIES = 1000;
  const PATIENCE_MS = 2000;

  const entriesOf = (value) => (value?.constructor === Object ? Object.entries(value) : []);
  const newest = (entries, most) => Object.fromEntries(entries.slice(-most));

  function parsed(text) {
    try {
      return JSON.parse(text);
    } catch {
      return {};
    }
  }

  // What `added` names goes last, and so is the last to be dropped.
  function merged(sets, added) {
    const result = new Map(entriesOf(sets));
    for (const [name, entries] of entriesOf(added)) {
      const old = result.get(name);
      result.delete(name);
      result.set(name, newest([...entriesOf(old), ...entriesOf(entries)], MOST_ENTRIES));
    }
    return newest([...result], MOST_SETS);
  }

  function local(added) {
    try {
      const sets = parsed(localStorage.getItem(NAME));
      if (added) localStorage.setItem(NAME, JSON.stringify(merged(sets, added)));
      return sets;
    } catch {
      return {};
    }
  }

  async function cached(added) {
    try {
      // Reading makes no cache, so a page that never tunes stores nothing.
      const sets = parsed(await (await caches.match(ADDRESS, { cacheName: NAME }))?.text());
      if (added) await (await caches.open(NAME)).put(ADDRESS, new Response(JSON.stringify(merged(sets, added))));
      return sets;
    } catch {
      return {};
    }
  }

  let known = local();
  let work = cached().then((sets) => {
    known = merged(sets, known);
    shelf.complete = true;
  });
  const shelf = {
    complete: false,
    read: (name) => JSON.stringify(Object.fromEntries(entriesOf(known?.[name]))),
    add(name, text) {
      const added = { [name]: JSON.parse(text) };
      local(added);
      work = work.then(() => cached(added));
    },
    async settled() {
      let timer;
      const late = new Promise((resolve) => (timer = setTimeout(resolve, PATIENCE_MS, true)));
      if ((await Promise.race([work, late])) === true) {
        work = Promise.resolve();
        shelf.complete = true;
      }
      clearTimeout(timer);
    },
  };
  return shelf;
})();
