"""The gradient of every differentiable array function, against PyTorch's."""

import numpy as np
import pytest
from gradient_check import assert_within_range, our_gradients, probe, samples, torch_gradients

import pywebgl as pw
from pywebgl._arrays import indexing

M, V, T = (3, 5), (5,), (2, 3, 5)
TIES = np.array([[1, 3, 3, 0, 2], [2, 2, 2, 2, 2], [0, -1, 4, 0, -1]])
ROWS, ALONG = [2, 0, 2, 1, 2, 2], np.array([[4, 4, 0], [1, 2, 3], [0, 0, 0]])


def same(name, *shapes, theirs=None, domain=(-2, 2), args=()):
    """A function that both libraries call alike."""
    return (
        lambda *xs: getattr(pw, name)(*xs, *args),
        lambda t, *xs: getattr(t, theirs or name)(*xs, *args),
        shapes,
        domain,
    )


def differing(ours, theirs, *shapes):
    return ours, theirs, shapes, (-2, 2)


def shared(function, *shapes):
    """An expression that serves both: `xp` is the library."""
    return differing(lambda *xs: function(pw, *xs), function, *shapes)


def padded(mode):
    def theirs(t, x):
        return x.flatten()[np.pad(np.arange(15).reshape(M), ((4, 1), (2, 7)), mode)]

    return differing(lambda x: pw.pad(x, ((4, 1), (2, 7)), mode), theirs, M)


def scattered(kind, theirs, *values):
    return differing(
        lambda x, u: indexing.scatter_along_axis("scatter", kind, x, ALONG, u, 1),
        lambda t, x, u: x.scatter_reduce(1, t.tensor(ALONG, dtype=t.int64), u, theirs),
        *values,
    )


def written(xp, x, v):
    y = x * 2
    y[1, ::2] = v[:3]
    y[[2, 0], [1, 1]] = v[3:]
    y.T[4] *= v[1]
    return y


