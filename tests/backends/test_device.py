"""The WebGL device: crossings, programs, textures and errors."""

import asyncio
import contextlib

import numpy as np
import pytest
from gl_faults import lose_context

import pywebgl as pw
from pywebgl._arrays import core
from pywebgl._arrays.elementwise.table import unary
from pywebgl._backends.webgl.kernels.glsl import literal
from pywebgl._ir import primitives as ir
from pywebgl._lazy.evaluate import evaluate

pytestmark = pytest.mark.browser


@contextlib.contextmanager
def counting():
    before, change = pw.stats(), {}
    yield change
    change.update({name: count - before[name] for name, count in pw.stats().items()})


@pytest.mark.main_thread
async def test_works_on_the_main_thread():
    y = pw.asarray([1.0, 2.0]) * 3
    assert (await y.numpy_async()).tolist() == y.numpy().tolist() == [3, 6]
    assert pw.info()["limits"]["texture_side"] >= 2048


def test_a_chain_is_one_draw_and_one_crossing():
    x = pw.asarray(np.arange(6, dtype=np.float32))
    (pw.maximum(x * 2 + 1, 4) - x).numpy()
    with counting() as change:
        assert (pw.maximum(x * 3 + 2, 9) - x).numpy().tolist() == [9, 8, 7, 8, 10, 12]
    assert (change["draws"], change["crossings"], change["programs"]) == (1, 1, 0)


def test_new_sizes_leave_programs_and_memory_bounded():
    with counting() as change:
        for side in range(10, 100):
            assert pw.asarray(np.ones((side, side), np.float32)).sum().item() == side * side
    assert change["programs"] <= 4
    assert change["gpu_bytes"] < 2**20


def test_a_new_batch_size_compiles_nothing():
    w, bias = pw.asarray(np.ones((8, 6), np.float32)), pw.asarray(np.ones(6, np.float32))
    layer = pw.compile(lambda x: pw.tanh(x @ w + bias))
    layer(np.ones((2, 8), np.float32))
    with counting() as change:
        for batch in (3, 8, 21):
            np.testing.assert_allclose(layer(np.zeros((batch, 8), np.float32)).numpy(), np.tanh(1), rtol=1e-5)
    assert (change["programs"], change["draws"]) == (0, 3)


def test_a_costly_result_that_is_still_held_is_not_computed_again():
    x = pw.asarray(np.ones((8, 8), np.float32))
    product = x @ x
    assert product.max().item() == 8
    with counting() as change:
        product.numpy()
    assert change["draws"] == 0


def test_an_upload_does_not_overwrite_what_queued_draws_read():
    double = pw.compile(lambda x: x * 2)
    results = [double(np.full(64, value, np.float32)) for value in range(8)]
    assert [result.numpy()[0] for result in results] == list(range(0, 16, 2))


def test_a_write_waits_for_its_position():
    """Mesa 22's vertex stage does not, if that texture was an input before it was reused."""
    large, zero = pw.asarray(np.ones((1000, 1000), np.float32)), pw.asarray(np.int32(0))
    row, x = pw.asarray(np.ones((1, 8), np.float32)), pw.zeros((4096, 8))

    def computed(array):
        evaluate([array._node])
        return array

    for turn in range(8):
        computed(pw.sin(large * computed(zero + 4000)))
        at = computed(zero + turn)
        computed(row + 1)
        x = core.apply(ir.Update((0, 0), 0), x, row, at)
        assert np.flatnonzero(x.numpy()[:, 0]).tolist() == list(range(turn + 1))
        del at


@pytest.mark.parametrize("awaited", [False, True])
async def test_a_read_waits_for_a_draw_that_is_not_the_last(awaited):
    """Mesa 22 does not, if the texture was an input before it was reused."""
    x = np.ones((96, 96), np.float32)
    square = pw.compile(lambda x: x @ x)
    steps = pw.compile(lambda x: x + 1)
    for turn in range(20):
        given = pw.asarray(x * turn)
        others = [square(given)]
        del given
        wanted = steps(others[0])
        others.append(steps(others[0]))
        np.testing.assert_array_equal(
            await wanted.numpy_async() if awaited else wanted.numpy(), 96 * turn**2 + 1
        )


