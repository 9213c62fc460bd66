"""Every elementwise function against NumPy, over special values and dense samples of each type."""

import elementwise_oracle as oracle
import numpy as np
import pytest
from elementwise_oracle import check, pairs, samples, special_values
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

import pywebgl as pw

pytestmark = pytest.mark.backends

FLOAT16 = pytest.param("float16", marks=pytest.mark.slow)
NARROW = [pytest.param(name, marks=pytest.mark.slow) for name in ("int16", "uint8", "uint16")]
UNARY = [
    pytest.param(name, marks=[pytest.mark.no_draws] * (name in ("real", "conj")))  # which are x itself
    for name in oracle.UNARY_EXACT + oracle.UNARY_CLOSE
]
INTEGERS = ["int32", "uint32", "int8", *NARROW]


@pytest.mark.parametrize("name", UNARY)
def test_unary_float32(name):
    line = np.linspace(-10, 10, 4001, dtype=np.float32)
    check(name, np.concatenate([special_values("float32"), line, samples("float32", 30_000)]))


@pytest.mark.slow
@pytest.mark.parametrize("name", UNARY)
def test_unary_on_every_float16(name):
    check(name, np.arange(2**16, dtype=np.uint16).view(np.float16))


@pytest.mark.parametrize("dtype", ["float32", FLOAT16])
@pytest.mark.parametrize("name", oracle.BINARY_EXACT + oracle.BINARY_CLOSE)
def test_binary_floats(name, dtype):
    check(name, *pairs(dtype, 30_000))


@pytest.mark.parametrize("name", ["nextafter", "add", "divide", "remainder", "pow", "less"])
def test_float16_is_rounded_after_each_function(name):
    check(name, *pairs("float16", 3_000))


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integers(dtype):
    a, b = pairs(dtype, 5_000)
    for name in oracle.BINARY_INTEGER:
        check(name, a, b)
    for name in oracle.UNARY_INTEGER:
        check(name, a)
    check("pow", a, np.maximum(b, 0))


def test_bools():
    a, b = pairs("bool", 7)
    for name in oracle.BINARY_INTEGER:
        if name != "subtract":
            check(name, a, b)
    for name in ("abs", "bitwise_invert", "logical_not", "isnan", "isfinite"):
        check(name, a)


def test_power_near_one_keeps_its_accuracy():
    rng = np.random.default_rng(0)
    base = (1 + rng.uniform(-0.3, 0.45, 30_000) * 10.0 ** rng.integers(-6, 1, 30_000)).astype(np.float32)
    base = base[base != 1]
    check("pow", base, (rng.uniform(-87, 88, base.size) / np.log(base)).astype(np.float32))


@pytest.mark.parametrize("name", ["sin", "cos", "tan"])
def test_trigonometry_next_to_zeros_and_poles(name):
    turns = np.concatenate([np.arange(1, 20_000), np.geomspace(2e4, 1e9, 10_000).round()])
    hardest = np.float32(16367173 * 2.0**72)  # no float32 is closer to a multiple of pi/2
    check(name, np.append((turns * (np.pi / 2)).astype(np.float32), hardest))


@pytest.mark.parametrize(
    ("name", "operands", "want"),
    [
        ("exp2", [np.arange(-126, 128)], 2.0 ** np.arange(-126, 128)),
        ("log2", [2.0 ** np.arange(-126, 128)], np.arange(-126, 128)),
        ("log10", [10.0 ** np.arange(11)], np.arange(11)),
        ("pow", [np.full(254, 2), np.arange(-126, 128)], 2.0 ** np.arange(-126, 128)),
        ("pow", [[-2, 0, 10, 3, 7], [3, 0, 10, 15, 1]], [-8, 1, 1e10, 3**15, 7]),
        ("cbrt", [np.arange(-99, 100) ** 3], np.arange(-99, 100)),
        ("hypot", [[3, 5, 0], [4, 12, -7]], [5, 13, 7]),
        ("exp", [[0]], [1]),
        ("log", [[1]], [0]),
        ("cos", [[0]], [1]),
        ("cosh", [[0]], [1]),
        ("erf", [[0, 6, -1000]], [0, 1, -1]),
        ("erfc", [[0, 1000, -1000]], [1, 0, 2]),
        ("tanh", [[44, 1000, -1000]], [1, 1, -1]),
        ("sigmoid", [[-1000, 0, 1000]], [0, 0.5, 1]),
        ("maximum", [[1, np.nan], [3, 1]], [3, np.nan]),
        ("divide", [[1, -1, 0], [0, 0, 0]], [np.inf, -np.inf, np.nan]),
        ("round", [[0.5, 1.5, 2.5, -2.5]], [0, 2, 2, -2]),
    ],
)
def test_results_that_are_exact(name, operands, want):
    got = getattr(pw, name)(*[pw.asarray(np.array(x, np.float32)) for x in operands])
    np.testing.assert_array_equal(got.numpy(), np.array(want, np.float32))


