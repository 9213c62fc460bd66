"""Matrix products and einsum."""

import numpy as np
import pytest
from against_numpy import DTYPES, agree, same, sweep

import pywebgl as pw
from pywebgl._arrays import windows


def factors(pick, *shapes):
    dtype = pick(*DTYPES)
    return [pick.array(shape, dtype, "moderate", special=False) for shape in shapes]


@sweep("matmul")
def test_matmul(pick, name):
    batch, (m, k, n) = pick.shape(0, 2), pick.shape(3, 3)
    left, right = (*pick.broadcastable(batch), m, k), (*pick.broadcastable(batch), k, n)
    dtype = pick(*DTYPES)
    same(
        name,
        *(pick.array(pick(shape, shape, (k,)), dtype, "moderate") for shape in (left, right)),
        rounded=True,
    )


@sweep("dot", "inner", "outer")
def test_products(pick, name):
    left, right = pick.shape(0, 3), list(pick.shape(0, 2 if name == "outer" else 3))
    if left and right:
        right[-2 if name == "dot" and len(right) > 1 else -1] = left[-1]
    same(name, *factors(pick, left, tuple(right)), rounded=True)


@sweep("vecdot")
def test_vecdot(pick, name):
    shape = pick.shape(1)
    axis = -1 - pick.integer(0, len(shape) - 1)
    same(name, *factors(pick, shape, pick(shape, shape[axis:])), axis=axis, rounded=True)


@sweep("tensordot")
def test_tensordot(pick, name):
    left, free = pick.shape(1, 3), pick.shape(0, 2)
    count = len(left) - pick.integer(0, len(left))
    summed = pick.permutation(len(left))[:count]
    axes, right = pick(
        ((summed, tuple(range(-count, 0))), (*free, *(left[axis] for axis in summed))),
        (count, (*left[len(left) - count :], *free)),
    )
    same(name, *factors(pick, left, right), axes, rounded=True)


@sweep("einsum")
def test_einsum(pick, name):
    sizes = {label: pick(3, 2, 5, 1) for label in "ijkL"}
    terms = ["".join(pick(*"ijkL") for _ in range(pick(2, 1, 3, 0))) for _ in range(pick(2, 1, 3))]
    batch = pick((), (2,), (3, 2))
    shapes = [(*pick.broadcastable(batch), *(sizes[label] for label in term)) for term in terms]
    used = sorted(set("".join(terms)))
    output = "".join(used[at] for at in pick.permutation(len(used)))[: pick(2, 0, 1, 4)]
    dots = "..." if batch else ""
    subscripts = ",".join(dots + term for term in terms) + pick(f"->{output}{dots}", "")
    same(name, subscripts, *factors(pick, *shapes), rounded=True)


@pytest.mark.backends
@pytest.mark.parametrize(
    "subscripts, shapes",
    [
        ("bhqd,bhkd->bhqk", [(2, 3, 5, 4), (2, 3, 6, 4)]),
        ("ij, jk, kl -> li", [(3, 9), (9, 2), (2, 5)]),
        ("ij,ij->i", [(3, 1), (1, 4)]),
        ("i...i", [(3, 2, 3)]),
        ("ij,jk", [(2, 0), (0, 3)]),
    ],
)
def test_einsum_examples(subscripts, shapes):
    arrays = [np.arange(np.prod(shape), dtype=np.float32).reshape(shape) % 7 for shape in shapes]
    agree(lambda xp: xp.einsum(subscripts, *arrays))


@pytest.mark.parametrize(
    "subscripts", ["ij,jk->ii", "ij,jk->z", "ij", "i,jk", "ij,ik", "i1,jk", "...,jk->k", "ii,jk"]
)
def test_einsum_refuses(subscripts):
    for xp in (np, pw):
        with pytest.raises(ValueError, match="^einsum: " if xp is pw else None):
            xp.einsum(subscripts, xp.ones((2, 3)), xp.ones((3, 4)))


@pytest.mark.backends
@pytest.mark.parametrize("rows", [1, 9])
def test_float16_weights_are_not_widened_first(rows):
    rng = np.random.default_rng(0)
    x, weight = rng.standard_normal((rows, 7), np.float32), rng.standard_normal((7, 5)).astype(np.float16)
    held = pw.asarray(weight)
    product = pw.asarray(x) @ held
    assert product._node.inputs[1] is held._node
    np.testing.assert_allclose(product, x @ weight, 1e-5, 1e-5, strict=True)
    slopes = pw.grad(lambda w: (x @ w).sum())(held)
    np.testing.assert_allclose(slopes, (x.T @ np.ones((rows, 5))).astype(np.float16), 1e-3, strict=True)


@pytest.mark.backends
@pytest.mark.parametrize("groups", [1, 4])
def test_a_convolution_reads_float16_weights(groups):
    rng = np.random.default_rng(0)
    x = rng.standard_normal((1, 4, 6), np.float32)
    weight = rng.standard_normal((4, 4 // groups, 3)).astype(np.float16)
    taps = np.lib.stride_tricks.sliding_window_view(x, 3, 2).reshape(groups, -1, 4, 3)
    expected = np.einsum("gcit,goct->goi", taps, weight.reshape(groups, -1, 4 // groups, 3)).reshape(1, 4, 4)
    result = windows.convolve("conv", pw.asarray(x), pw.asarray(weight), groups=groups)
    np.testing.assert_allclose(result, expected, 1e-5, 1e-5, strict=True)
