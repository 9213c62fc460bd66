"""A fault at any GL call gives the right value or ContextLostError, and the library goes on."""

import asyncio
import contextlib
import random

import numpy as np
import pytest
from gl_faults import current_device, drop_context, fault_at, lose_context

import pywebgl as pw
from pywebgl._backends.webgl.tuning import Tuning
from pywebgl._browser import run_script
from pywebgl._lazy import state

pytestmark = pytest.mark.browser

X = np.arange(1, 65, dtype=np.float32).reshape(8, 8)
PIXELS = X.astype(np.uint8).reshape(4, 4, 4) | np.uint8([0, 0, 0, 255])

# Each prepares its arrays, and returns an action that checks its own results.
SCENARIOS = {}


def scenario(prepare):
    return SCENARIOS.setdefault(prepare.__name__, prepare)


def assert_equal(found, expected):
    np.testing.assert_array_equal(found, expected, strict=True)


@scenario
def upload():
    big = np.arange(2**18, dtype=np.int32)

    async def action():
        arrays = pw.asarray(X), pw.asarray(big)
        assert_equal(arrays[1].numpy(), big)
        assert_equal(arrays[0].numpy(), X)

    return action


@scenario
def compile_and_read():
    x = pw.asarray(X)

    async def action():
        assert_equal((x + 1).numpy(), X + 1)

    return action


@scenario
def replay():
    total, w = pw.asarray(X), pw.asarray(X)
    add = pw.compile(lambda x: total.__iadd__(x + (w + 1)))
    add(X).numpy()

    async def action():
        assert_equal([add(X), add(X)][1].numpy(), X + 3 * (2 * X + 1))

    return action


@scenario
def awaited_read():
    x = pw.asarray(X)

    async def action():
        assert_equal(await x.numpy_async(), X)

    return action


@scenario
def warm_up():
    double = pw.compile(lambda x: x + x)

    async def action():
        await double.warm_up(X)
        assert_equal(await double(X).numpy_async(), X + X)

    return action


@scenario
def pictures():
    source = run_script(f"new ImageData(Uint8ClampedArray.from({PIXELS.ravel().tolist()}), 4)")
    canvas = run_script("new OffscreenCanvas(1, 1)")

    async def action():
        frame = pw.from_image(source, channels=4)
        pw.draw(frame, canvas)
        assert_equal(frame.numpy(), PIXELS)
        assert canvas.getContext("2d").getImageData(0, 0, 4, 4).data.to_bytes() == PIXELS.tobytes()

    return action


@scenario
def profile():
    x = pw.asarray(X)

    async def action():
        with pw.profile() as blocking:
            assert_equal((x + 1).numpy(), X + 1)
        async with pw.profile() as awaited:
            assert_equal(await (x + 2).numpy_async(), X + 2)
        assert len(blocking.kernels) == len(awaited.kernels) == 1

    return action


@scenario
def tuning():
    state.backend.tuning = Tuning()
    square = pw.compile(lambda x: x @ x, tune=0.001)

    async def action():
        assert_equal(square(X).numpy(), X @ X)

    return action


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[pytest.mark.no_draws] * (name in ("upload", "awaited_read")))
        for name in SCENARIOS
    ],
)
@pytest.mark.parametrize("points", [3, pytest.param(15, marks=pytest.mark.slow)])
async def test_a_fault_at_a_seeded_call(name, points, driver, monkeypatch):
    monkeypatch.setattr(state.backend, "tuning", Tuning())

    async def attempt(call, fault):
        drop_context()
        old = pw.asarray(X)
        assert_equal(old.numpy(), X)
        action = SCENARIOS[name]()
        with fault_at(call, fault) as calls, contextlib.suppress(*[pw.ContextLostError] * (call >= 0)):
            await action()
        await asyncio.sleep(0.005)
        if fault == "exception" or not 0 <= call < calls[0]:
            assert_equal(old.numpy(), X)
        else:
            with pytest.raises(pw.ContextLostError):
                old.numpy()
        assert_equal(pw.asarray(X).numpy(), X)
        if fault == "exception":  # the same context, with its programs and pool
            await SCENARIOS[name]()()
        return calls[0]

    calls = await attempt(-1, "loss")
    seeded = random.Random(f"{name} {driver} {points}")
    for point in range(points):
        await attempt(seeded.randrange(calls), ("loss", "silent loss", "exception")[point % 3])


@pytest.mark.no_draws
@pytest.mark.parametrize("awaited", [False, True])
async def test_a_read_that_silently_does_nothing_raises(awaited):
    x = pw.asarray(X)
    with fault_at(0, "silent loss"), pytest.raises(pw.ContextLostError, match="was lost"):
        await x.numpy_async() if awaited else x.numpy()
    assert_equal(pw.asarray(X).numpy(), X)


@pytest.mark.parametrize("ignored", ["readPixels", "getBufferSubData"])
def test_the_layers_of_a_result_are_right_or_raise_when_a_call_of_their_read_does_nothing(ignored):
    product, gl = pw.asarray(X) @ pw.asarray(X), current_device().player.gl
    assert_equal(product.numpy(), X @ X)
    restore = run_script("(gl, name) => ((gl[name] = () => {}), () => delete gl[name])")(gl, ignored)
    try:
        with contextlib.suppress(pw.ContextLostError):
            assert_equal(product.numpy(), X @ X)
    finally:
        restore()
        drop_context()


@pytest.mark.no_draws
def test_a_silent_loss_is_not_taken_for_a_bad_shader():
    drop_context()
    x = pw.asarray(X)
    with fault_at(0, "silent loss"), pytest.raises(pw.ContextLostError):
        (x + 1).numpy()
    assert_equal(pw.asarray(X).numpy(), X)


@pytest.mark.no_draws
async def test_a_loss_during_awaited_reads_ends_them_all():
    reads = [asyncio.ensure_future(pw.asarray(X + step).numpy_async()) for step in range(3)]
    asyncio.get_running_loop().call_soon(lose_context)
    results = await asyncio.gather(*reads, return_exceptions=True)
    assert [type(result) for result in results] == [pw.ContextLostError] * 3


def test_work_that_needs_no_old_array_may_be_the_first_after_a_loss():
    for _ in range(20):  # more contexts than a page may have at once
        lose_context()
        assert_equal(pw.asarray(X).numpy(), X)
    lose_context()
    assert pw.arange(3).tolist() == [0, 1, 2]
    lose_context()
    assert pw.from_image(run_script("new ImageData(2, 1)")).tolist() == [[[0] * 3] * 2]


@pytest.mark.no_draws
def test_the_memory_limit_outlives_a_loss():
    pw.set_memory_limit(2**20)
    try:
        drop_context()
        assert pw.stats()["gpu_bytes"] == 0
        with pytest.raises(MemoryError, match="limit"):
            pw.asarray(np.ones(2**19, np.float32))
    finally:
        pw.set_memory_limit(None)
