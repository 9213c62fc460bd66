"""How awaited work waits, in counts of timers and polls."""

import asyncio
import contextlib

import numpy as np
import pytest
from webgl_device import current_device

import pywebgl as pw
from pywebgl._browser import run_script

pytestmark = [pytest.mark.browser, pytest.mark.one_driver]

# The driver seems busy for so many polls. Timers are noted, and with `hidden` they never fire.
_WATCH = """(gl, busy, hidden) => {
  const [own, realTimer] = [{ ...gl }, setTimeout], seen = { polls: 0, fences: 0, timers: [] };
  const wrap = (name, wrapper, real = gl[name].bind(gl)) => (gl[name] = (...args) => wrapper(real, ...args));
  const isBusy = () => seen.polls++ < busy;
  wrap("fenceSync", (real, ...args) => (seen.fences++, real(...args)));
  // After that it says at once that it is done, and the read that follows does the waiting.
  wrap("clientWaitSync", () => (isBusy() ? gl.TIMEOUT_EXPIRED : gl.ALREADY_SIGNALED));
  wrap("getProgramParameter", (real, program, name) => (name === 0x91b1 ? !isBusy() : real(program, name)));
  globalThis.setTimeout = (wake, delay) => {
    if (!delay) return realTimer(wake);  // Pyodide's event loop, in a WebKit worker
    seen.timers.push(delay);
    if (!hidden) realTimer(wake);
  };
  if (hidden) Object.defineProperty(document, "hidden", { value: true, configurable: true });
  seen.stop = () => {
    globalThis.setTimeout = realTimer;
    if (hidden) delete document.hidden;
    for (const name of ["fenceSync", "clientWaitSync", "getProgramParameter"]) {
      name in own ? (gl[name] = own[name]) : delete gl[name];
    }
  };
  return seen;
}"""


@contextlib.contextmanager
def watching(busy, hidden=False):
    seen = run_script(_WATCH)(current_device().player.gl, busy, hidden)
    try:
        yield seen
    finally:
        seen.stop()


async def read():
    assert (await (pw.asarray([1, 2]) + 1).numpy_async()).tolist() == [2, 3]


async def test_short_work_is_awaited_without_a_timer():
    with watching(busy=4) as seen:
        await read()
    assert (seen.polls, list(seen.timers)) == (5, [])


async def test_linking_is_awaited_without_a_timer():
    twice = pw.compile(lambda x: (x ^ 5) - (x & 3) * x)
    with watching(busy=4) as seen:
        await twice.warm_up(pw.asarray(np.int16([1, 2])))
    assert seen.polls > 5 and list(seen.timers) == []


async def test_long_work_is_polled_rarely_and_found_soon_after_its_end():
    with watching(busy=200) as seen:
        await read()
    pauses = np.array(list(seen.timers))
    assert pauses.sum() > 2000, "200 polls last for two seconds of work"
    assert (pauses[1:] <= 1 + pauses.cumsum()[:-1] / 20).all()


@pytest.mark.main_thread
async def test_a_hidden_tab_does_not_wait_for_its_timers():
    with watching(busy=20, hidden=True) as seen:
        await read()
    assert seen.polls == 21


async def test_only_a_read_with_work_before_it_waits_for_a_fence():
    x, y = pw.asarray([1, 2]) + 1, pw.asarray([5, 6])
    await x.numpy_async()
    with watching(busy=1) as seen:
        assert (await y.numpy_async()).tolist() == [5, 6]
        assert seen.fences == 0
        assert (await (y + 1).numpy_async()).tolist() == [6, 7]
        assert seen.fences == 1
        await pw.from_image(run_script("new ImageData(2, 1)"), channels=4).numpy_async()
        assert seen.fences == 2


async def test_other_tasks_run_between_reads_that_have_nothing_to_wait_for():
    x = pw.asarray([1, 2]) + 1
    await x.numpy_async()
    other = asyncio.ensure_future(asyncio.sleep(0))
    for _ in range(5):
        await x.numpy_async()
    assert other.done()
