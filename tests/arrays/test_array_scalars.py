"""Where NumPy gives a scalar, `+=` makes a new value. Where it gives an array without axes, `+=` writes."""

import copy
import pickle

import numpy as np
import pytest
from against_numpy import Operand, agree, assert_values

import pywebgl as pw
import pywebgl.nn.functional as F
from pywebgl import nn

REDUCTIONS = (
    "sum prod max min mean var std argmax argmin any all count_nonzero average ptp median "
    "nansum nanmean nanmax nanmin trace linalg.norm"
)
OF_ONE_NUMBER = (
    "asarray array copy zeros_like ones_like squeeze transpose flip atleast_1d ravel negative sqrt abs "
    "round floor real conj nan_to_num sum max mean"
)
# `m` is a matrix, `v` a vector, `s` a scalar and `z` an array without axes.
EXPRESSIONS = [
    *(f"xp.{name}(m)" for name in REDUCTIONS.split()),
    *("m[0, 0]", "m[0, 0, ...]", "m[0][1]", "next(iter(v))", "xp.unstack(v)[0]", "xp.take(v, 1)"),
    *("v[xp.argmax(v)]", "v[xp.asarray(1), ...]", "v[:1].reshape(())", "v[:1].squeeze()"),
    *("v @ v", "xp.dot(v, v)", "xp.inner(v, v)", "xp.vecdot(v, v)", "xp.tensordot(v, v, 1)"),
    *("xp.einsum('i,i', v, v)", "xp.quantile(v, 0.5)", "xp.searchsorted(v, 2)", "xp.interp(2, v, v)"),
    *("xp.asarray(1.0)", "xp.zeros(())", "xp.ones(())", "xp.full((), 2)", "np.add.reduce(v)"),
    *("xp.round(xp.argmax(v), -1)", "xp.isin(s, v)"),
    *(
        form.replace("#", name)
        for name in "sz"
        for form in (
            *(f"xp.{function}(#)" for function in OF_ONE_NUMBER.split()),
            *("#", "+#", "# + 1", "# ** 1", "# < 0", "#[()]", "#[...]", "#[None]", "#.T", "#.copy()"),
            *("#.astype('int32')", "#.astype('float32')", "#.reshape(())", "#.reshape(1, 1)", "#.clip(0, 9)"),
            *("copy.copy(#)", "copy.deepcopy(#)", "pickle.loads(pickle.dumps(#))", "#.to_device(#.device)"),
            *("xp.where(# > 0, #, #)", "xp.full_like(#, 2)", "xp.roll(#, 1)", "xp.tile(#, ())", "np.sin(#)"),
        )
        if form != "xp.real(#)" or name == "s"  # NumPy gives the array itself, and pywebgl a copy
    ),
]


@pytest.mark.parametrize("expression", EXPRESSIONS)
def test_an_operator_writes_where_it_does_in_numpy(expression):
    def program(xp):
        m = xp.asarray(np.float32([[1, 2], [4, 8]]))
        names = {"m": m, "v": m[0].copy(), "s": m.max(), "z": xp.asarray(np.float32(3))}
        result = alias = eval(expression, {"xp": xp, "np": np, "copy": copy, "pickle": pickle, **names})
        before = alias.tolist()
        result += True
        return alias.tolist() != before, [x.tolist() for x in names.values()]

    assert program(pw) == program(np)


@pytest.mark.backends
def test_a_running_total_keeps_its_history():
    def program(xp, x):
        total, history = x.sum(), []
        for _ in range(3):
            total += 1
            history.append(total)
        return history

    agree(program, Operand(np.arange(4, dtype=np.float32)))


@pytest.mark.backends
def test_a_scalar_may_change_its_type_and_shape():
    def program(xp, x):
        mean, grown = x.sum(), x[1]
        mean /= 4
        grown += x
        x[2] += 1.5
        return mean, grown, x

    agree(program, Operand(np.arange(4, dtype=np.int32)))


@pytest.mark.backends
def test_a_scalar_can_be_assigned_to_as_the_array_api_standard_says():
    total = pw.arange(4).sum()
    total[...] = 7
    total[total > 6] += 1
    assert_values(total, 8)
    with pytest.raises(TypeError, match="add.at: cannot write into a scalar"):
        np.add.at(total, (), 1)


def test_a_scalar_is_not_copied_where_the_standard_forbids_it():
    total = pw.ones(3).sum()
    assert total.astype(total.dtype, copy=False) is total and pw.asarray(total, copy=False) is total


def test_round():
    total, expected = pw.asarray([1.25, 1.3]).sum(), np.float32([1.25, 1.3]).sum()
    assert type(round(total)) is int and round(total) == round(expected)
    assert_values(round(total, 1), round(expected, 1))


def is_written_in_place(x):
    alias = x
    x += 1
    return x is alias


@pytest.mark.backends
@pytest.mark.parametrize("transform", [pw.compile, pw.grad])
def test_a_transformed_function_writes_to_an_array_and_not_to_a_scalar(transform):
    def advance(t):
        t += 1
        return t * 2

    function = transform(advance)
    for _ in range(2):
        scalar, array = pw.ones(3).sum(), pw.asarray(3.0)
        function(scalar), function(array)
        assert_values(scalar, 3)
        assert_values(array, 4)


def test_results_of_transforms_keep_their_kind():
    compiled = pw.compile(lambda x: (x.sum(), pw.asarray(x.sum())))
    for _ in range(2):
        assert list(map(is_written_in_place, compiled(pw.ones(3)))) == [False, True]
    value, slopes = pw.value_and_grad(lambda a, b: a * b, (0, 1))(pw.ones(3).sum(), pw.asarray(2.0))
    assert list(map(is_written_in_place, [value, *slopes])) == [False, False, True]


def test_state_without_axes_is_written_in_place():
    model = nn.Module()
    model.gain = nn.Parameter(pw.ones(3).sum())
    model.register_buffer("total", pw.ones(3).sum())
    slope = pw.grad(lambda m: m.gain * 2)(model)["gain"]
    assert all(map(is_written_in_place, [model.gain, model.total, slope]))


@pytest.mark.parametrize(
    "draw", ["normal(size={})", "uniform(size={})", "random({})", "integers(5, size={})"]
)
@pytest.mark.parametrize("size", [None, ()])
def test_random_draws(draw, size):
    ours, theirs = (eval(f"rng.{draw.format(size)}", {"rng": xp.random.default_rng(0)}) for xp in (pw, np))
    assert is_written_in_place(ours) == isinstance(theirs, np.ndarray)


def test_losses_are_scalars():
    x, labels = pw.full((2, 3), 0.5), pw.asarray([0, 2])
    losses = [loss(x, labels) for loss in (F.cross_entropy, F.nll_loss)]
    losses += [loss(x, x) for loss in (F.mse_loss, F.l1_loss, F.binary_cross_entropy, F.cross_entropy)]
    assert not any(map(is_written_in_place, losses))
