"""Getting values in and out, and how an array behaves as a Python object."""

import array
import copy
import operator
import pickle

import numpy as np
import pytest
from against_numpy import Operand, agree, assert_values, usual

import pywebgl as pw
from pywebgl import nn

BASE = np.arange(-6, 6).reshape(3, 4)
SOURCES = {
    "strided": BASE.astype(np.float32)[::-1, ::2],
    "fortran": np.asfortranarray(BASE, np.int16),
    "big-endian": BASE.astype(">f4"),
    "big-endian 64-bit": BASE.astype(">i8"),
    "big-endian half": BASE.astype(">f2").T,
    "read-only": np.broadcast_to(np.int8(-3), (2, 5)),
    "unaligned": np.frombuffer(bytes(range(17)), np.uint32, offset=1),
    "nested": [[1, 2.5], (True, -0.0)],
    "list of NumPy arrays": [BASE[0], BASE[1]],
    "range": range(5),
    "buffer": array.array("H", [1, 65535]),
    "NumPy scalar": np.float16(1.5),
    "extremes": [-(2**31), 2**31 - 1],
    "bool": [[True], [False]],
}


@pytest.mark.no_draws
@pytest.mark.backends
@pytest.mark.parametrize("source", SOURCES)
def test_sources(source):
    expected = np.asarray(SOURCES[source])
    dtype = np.int64 if source in ("range", "extremes") else usual(expected.dtype.newbyteorder("="))
    assert_values(pw.asarray(SOURCES[source]), expected, dtype)


@pytest.mark.no_draws
@pytest.mark.backends
def test_the_source_and_the_result_are_copies():
    source = np.arange(5, dtype=np.float32)
    x = pw.asarray(source)
    source[:] = -1
    x.numpy()[:] = -2
    assert_values(x, range(5))


@pytest.mark.backends
def test_lists_that_hold_arrays_stay_on_the_device():
    x, before = pw.asarray([1.0, 2.0]), pw.stats()["read_bytes"]
    nested, typed = pw.asarray([x, [x[1], 5], (7, 8)]), pw.array([x.sum(), 1.5], pw.int8)
    chosen = x[[x.argmax(), 0]]
    assert pw.stats()["read_bytes"] == before
    assert_values(nested, [[1, 2], [2, 5], [7, 8]], np.float32)
    assert_values(typed, [3, 1], np.int8)
    assert_values(chosen, [2, 1])


@pytest.mark.no_draws
@pytest.mark.browser
def test_javascript_arrays():
    from pyodide.code import run_js

    kinds = {
        "Float32": "f4",
        "Float64": "f4",
        "Int32": "i4",
        "Int8": "i1",
        "Uint16": "u2",
        "Uint8Clamped": "u1",
    }
    for kind, dtype in kinds.items():
        source = run_js(f"new {kind}Array([9, 1, 2, 100]).subarray(1)")
        x = pw.asarray(source)
        source.fill(0)
        assert_values(x, [1, 2, 100], dtype)
    assert_values(pw.asarray(run_js("new BigInt64Array([1n, -2n])")), [1, -2], np.int64)
    assert_values(pw.asarray(run_js("[[1, 2.5], [3, 4]]")), [[1, 2.5], [3, 4]], np.float32)


@pytest.mark.parametrize(
    "error, source, dtype",
    [
        (OverflowError, [2**70], None),
        (OverflowError, [-1, 2**63], None),
        (OverflowError, [2**31], np.int32),
        (OverflowError, [1, 2**63], np.int64),
        (OverflowError, [-1, 2**63], np.uint64),
        (OverflowError, [1e19], np.int64),
        (OverflowError, [256], np.uint8),
        (OverflowError, [-1], np.uint32),
        (OverflowError, [np.nan], np.int32),
        (TypeError, [1j], np.float32),
        (TypeError, "12", None),
        (TypeError, None, None),
        (ValueError, [[1], [1, 2]], None),
        (ValueError, np.zeros((1,) * 9), None),
    ],
)
def test_values_that_cannot_be_held(error, source, dtype):
    with pytest.raises(error, match=r"^asarray: "):
        pw.asarray(source, dtype)


