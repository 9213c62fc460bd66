"""Complex arrays, against NumPy in double precision."""

import copy
import itertools
import pickle
import subprocess
import sys

import numpy as np
import pytest

import pywebgl as pw
import pywebgl.nn.functional as F

ANALYTIC = (
    "sqrt exp exp2 expm1 log log2 log10 log1p sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh"
)
PLAIN = "negative positive conj real imag abs angle sign square reciprocal rint isnan isinf isfinite"
TYPES = [np.complex64, np.complex128]


def sample(*shape, seed=0, dtype=np.complex64):
    rng = np.random.default_rng(seed)
    return (rng.normal(size=shape) + 1j * rng.normal(size=shape)).astype(dtype)


def grid(values, dtype):
    return np.array([complex(x, y) for x, y in itertools.product(values, repeat=2)], dtype)


def agree(got, expected, tolerance=1e-5):
    assert got.shape == np.shape(expected)
    assert got.dtype.kind == np.asarray(expected).dtype.kind
    np.testing.assert_allclose(got.numpy(), expected, rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("name", [*ANALYTIC.split(), *PLAIN.split()])
def test_a_function_is_accurate_at_every_scale(name, dtype):
    sizes = [0.0, 1e-30, 1e-6, 0.3, 0.99, 1.0, 1.01, 2.5, 30, 89, 1e6, 1e20, float(np.finfo(dtype).max) * 0.9]
    z = grid([*sizes, *[-x for x in sizes]], dtype)
    if name == "exp2":
        z = z[abs(z) < 4]  # its angle is a rounded product
    with np.errstate(all="ignore"):
        wide = z.astype(np.clongdouble)
        expected = getattr(np, name)(wide)
        if name == "log1p":  # NumPy's loses the real part near 0
            expected = np.where(abs(z) < 1e-5, wide - wide**2 / 2 + wide**3 / 3, expected)
        fits = np.isfinite(expected.astype(dtype))
    got = getattr(pw, name)(pw.asarray(z, dtype)).numpy()
    if got.dtype == bool:
        np.testing.assert_array_equal(got, expected)
    else:
        info = np.finfo(dtype)
        np.testing.assert_allclose(got[fits], expected[fits], rtol=8 * info.eps, atol=info.tiny)


def has_the_special_values_of_c99(name):
    z = grid([0.0, -0.0, 0.5, -0.5, 1, -1, 2, -2, np.inf, -np.inf, np.nan], np.complex64)
    with np.errstate(all="ignore"):
        expected = getattr(np, name)(z)
    got = getattr(pw, name)(pw.asarray(z)).numpy()
    finite = np.isfinite(z)
    for ours, theirs in ((got.real, expected.real), (got.imag, expected.imag)):
        # The standard leaves open the sign of a part that goes with a NaN.
        loose = np.isnan(z) | np.isnan(expected)
        np.testing.assert_allclose(abs(ours[loose]), abs(theirs[loose]), 1e-5)
        np.testing.assert_allclose(ours[~loose], theirs[~loose], 1e-5)
        np.testing.assert_array_equal(np.signbit(ours[finite]), np.signbit(theirs[finite]))


@pytest.mark.parametrize(
    "name",
    [
        "sqrt",
        "exp",
        "log",
        "sin",
        "cos",
        "sinh",
        "cosh",
        "asin",
        "acos",
        "atan",
        "asinh",
        "acosh",
        "atanh",
    ],
)
def test_special_values_and_branch_cuts(name):
    has_the_special_values_of_c99(name)


@pytest.mark.backends
@pytest.mark.one_driver
@pytest.mark.parametrize("name", ["sqrt", "log", "exp"])
def test_special_values_in_shaders(name):
    has_the_special_values_of_c99(name)


@pytest.mark.backends
@pytest.mark.slow
@pytest.mark.one_driver
@pytest.mark.parametrize("name", ["sinh", "acos", "atanh"])
def test_special_values_in_long_shaders(name):
    has_the_special_values_of_c99(name)


def test_the_standards_special_values_of_tanh_and_expm1():
    inf, nan = np.inf, np.nan
    z = pw.asarray([complex(0, inf), complex(inf, 1), complex(inf, nan), complex(nan, 0), complex(1, inf)])
    got = pw.tanh(z).numpy()
    np.testing.assert_array_equal([got.real, got.imag], [[0, 1, 1, nan, nan], [nan, 0, 0, 0, nan]])
    far = pw.asarray([complex(50, inf), complex(-50, nan)])  # whose real part would otherwise round to ±1
    assert np.isnan(pw.tanh(far).numpy().real).all()
    assert np.isnan(pw.tan(pw.asarray(complex(inf, 50))).numpy().imag)
    got = pw.expm1(
        pw.asarray([complex(-inf, 1), complex(inf, 0), complex(-inf, nan), complex(nan, 0)])
    ).numpy()
    np.testing.assert_array_equal([got.real, got.imag], [[-1, inf, -1, nan], [0, 0, 0, 0]])


@pytest.mark.backends
def test_division_does_not_overflow():
    a = np.array([3e38 + 3e38j, 1e-30 + 2e-30j, 1 + 1j, 1e30 - 1e30j], np.complex64)
    b = np.array([3e38 - 3e38j, 2e-30 - 1e-30j, 1e30j, 2 + 1e30j], np.complex64)
    np.testing.assert_allclose(pw.asarray(a) / pw.asarray(b), a.astype(complex) / b, rtol=1e-6)


EXPRESSIONS = [
    "z * w - z / w + 2j",
    "(1 - 2j) * x + x / z",
    "z ** w + z ** 2 + z ** -3 + z ** 0.3 + 2 ** z + x ** 1j + (z * 0) ** w.real ** 2",
    "xp.where(x > 0, z, 1j)",
    "(z == z[0]) | (z != w) & (z < w) ^ (z >= 0) ^ (x == 1j)",
    "xp.maximum(z, w) + xp.fmin(z, w) + xp.clip(z, -1, 1)",
    "xp.round(z * 10, 1) + xp.nan_to_num(z)",
    "xp.isclose(z, z + 1e-7j)",
    "z.T[::-2, None].reshape(-1)",
    "z[[2, 0], 1:] + z[x > 0].sum()",
    "xp.concat([z, x, w]) + xp.roll(xp.tile(z, (3, 1)), 2)",
    "xp.pad(z, 1, constant_values=1j) + xp.pad(z, 1, mode='reflect')",
    "xp.tril(z) + xp.eye(3, 5, dtype=z.dtype) + xp.full((3, 5), 2j) + xp.ones_like(z) + xp.zeros(5, z.dtype)",
    "z.sum(0) + z.mean(0) + z.prod(0) + z.prod() + z[:0].prod() + z[:0].sum()",
    "z.var(1, ddof=1) + z.std()",
    "z.max(0) + xp.round(z).min() + xp.round(z).argmax(0)",
    "xp.cumsum(z, 1) + xp.cumprod(z, 1) + xp.diff(z, prepend=0)",
    "z @ w.T + x @ z.T + z @ x.T + z[0] @ w[0]",
    "xp.vecdot(z, w) + xp.einsum('ij,kj->i', z, w) + xp.tensordot(z, w) + xp.trace(z)",
    "xp.sort(xp.round(z), axis=None)",
    "xp.argsort(xp.round(z), stable=True)",
    "xp.unique(xp.round(z))",
    "xp.isin(xp.round(z), [0j, 1, 1j])",
    "xp.searchsorted(xp.sort(xp.round(z[0])), xp.round(w))",
    "z.astype(bool) & xp.any(z) & (xp.count_nonzero(z.real * 1j) == 15)",
    "xp.linspace(1j, 2 - 1j, 5, dtype=z.dtype)",
    "xp.linspace(z[0, 0], 3, 5) + xp.arange(5, dtype=z.dtype)",
    "xp.nansum(z) + xp.nanmean(z) + xp.average(z, weights=abs(x)) + xp.median(z)",
]


def matches_numpy(expression, dtype):
    host = {"z": sample(3, 5, dtype=dtype), "w": sample(3, 5, seed=1, dtype=dtype)}
    host["x"] = sample(3, 5, seed=2, dtype=dtype).real
    ours = {name: pw.asarray(value, value.dtype) for name, value in host.items()}
    expected = eval(expression, {"xp": np, **host})
    agree(eval(expression, {"xp": pw, **ours}), expected, 100 * np.finfo(dtype).eps)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("expression", EXPRESSIONS)
def test_an_expression(expression, dtype):
    matches_numpy(expression, dtype)


@pytest.mark.backends
@pytest.mark.one_driver
@pytest.mark.parametrize("expression", ["z * w + z.T[::-1].T @ (w.T @ x)", "xp.cumprod(z, 1)"])
def test_an_expression_in_shaders(expression):
    matches_numpy(expression, np.complex64)


def test_types():
    assert pw.asarray([1j]).dtype == pw.asarray(1j).dtype == (pw.arange(2) * 1j).dtype == np.complex64
    assert (pw.ones(2, pw.float64) * 1j).dtype == (pw.ones(2, pw.complex128) * 2.0).dtype == np.complex128
    assert abs(pw.ones(2, pw.complex128)).dtype == pw.ones(2, pw.complex128).var().dtype == np.float64
    assert pw.asarray([1e300j]).tolist() == [1e300j]


def test_a_real_program_imports_none_of_it():
    program = "import sys, pywebgl as pw; pw.grad(pw.sum)(pw.ones(2).real).numpy(); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    ).stdout
    assert "pywebgl._arrays.views" in loaded
    assert "complex_numbers" not in loaded


def test_reading_printing_and_copying():
    z = pw.asarray([1 + 2j, -3j])
    assert (complex(z[0]), z[1].item(), str(z)) == (1 + 2j, -3j, str(np.array([1 + 2j, -3j], np.complex64)))
    assert pickle.loads(pickle.dumps(z)).tolist() == copy.deepcopy(z).tolist() == [1 + 2j, -3j]


@pytest.mark.backends
@pytest.mark.one_driver
def test_writes_reach_views_and_parts():
    def write(z, xp):
        row, real = z[1], z.real
        z[0, ::2] = 1j
        row.imag = 7
        real[2] += 1
        z.imag[:, 0] *= 2
        z[xp.asarray([0, 2]), 1] = 5 - 1j
        z *= 1j
        return xp.stack([row, real[1]])

    host = sample(3, 4)
    z = pw.asarray(host)
    agree(write(z, pw), write(host, np))
    agree(z, host)


def test_a_write_at_a_bad_index_changes_nothing():
    z = pw.asarray([1j, 2])
    z[pw.asarray([0, 5])] = 9j
    with pytest.raises(IndexError):
        z.numpy()
    assert z.tolist() == [1j, 2]
    with pytest.raises(IndexError):
        z[pw.asarray([5])].imag.numpy()


@pytest.mark.parametrize(
    "expression",
    [
        "z//2",
        "z%2",
        "z&1",
        "~z",
        "pw.floor(z)",
        "pw.atan2(z,1)",
        "pw.erf(z)",
        "pw.heaviside(z, 0)",
        "F.layer_norm(z, (2,))",
        "F.mse_loss(z, z)",
        "pw.signbit(z)",
        "float(z[0])",
        "z[z]",
        "pw.asarray([1j],pw.float32)",
        "x.__setitem__(0,z[0])",
        "x.__setitem__(0,1j)",
        "x.__iadd__(z)",
        "pw.grad(pw.sum)(z)",
    ],
)
def test_what_has_no_meaning_is_refused(expression):
    names = {"pw": pw, "F": F, "z": pw.asarray([1j, 2]), "x": pw.ones(2)}
    with pytest.raises(IndexError if expression == "z[z]" else TypeError):
        eval(expression, names)


@pytest.mark.backends
@pytest.mark.one_driver
def test_compile_with_complex_arguments_results_and_state():
    total, factor, count = pw.zeros(4, pw.complex64), pw.asarray(sample(4)), pw.zeros(())

    @pw.compile
    def step(z, x):
        total[1:] += (z * factor)[1:]
        count[...] += 1
        z.imag[...] = x
        return abs(z), total * 1j, x

    expected, scale = np.zeros(4, complex), sample(4)
    for seed in range(1, 4):
        host = sample(4, seed=seed)
        z = pw.asarray(host)
        size, turned, same = step(z, pw.ones(4))
        expected[1:] += (host * scale)[1:]
        for got, wanted in ((z, host.real + 1j), (size, abs(host.real + 1j)), (turned, expected * 1j)):
            agree(got, wanted)
        assert (count.item(), same.tolist()) == (seed, [1] * 4)
        factor *= 1j
        scale = scale * 1j


LOSSES = [f"xp.{name}(z) * w" for name in ANALYTIC.split()] + [
    "z / w + w / z + x / z + z ** w + z ** 3 + xp.reciprocal(z)",
    "abs(z * x) + xp.angle(z) + z.conj() * z.imag",
    "xp.exp(1j * x) * z",
    "z @ w.T @ xp.cumprod(z, 1) * z.prod()",
    "z[[0, 0, 1], 1:].sum() * w * xp.var(z, correction=1)",
]


@pytest.mark.parametrize("expression", LOSSES)
def test_gradients_are_pytorchs(expression):
    torch = pytest.importorskip("torch")

    def loss(z, w, x, xp=pw):
        y = eval(expression, {"xp": xp, "z": z, "w": w, "x": x})
        return (y.real + 2 * y.imag**2).sum() + 0 * (z + w + x).real.sum()

    host = [sample(2, 3, seed=seed, dtype=complex) for seed in range(3)]
    host[2] = host[2].real.copy()
    theirs = [torch.tensor(x, requires_grad=True) for x in host]
    first = torch.autograd.grad(loss(*theirs, torch), theirs, create_graph=True)
    (second,) = torch.autograd.grad((abs(first[0]) ** 2).sum(), theirs[0])
    ours = [pw.asarray(x, x.dtype) for x in host]
    for got, expected in zip(pw.grad(loss, (0, 1, 2))(*ours), first, strict=True):
        agree(got, expected.detach().resolve_conj().numpy(), 1e-10)
    got = pw.grad(lambda z: (abs(pw.grad(loss)(z, *ours[1:])) ** 2).sum())(ours[0])
    agree(got, second.resolve_conj().numpy(), 1e-9)


def test_the_gradient_at_zero_and_by_a_filled_array():
    agree(pw.grad(lambda z: abs(z).sum())(pw.zeros(2, pw.complex64)), [0j, 0j])
    w = pw.asarray([[1 + 2j]])
    agree(pw.grad(lambda z: (z @ w).real.sum())(pw.ones((1, 1), pw.complex64)), [[1 - 2j]])


def test_vmap_and_the_other_derivatives():
    z, w = sample(3, 4), sample(3, 4, seed=1)
    agree(pw.vmap(lambda a, b: pw.exp(a) @ b + 1j)(z, w), (np.exp(z) * w).sum(1) + 1j)
    agree(pw.vmap(pw.grad(lambda a: pw.sin(a).real.sum()))(z), np.cos(z).conj())
    agree(pw.jvp(pw.exp, (z,), (w,))[1], np.exp(z) * w)
    agree(pw.vjp(pw.exp, z)[1](w)[0], np.exp(z).conj() * w)
