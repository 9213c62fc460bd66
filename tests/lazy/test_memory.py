"""Running out of memory, long chains, a growing heap, and work that is cut short."""

import asyncio
import contextlib
import gc
import sys

import numpy as np
import pytest
from gl_faults import gpu_with_room
from webgl_device import current_device

import pywebgl as pw
from pywebgl import nn, optim
from pywebgl._arrays import core

pytestmark = pytest.mark.browser

MB = 2**20
X = np.arange(1, 65, dtype=np.float32)
assert_equal = np.testing.assert_array_equal


def megabytes(count, value=1):
    return np.full(count * MB // 4, value, np.float32)


def bytes_in_use():
    gc.collect()
    current_device().pool.empty()
    return pw.stats()["gpu_bytes"]


@contextlib.contextmanager
def budget(room):
    pw.set_memory_limit(bytes_in_use() + room)
    try:
        yield
    finally:
        pw.set_memory_limit(None)


shortages = pytest.mark.parametrize("shortage", [budget, gpu_with_room])


@shortages
def test_spares_and_garbage_give_way_first(shortage):
    with shortage(10 * MB):
        for size in (6, 7, 5, 8):
            cycle = [pw.asarray(megabytes(size, size))]
            cycle.append(cycle)
            assert cycle[0][-1].item() == size
            del cycle


@shortages
def test_a_failed_allocation_leaves_arrays_whole(shortage):
    uploaded = pw.asarray(X)
    queued, lazy = pw.compile(lambda x: x + x)(uploaded), uploaded + 1
    with shortage(MB):
        large = pw.broadcast_to(uploaded, (2**14, 64)) + 1
        for attempt in (lambda: pw.asarray(megabytes(2)), large.numpy):
            with pytest.raises(MemoryError, match="more bytes of GPU memory"):
                attempt()
        assert_equal([uploaded.numpy(), queued.numpy(), lazy.numpy()], [X, X + X, X + 1])
    assert_equal(large.numpy()[-1], X + 1)


@shortages
@pytest.mark.parametrize("wrap", [pw.compile, lambda step: step], ids=["compiled", "plain"])
def test_a_step_that_does_not_fit_changes_nothing(shortage, wrap):
    weights = pw.asarray(megabytes(2))
    opt = optim.SGD([weights], lr=0.25)
    step = wrap(lambda: opt.step([weights + weights]))
    with shortage(MB):
        with pytest.raises(MemoryError):
            step()
        assert_equal(weights.numpy(), 1)
    step()
    assert_equal(weights.numpy(), 0.5)


class Cache(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("rows", np.zeros((1024, 1024), np.float32))

    def forward(self, at, row):
        self.rows[at] = row


def test_a_module_writes_in_place_and_yet_all_or_nothing():
    cache, row = Cache(), pw.asarray(np.ones(1024, np.float32))
    cache(0, row)
    with budget(MB):  # no room for a copy
        cache(1, row * 2)
        with pytest.raises(MemoryError):
            cache(2, pw.cumsum(row[:, None] * row, axis=0)[-1])
    assert_equal(cache.rows.numpy()[:4, 0], [1, 2, 0, 0])


@pytest.mark.no_draws
def test_an_impossible_array_is_refused_before_any_draw():
    x = pw.asarray(X)
    before = pw.stats()
    for size in (2**28, 1100 * MB // 4, 2**31 - 64, 2**40):  # a texture of 1 GiB would end the context
        with pytest.raises(MemoryError):
            (pw.ones((size // 64, 1)) + x).numpy()
    assert pw.stats()["draws"] == before["draws"]
    assert pw.stats()["gpu_bytes"] <= before["gpu_bytes"]
    assert_equal(x.numpy(), X)


@pytest.mark.one_driver
async def test_transfers_that_are_cut_into_parts():
    """Each is past the 32 MB that cross at once."""
    values = np.arange(9 * MB + 5, dtype=np.int32)
    x = pw.asarray(values)
    assert np.array_equal(x.numpy(), values)
    for found, expected in zip(
        await core.read_async([x[:3], x, x[-2:]]), [values[:3], values, values[-2:]], strict=True
    ):
        assert np.array_equal(found, expected)


@pytest.mark.no_draws
@pytest.mark.slow
@pytest.mark.parametrize(("dtype", "size"), [(np.float32, 960 * MB), (np.uint8, 256 * MB)])
def test_the_largest_arrays_make_the_round_trip(dtype, size):
    x = pw.asarray(np.full(size // np.dtype(dtype).itemsize, 7, dtype))
    found = x.numpy()
    assert found.min() == found.max() == 7


@pytest.mark.parametrize("first", ["read", "awaited reads", "old read", "upload"])
async def test_a_shortage_that_shows_late_spoils_only_recent_arrays(first):
    old = pw.asarray(X)
    shifted = pw.compile(lambda x: x + (old + 1))
    assert_equal(old.numpy(), X)
    with gpu_with_room(0):
        spoilt = [shifted(old), shifted(old)]
        current_device().flush()
    if first == "awaited reads":
        results = await asyncio.gather(*(x.numpy_async() for x in [old, *spoilt]), return_exceptions=True)
        assert_equal(results[0], X)
        assert [type(result) for result in results[1:]] == [MemoryError] * 2
    elif first == "old read":
        assert_equal(old.numpy(), X)
    elif first == "upload":
        assert_equal(pw.asarray(megabytes(1)).numpy(), 1)
    for read in (spoilt[0].numpy, spoilt[0].numpy, (spoilt[1] + 1).numpy):
        with pytest.raises(MemoryError, match="ran out of memory"):
            read()
    assert_equal(shifted(old).numpy(), 2 * X + 1)


@pytest.mark.no_draws
@pytest.mark.parametrize(("limit", "error"), [(-1, ValueError), (np.nan, ValueError), ("1 GB", TypeError)])
def test_a_limit_is_a_number_of_bytes(limit, error):
    with pytest.raises(error, match="set_memory_limit"):
        pw.set_memory_limit(limit)


@pytest.mark.parametrize("length", [5_000, pytest.param(100_000, marks=pytest.mark.slow)])
def test_a_long_lazy_chain_stays_small(length):
    x, view = pw.asarray(X), pw.asarray(X.reshape(8, 8))
    with budget(2**16):
        objects = len(gc.get_objects())
        for _ in range(length):
            x = x + 1
        assert len(gc.get_objects()) - objects < 4_000
        assert_equal(x.numpy(), X + length)
        for _ in range(length):
            view = view.T
        assert_equal(view.numpy().ravel(), X)
    del view  # which frees a chain of steps, and must not recurse


@pytest.mark.no_draws
def test_a_long_traced_chain_is_freed_without_recursion():
    def chain(x):
        for _ in range(2_500):
            x = x.T + 1
        raise LookupError(x.shape)

    with pytest.raises(LookupError):
        pw.compile(chain)(X)
    gc.collect()
    assert_equal(pw.asarray(X).numpy(), X)


def test_a_lazy_chain_does_not_hoard_its_inputs():
    total, shifted = pw.zeros(MB // 4), pw.compile(lambda x: x + 1)
    with budget(50 * MB):
        for step in range(70):
            batch = pw.asarray(megabytes(1, step))
            total = total + (batch if step % 2 else shifted(batch))
        assert_equal(total.numpy(), sum(range(70)) + 35)


@pytest.mark.one_driver
@pytest.mark.parametrize(("limit", "count"), [(None, 100), (8 * MB, 30)])
def test_small_results_do_not_keep_their_batches(limit, count):
    weights, losses, peaks = pw.asarray(np.ones((512, 4), np.float32)), [], []
    start = most = bytes_in_use()
    with budget(limit) if limit else contextlib.nullcontext():
        for step in range(count):
            batch = pw.asarray(megabytes(1, step).reshape(512, 512))
            losses.append((batch @ weights).mean())
            peaks.append(batch.max())  # neither result holds the batch alone
            most = max(most, pw.stats()["gpu_bytes"])
        assert [x.item() for x in losses] == [512 * step for step in range(count)]
        assert [x.item() for x in peaks] == list(range(count))
    assert most - start < 48 * MB


@pytest.mark.one_driver
@pytest.mark.parametrize("wrap", [pw.compile, lambda step: step], ids=["compiled", "plain"])
def test_small_results_do_not_keep_old_weights(wrap):
    weights, sums = pw.asarray(megabytes(1, 0)), []
    opt = optim.SGD([weights], lr=1)
    step = wrap(lambda: opt.step([pw.full(weights.shape, -1.0)]))
    with budget(10 * MB):
        for _ in range(30):
            step()
            sums.append(weights[:4].sum())
        assert [x.item() for x in sums] == [4 * (step + 1) for step in range(30)]


@pytest.mark.no_draws
async def test_transfers_survive_the_heap_growing():
    import pyodide_js

    def heap():
        return pyodide_js._module.HEAP8.length

    values = np.arange(MB, dtype=np.int32)
    x = pw.asarray(values)
    pending = asyncio.ensure_future(x.numpy_async())
    await asyncio.sleep(0)
    before, ballast = heap(), []
    while heap() == before:
        ballast.append(np.empty(8 * MB, np.uint8))
    assert not pending.done()
    assert_equal(await pending, values)
    assert_equal(x.numpy(), values)
    assert_equal(pw.asarray(values[::-1]).numpy(), values[::-1])


async def test_cancelled_awaits_leave_the_library_usable():
    x = pw.asarray(X)
    for turns in range(4):
        scaled = pw.compile(lambda x, power=turns + 1: x * pw.prod(pw.stack([x * 0 + 2] * power), axis=0))
        tasks = [asyncio.ensure_future(work) for work in (scaled.warm_up(x), (x + turns).numpy_async())]
        for _ in range(turns):
            await asyncio.sleep(0)
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        assert_equal(await scaled(x).numpy_async(), X * 2 ** (turns + 1))


@contextlib.contextmanager
def interrupt_at(line):
    """Raise KeyboardInterrupt, as a notebook's stop button does, at that line of the backend's work."""
    lines = [0]

    def count(frame, event, _):
        if event == "line":
            lines[0] += 1
            if lines[0] == line:
                raise KeyboardInterrupt
        return count

    def enter(frame, *_):
        code = frame.f_code
        watched = code.co_filename.endswith(("context.py", "textures.py", "backend.py", "stream.py"))
        return count if watched and not code.co_qualname.startswith("Texture.") else None

    sys.settrace(enter)
    try:
        with contextlib.suppress(KeyboardInterrupt):
            yield lines
    finally:
        sys.settrace(None)


def test_an_interrupt_at_any_line_loses_and_repeats_no_work():
    advance, state = pw.compile(lambda x: x + 1), pw.asarray(X)

    def attempt(line):
        nonlocal state
        for _ in range(3):  # queued draws that reuse each other's textures
            state = advance(state)
        with interrupt_at(line) as lines:
            advance(pw.asarray(X)).numpy()
            current_device().pool.empty()
        return lines[0]

    lines = [attempt(0), attempt(0)][1]
    for done, line in enumerate(range(1, lines + 1), 3):
        attempt(line)
        assert_equal(state.numpy(), X + 3 * done)