@pytest.mark.browser
def test_devices():
    here, there = pw.arange(3), pw.arange(3, device="numpy")
    assert (here.device, there.device, pw.zeros_like(there).device) == ("webgl", "numpy", "numpy")
    assert pw.sort(pw.pad(there[[2, 1]], 1, "wrap") + np.ones(4)).device == "numpy"
    assert pw.asarray([there[0], 1]).device == pw.asarray([there, [1, 2, 3]], float).device == "numpy"
    with pytest.raises(ValueError, match="different backends"):
        here + there
    assert_values(here + there.to_device("webgl"), [0, 2, 4])
    assert pw.asarray(here, device="numpy").device == "numpy"


@pytest.mark.backends
def test_python_scalars():
    x = pw.asarray([[2.5, 0.0]])
    assert (float(x[0, 0]), int(x[0, 0]), complex(x[0, 0]), bool(x[0, 1])) == (2.5, 2, 2.5, False)
    assert (x.tolist(), x[:, 0].item(), f"{x.sum():.2f}", f"{x.sum()}") == ([[2.5, 0]], 2.5, "2.50", "2.5")
    assert "abc"[x.argmin()] == "b"
    assert (2.5 in x, 1 in x, None in x) == (True, False, False)
    assert [row.tolist() for row in x.T] == [[2.5], [0]]
    assert (len(x), x.ndim, x.size, x.itemsize, x.nbytes, x.mT.shape) == (1, 2, 2, 4, 8, (2, 1))
    for error, use in [
        (ValueError, bool),
        (ValueError, pw.Array.item),
        (TypeError, float),
        (TypeError, hash),
    ]:
        with pytest.raises(error):
            use(x)
    for use in (len, iter, operator.index):
        with pytest.raises(TypeError):
            use(x[0, 0])


def test_methods():
    def program(xp, x):
        reductions = ["sum", "prod", "mean", "var", "std", "max", "min", "any", "all", "argmax", "argmin"]
        reductions += ["cumsum", "cumprod", "argsort"]
        return [
            *(getattr(x, name)(0) for name in reductions),
            *(
                getattr(x, name)()
                for name in [*reductions, "ravel", "flatten", "nonzero", "transpose", "trace"]
            ),
            *(
                x.std(1, ddof=1, keepdims=True),
                x.reshape(3, 2),
                x.reshape((6,)),
                x.transpose(1, 0),
                x.round(1),
            ),
            *(
                x.swapaxes(0, 1),
                x[None].squeeze(0),
                x.take([2], 1),
                x.repeat(2, 0),
                x.diagonal(1),
                x.dot(x.T),
            ),
            *(x.clip(0, 2), x.clip(max=1), x.astype(int), x[1].searchsorted(2, "right")),
        ]

    agree(program, Operand(np.array([[3, -1.26, 0], [1, 2, 4]], np.float32)), rounded=True)


@pytest.mark.backends
def test_repr():
    device = pw.info()["backend"]
    x = pw.asarray([[1.5, 2], [3, 4]])
    assert repr(x) == f"Array([[1.5, 2. ],\n       [3. , 4. ]], dtype=float32, device='{device}')"
    assert repr(pw.zeros((0, 2), bool)) == f"Array([], shape=(0, 2), dtype=bool, device='{device}')"
    large = np.arange(60_000, dtype=np.int32).reshape(4, 100, 150)
    before = pw.stats()["read_bytes"]
    assert str(pw.asarray(large)) == str(large)
    assert pw.stats()["read_bytes"] - before < 10_000


def test_repr_while_tracing():
    seen = []
    pw.compile(lambda x: seen.extend([repr(x + 1), str(x)]))(pw.ones((2, 3)))
    assert seen == ["Array(traced by pw.compile, shape=(2, 3), dtype=float32)"] * 2


