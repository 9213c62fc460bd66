// Waits for what WebGL tells only when it is asked, and only between tasks: a fence, a link or a timer query.
// Timers alone will not do. One set by another is put off to 4 ms, and in a hidden tab to a second.
(() => {
  const QUICK_POLLS = 8;
  // Each pause is a 25th longer than the last, and so adds about that share to the whole wait.
  const [FIRST_PAUSE, GROWTH, LONGEST_PAUSE] = [1, 1.04, 16]; // in milliseconds

  const [channel, woken] = [new MessageChannel(), []];
  channel.port1.onmessage = () => woken.shift()();
  const nextTask = () => new Promise((resolve) => (woken.push(resolve), channel.port2.postMessage(0)));

  // A wait on shared memory is not slowed in a hidden tab. Nor are a worker's timers.
  let cell;
  function unslowed(milliseconds) {
    try {
      cell ??= new Int32Array(new WebAssembly.Memory({ initial: 1, maximum: 1, shared: true }).buffer);
      return [Atomics.waitAsync(cell, 0, 0, milliseconds).value];
    } catch {
      return []; // an older browser has only the timer
    }
  }

  function pause(milliseconds) {
    const timer = new Promise((resolve) => setTimeout(resolve, milliseconds));
    return globalThis.document?.hidden ? Promise.race([timer, ...unslowed(milliseconds)]) : timer;
  }

  async function until(ready) {
    for (let polls = 0; !ready(); polls++) {
      if (polls >= QUICK_POLLS) {
        await pause(Math.min(FIRST_PAUSE * GROWTH ** (polls - QUICK_POLLS), LONGEST_PAUSE));
      }
      await nextTask(); // after a pause too, so that the next timer is not one set by another
    }
  }

  return { nextTask, until };
})()