@pytest.mark.no_draws
@pytest.mark.parametrize("name", ["exp2", "log2", "log10", "cbrt", "pow"])
def test_the_numpy_backend_does_not_rely_on_float32_routines(name):
    """With AVX-512 they miss whole results. Elsewhere they are off in the last place only now and then."""
    operands = np.random.default_rng(0).uniform(0.1, 9, (1 + (name == "pow"), 30_000)).astype(np.float32)
    got = getattr(pw, name)(*[pw.asarray(x, device="numpy") for x in operands])
    np.testing.assert_array_equal(got.numpy(), oracle.expected(name, *operands))


def test_integers_are_not_held_as_floats():
    assert (pw.asarray([821892087]) * 2).numpy() == 1643784174


def test_special_values_survive_fusion():
    x = pw.asarray([1.0, -1.0, 0.0, np.inf, np.nan])
    inf, nan = np.inf, np.nan
    np.testing.assert_array_equal((x / 0).numpy(), [inf, -inf, nan, inf, nan])
    np.testing.assert_array_equal((x - x).numpy(), [0, 0, 0, nan, nan])
    np.testing.assert_array_equal((x / x).numpy(), [1, 1, nan, nan, nan])
    np.testing.assert_array_equal((x + -x).numpy(), [0, 0, 0, nan, nan])
    np.testing.assert_array_equal((x // x).numpy(), [1, 1, nan, nan, nan])
    np.testing.assert_array_equal((x * (1 / x)).numpy(), [1, 1, nan, nan, nan])
    np.testing.assert_array_equal((x * 0).numpy(), [0, 0, 0, nan, nan])
    np.testing.assert_array_equal((x == x).numpy(), [True, True, True, True, False])
    np.testing.assert_allclose(pw.exp(pw.log(x)).numpy(), [1, nan, 0, inf, nan])


@st.composite
def calls(draw):
    dtype = np.dtype(
        draw(st.sampled_from(["float32", "float16", "int32", "int16", "int8", "uint32", "uint16", "uint8"]))
    )
    if dtype.kind == "f":
        groups = oracle.UNARY_EXACT + oracle.UNARY_CLOSE, oracle.BINARY_EXACT + oracle.BINARY_CLOSE
    else:
        groups = oracle.UNARY_INTEGER, oracle.BINARY_INTEGER
    count = draw(st.integers(1, 2))
    shapes = draw(hnp.mutually_broadcastable_shapes(num_shapes=count, min_side=0, max_side=6, max_dims=4))
    elements = {"allow_subnormal": dtype == np.float16} if dtype.kind == "f" else None
    operands = [draw(hnp.arrays(dtype, shape, elements=elements)) for shape in shapes.input_shapes]
    return draw(st.sampled_from(groups[count - 1])), operands


def test_any_shapes_broadcast(driver):
    @settings(max_examples=1500 if driver == "numpy" else 40)
    @given(calls())
    def run(call):
        check(call[0], *call[1])

    run()


def test_floored_quotients_of_floats_are_exact():
    rng = np.random.default_rng(0)
    b = (rng.uniform(-1, 1, 30_000) * 10.0 ** rng.integers(-9, 9, 30_000)).astype(np.float32)
    multiples = b * (rng.uniform(-1, 1, b.size) * 2 ** rng.integers(1, 21, b.size)).round().astype(np.float32)
    np.testing.assert_array_equal(pw.floor_divide(pw.asarray(multiples), b).numpy(), multiples // b)