@pytest.mark.backends
@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_copies(duplicate):
    base = pw.asarray([1, 2, 3], pw.float16)
    twin, parameter = duplicate(base[1:]), duplicate(nn.Parameter(base, requires_grad=False))
    twin += 1
    base[2] = 0
    assert_values(twin, [3, 4], np.float16)
    assert_values(base, [1, 2, 0])
    assert_values(parameter, [1, 2, 3])
    assert type(parameter) is nn.Parameter and not parameter.requires_grad


@pytest.mark.backends
def test_numpy_functions_stay_on_the_device():
    def program(xp, x):
        before = pw.stats()["read_bytes"]
        out = xp.zeros_like(x)
        results = [np.sin(x), np.sum(x), np.amax(x, axis=0), np.add.reduce(x), np.multiply.outer(x[0], x[1])]
        results += [
            np.concatenate([x, np.ones((1, 3), np.float32)]),
            np.where(x > 1, x, 0),
            np.linalg.norm(x),
        ]
        results += [np.add(x, 1, out=out), np.clip(out, 0, 2, out=out), np.add.accumulate(x), np.divmod(x, 2)]
        assert (np.shape(x), np.ndim(x), np.size(x), np.size(x, 1)) == ((2, 3), 2, 6, 3)
        assert pw.stats()["read_bytes"] == before
        return results

    agree(program, Operand(np.arange(6, dtype=np.float32).reshape(2, 3)), rounded=True)


@pytest.mark.parametrize(
    "call",
    [
        np.emath.sqrt,
        np.common_type,
        np.isnat,
        lambda x: operator.iadd(np.ones((2, 2)), x),
    ],
)
def test_numpy_functions_never_fall_back_to_the_cpu(call):
    with pytest.raises(TypeError, match=r"x\.numpy\(\)"):
        call(pw.eye(2))


def test_leaving_for_numpy():
    x = pw.arange(3)
    for host in (np.asarray(x), np.array(x, np.int64), np.from_dlpack(x)):
        np.testing.assert_array_equal(host, np.arange(3, dtype=np.int64), strict=True)
    with pytest.raises(ValueError, match="without a copy"):
        np.asarray(x, copy=False)


def test_backward_shows_the_way():
    with pytest.raises(RuntimeError, match="value_and_grad"):
        pw.ones(()).backward()


REFUSALS = {
    "reshape": lambda x: x.reshape(4, -1),
    "concat": lambda x: pw.concat([x, x.T]),
    "stack": lambda x: pw.stack([]),
    "squeeze": lambda x: x.squeeze(0),
    "broadcast_to": lambda x: pw.broadcast_to(x, (3,)),
    "split": lambda x: pw.split(x, 2, 1),
    "pad": lambda x: pw.pad(x, -1),
    "max": lambda x: x[:0].max(),
    "argmin": lambda x: x[:0].argmin(0),
    "mean": lambda x: x.mean(2),
    "sum": lambda x: x.sum((0, -2)),
    "topk": lambda x: pw.topk(x, 4),
    "repeat": lambda x: pw.repeat(x, pw.asarray([1, -1]), 0),
    "cumulative_sum": pw.cumulative_sum,
    "searchsorted": lambda x: pw.searchsorted(x, 1),
    "dot": lambda x: pw.dot(x, x),
    "arange": lambda x: pw.arange(1, 5, 0),
    "zeros": lambda x: pw.zeros((2, -1)),
    "quantile": lambda x: pw.quantile(x, 50),
    "linalg.norm": lambda x: pw.linalg.norm(x, 3),
}


@pytest.mark.parametrize("op", REFUSALS)
def test_errors_start_with_the_name(op):
    with pytest.raises(ValueError, match=f"^{op}: "):
        REFUSALS[op](pw.ones((2, 3)))


@pytest.mark.parametrize(
    "make", [lambda: pw.zeros((2**16, 2**15)), lambda: pw.arange(1e12), lambda: pw.repeat(pw.ones(9), 2**30)]
)
def test_too_many_elements_are_refused_at_once(make):
    with pytest.raises(MemoryError):
        make()