async def test_overlapping_reads_keep_their_own_results():
    arrays = [pw.asarray(np.full(64, value, np.int32)) + 1 for value in range(4)]
    results = await asyncio.gather(*(array.numpy_async() for array in arrays))
    assert [result[-1] for result in results] == [1, 2, 3, 4]


def test_freed_textures_are_reused_and_the_pool_is_capped():
    def use(megabytes):
        assert pw.asarray(np.ones(megabytes * 2**18, np.float32))[-1].item() == 1

    use(4)
    with counting() as change:
        for _ in range(5):
            use(4)
    assert change["gpu_bytes"] <= 0
    with counting() as change:
        for megabytes in range(1, 16):
            use(megabytes)
    assert change["gpu_bytes"] < 48 * 2**20  # of 120 that were asked for


def test_the_memory_limit_leaves_arrays_whole():
    x = pw.asarray([1, 2])
    pw.set_memory_limit(pw.stats()["gpu_bytes"] + 2**20)
    try:
        with pytest.raises(MemoryError, match="limit"):
            pw.ones(2**28).numpy()
        assert (x + 1).numpy().tolist() == [2, 3]
    finally:
        pw.set_memory_limit(None)


FLOATS = [
    0,
    -0.0,
    1,
    2.0,
    -3,
    0.1,
    1e-7,
    1e20,
    2**24 + 2,
    3.4028235e38,
    1e-45,
    -1e-40,
    np.inf,
    1000.00006,  # these two need 9 digits
    1000 + 3 / 2**14,
    -np.inf,
    np.nan,
]


@pytest.mark.parametrize(
    ("dtype", "numbers"),
    [("f4", FLOATS), ("i4", [0, -1, 2**31 - 1, -(2**31)]), ("u4", [0, 2**31, 2**32 - 1])],
)
def test_literals_are_exact_to_the_bit(dtype, numbers):
    expected = np.array(numbers, dtype)
    steps = "".join(
        f"r = select(equal(a, T({at})), T({literal(number, expected.dtype)}), r);\n"
        for at, number in enumerate(numbers)
    )
    pick = unary("pick", "", None, {"fiu": f"T r = a;\n{steps}return r;"})
    assert pick(np.arange(len(numbers), dtype=dtype)).numpy().tobytes() == expected.tobytes()


def test_a_refused_shader_shows_the_log_and_the_numbered_source():
    broken = unary("broken", "", None, {"f": "a + no_such_name"})
    for _ in range(2):
        with pytest.raises(pw.ShaderError, match=r"(?s)ERROR.*no_such_name.*\n +1 #version 300 es"):
            broken(pw.asarray([1.0, 2.0])).numpy()
    assert (pw.asarray([1.0]) + 1).item() == 2


@pytest.mark.no_draws
def test_backends_do_not_mix():
    with pytest.raises(ValueError, match="different backends"):
        pw.asarray([1.0]) + pw.asarray([1.0], device="numpy")


@pytest.mark.small_device
def test_arrays_larger_than_a_layer():
    x = np.arange(4344 * 4345, dtype=np.int32).reshape(4344, 4345)
    shifted = pw.asarray(x) + 1
    np.testing.assert_array_equal(shifted.numpy(), x + 1)
    assert shifted.max().item() == x.size


async def test_after_a_lost_context_old_arrays_raise_and_new_ones_work():
    weights = pw.asarray([1.0, 2.0])
    scale = pw.compile(lambda x: x * pw.sqrt(weights))
    before = scale(pw.asarray([3.0, 4.0]))
    lose_context()
    with pytest.raises(pw.ContextLostError):
        await before.numpy_async()
    for use in (before.numpy, (weights + 1).numpy, lambda: scale(pw.asarray([3.0, 4.0])).numpy()):
        with pytest.raises(pw.ContextLostError):
            use()
    lose_context()  # this time an upload is the first to notice
    weights[...] = pw.asarray([4.0, 9.0])
    assert scale(pw.asarray([3.0, 4.0])).numpy().tolist() == [6, 12]