UNARY = "abs asinh atan ceil conj cos cosh deg2rad erf erfc exp exp2 expm1 floor nan_to_num negative positive"
UNARY += " rad2deg real round sigmoid sign sin sinh square tanh trunc"
BINARY = (
    "add atan2 copysign divide fmax fmin fmod hypot logaddexp maximum minimum multiply remainder subtract"
)
ELEMENTWISE = {
    **{name: same(name, M) for name in UNARY.split()},
    **{name: same(name, M, domain=(-0.9, 0.9)) for name in ["acos", "asin", "atanh", "log1p", "tan"]},
    **{
        name: same(name, M, domain=(1.1, 9))
        for name in ["acosh", "log", "log10", "log2", "reciprocal", "sqrt"]
    },
    **{name: same(name, (3, 1), V) for name in BINARY.split()},
    "pow": same("pow", M, V, domain=(0.2, 3)),
    "pow-at-zero": shared(lambda xp, x: x**2 + x**3 + x**0, TIES),
    "cbrt": differing(pw.cbrt, lambda t, x: x.sign() * x.abs() ** (1 / 3), M),
    "floor_divide": differing(lambda a, b: a // b + a, lambda t, a, b: (a / b).floor() + a, M, V),
    "maximum-ties": shared(lambda xp, a, b: xp.maximum(a, b) + 2 * xp.minimum(a, b), TIES, TIES[1]),
    "abs-at-zero": same("abs", TIES),
    "clip": shared(lambda xp, x, low: xp.clip(x, low, low + 1), M, V),
    "where": shared(lambda xp, a, b: xp.where(a > b, a * a, b), M, V),
}
COMPOSED = {
    "sum": shared(lambda xp, x: xp.sum(x, axis=(0, 2), keepdims=True), T),
    "mean": same("mean", T, args=(1,)),
    "var": shared(lambda xp, x: xp.var(x, axis=1, correction=1), T),
    "std": shared(lambda xp, x: xp.std(x, correction=0), T),
    "max": same("max", TIES, theirs="amax", args=(1,)),
    "min": same("min", TIES, theirs="amin", args=((0, 1),)),
    "prod": same("prod", T, args=(1,)),
    "prod-zeros": same("prod", TIES, args=(1,)),
    "cumsum": same("cumsum", T, args=(1,)),
    "cumprod": same("cumprod", T, args=(2,)),
    "cumprod-zeros": same("cumprod", TIES, args=(1,)),
    "diff": same("diff", M, args=(2,)),
    **{name: same(name, T, args=(1,)) for name in ["softmax", "log_softmax", "logsumexp"]},
    "matmul": same("matmul", M, (5, 6)),
    "matmul-vector": same("matmul", V, (2, 5, 3)),
    "matmul-stack": same("matmul", (2, 9, 5), (5, 3)),
    "matmul-broadcast": same("matmul", (2, 1, 3, 5), (4, 5, 2)),
    "tensordot": same("tensordot", T, (3, 5, 2)),
    "dot": same("dot", V, V),
    "inner": same("inner", M, V),
    "outer": same("outer", V, (3,)),
    "vecdot": differing(pw.vecdot, lambda t, a, b: (a * b).sum(-1), M, V),
    "einsum": shared(lambda xp, a, b: xp.einsum("iij,kj->ki", a, b), (3, 3, 5), (2, 5)),
    "norm": shared(lambda xp, x: xp.linalg.norm(x, None, 1) + xp.linalg.norm(x), M),
    "median": differing(lambda x: pw.median(x, axis=0), lambda t, x: x.quantile(0.5, 0), (4, 3)),
    "reshape": shared(lambda xp, x: xp.ravel(xp.squeeze(x.reshape(5, 1, 6).swapaxes(0, 2)))[None], T),
    "permute_dims": same("permute_dims", T, theirs="permute", args=((1, 2, 0),)),
    "moveaxis": same("moveaxis", T, args=(0, 2)),
    "broadcast_to": same("broadcast_to", (3, 1), args=((2, 3, 4),)),
    "meshgrid": shared(lambda xp, a, b: xp.stack(xp.meshgrid(a, b, indexing="ij")), V, (3,)),
    "slice": shared(lambda xp, x: x[1, 1:, 1::3], T),
    "slice-backwards": differing(lambda x: x[:, ::-2], lambda t, x: x.flip(1)[:, ::2], M),
    "slices-apart": shared(lambda xp, x: x[:, 0] * x[:, 3] * x[:, 0] + x[0, :3] + x[:, 2:3].sum(), M),
    "slices-overlapping": shared(lambda xp, x: x[:, :3] * x[:, 2:] + x[1:, 1:4].sum(), M),
    "flip": same("flip", T, args=((0, 2),)),
    "roll": same("roll", M, args=(2, 1)),
    "rot90": same("rot90", M),
    "tile": same("tile", M, args=((2, 1, 3),)),
    "repeat": differing(
        lambda x: pw.repeat(x, [2, 0, 3], 0), lambda t, x: x.repeat_interleave(t.tensor([2, 0, 3]), 0), M
    ),
    "concat": shared(lambda xp, a, b: xp.concat([a, b, a, a, b, b], axis=1), M, (3, 2)),
    "stack": shared(lambda xp, a, b: xp.stack([a, b, a], axis=1), M, M),
    "split": differing(lambda x: pw.split(x, [1, 4], 1)[1], lambda t, x: x[:, 1:4], M),
    "unstack": differing(lambda x: pw.stack(pw.unstack(x, axis=1)[::-1]), lambda t, x: x.T.flip(0), M),
    **{name: same(name, M, args=(1,)) for name in ["tril", "triu", "diagonal"]},
    "diag": same("diag", V, args=(-1,)),
    "trace": same("trace", M),
    "take": differing(lambda x: pw.take(x, pw.asarray(ROWS), axis=1), lambda t, x: x[:, ROWS], T),
    "index": shared(lambda xp, x: x[[1, 0, 1], :, [4, -1, 4]], T),
    "mask": shared(lambda xp, x: x[TIES > 1], M),
    "take_along_axis": differing(
        lambda x: pw.take_along_axis(x, ALONG), lambda t, x: x.gather(1, t.tensor(ALONG, dtype=t.int64)), M
    ),
    "sort": differing(pw.sort, lambda t, x: x.sort().values, M),
    "topk": shared(lambda xp, x: xp.topk(x, 2, 0).values, M),
    "assignment": shared(written, M, V),
    "scatter_add": differing(
        lambda x, u: pw.scatter_add(x, ROWS, u), lambda t, x, u: x.index_add(0, t.tensor(ROWS), u), M, (6, 5)
    ),
    "scatter-max": scattered("max", "amax", TIES, TIES[:, :3] + np.eye(3)),
    "scatter-min": scattered("min", "amin", M, (3, 3)),
    "scatter-prod": scattered("prod", "prod", M, (3, 3)),
    "pad-constant": differing(
        lambda x, c: pw.pad(x, ((2, 0), (1, 3)), constant_values=c),
        lambda t, x, c: t.nn.functional.pad(x - c, (1, 3, 2, 0)) + c,
        M,
        (),
    ),
    **{f"pad-{mode}": padded(mode) for mode in ["edge", "wrap", "reflect", "symmetric"]},
}
FIRST_ORDER_ONLY = {"scatter-prod-zeros": scattered("prod", "prod", TIES, TIES[:, 2:])}
CASES = ELEMENTWISE | COMPOSED | FIRST_ORDER_ONLY

# One case for each rule runs in the browser every time; they are all made of the same primitives.
EACH_RULE = "divide tanh max prod-zeros cumsum cumprod-zeros log_softmax matmul-stack matmul-broadcast"
EACH_RULE += " slice-backwards slices-apart concat take take_along_axis assignment scatter-max pad-reflect"


def expected(name, order):
    import torch

    _, theirs, shapes, domain = CASES[name]
    return torch_gradients(lambda *xs: theirs(torch, *xs), samples(shapes, *domain), order)


def check(host, name, order):
    ours, _, shapes, domain = CASES[name]
    assert_within_range(our_gradients(ours, samples(shapes, *domain), order), host(expected, name, order))


@pytest.mark.parametrize("name", CASES)
def test_gradient(host, name):
    check(host, name, 1)


@pytest.mark.parametrize("name", ELEMENTWISE | COMPOSED)
def test_gradient_of_gradient(host, name):
    check(host, name, 2)


@pytest.mark.parametrize("name", ELEMENTWISE | COMPOSED)
def test_jvp(name):
    import torch

    ours, theirs, shapes, domain = CASES[name]
    primals = samples(shapes, *domain)
    tangents = [probe(x.shape) for x in primals]
    doubles = [tuple(torch.tensor(x, dtype=torch.float64) for x in xs) for xs in (primals, tangents)]
    right = torch.autograd.functional.jvp(lambda *xs: theirs(torch, *xs), *doubles)
    assert_within_range([x.numpy() for x in pw.jvp(ours, primals, tangents)], [x.numpy() for x in right])


@pytest.mark.parametrize("name", COMPOSED)
def test_gradient_through_vmap(name):
    import torch

    ours, theirs, shapes, domain = CASES[name]
    first, *shared = samples(shapes, *domain)
    arrays = [np.stack([first, first / 2, first / 4]), *shared]
    right = torch_gradients(lambda xs, *rest: torch.stack([theirs(torch, x, *rest) for x in xs]), arrays, 2)
    assert_within_range(our_gradients(pw.vmap(ours, [0] + [None] * len(shared)), arrays, 2), right)


@pytest.mark.browser
@pytest.mark.parametrize(
    "name",
    [name if name in EACH_RULE.split() else pytest.param(name, marks=pytest.mark.slow) for name in CASES],
)
def test_gradient_on_webgl(host, name):
    check(host, name, 1)


@pytest.mark.backends
def test_only_the_last_write_to_an_element_has_a_gradient():
    def f(x, values):
        y = x * 1
        y[[1, 1, 2]] = values
        return pw.sum(y * pw.arange(4))

    by_x, by_values = pw.grad(f, (0, 1))(np.ones(4), np.ones(3))
    np.testing.assert_array_equal(by_x, [0, 0, 0, 3])
    np.testing.assert_array_equal(by_values, [0, 1, 2])
