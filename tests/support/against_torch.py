"""Runs one piece of source text with PyTorch and with pywebgl, and compares values, gradients and state.

The text may use `nn` and `F`, and gives a module or a function. A module gets the same random weights on
both sides, through its `state_dict`, so the keys and their order are compared too.
"""

import math

import numpy as np

import pywebgl as pw
import pywebgl.nn.functional as F
from pywebgl import nn
from pywebgl._arrays import core


def normal(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape).astype(np.float32)


def labels(count, *shape, seed=0):
    return np.random.default_rng([seed, *shape]).integers(0, count, shape, dtype=np.int32)


def assert_close(actual, expected, name="", tolerance=1e-4, least_range=0.0):
    """Within `tolerance` of the expected values' range. NaN and infinities must be in the same places."""
    actual, expected = np.asarray(actual), np.asarray(expected)
    assert actual.shape == expected.shape, name
    if expected.dtype.kind != "f":
        assert actual.dtype.kind == expected.dtype.kind, name
        np.testing.assert_array_equal(actual, expected, name)
        return
    extent = np.abs(expected[np.isfinite(expected)]).max(initial=least_range)
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance * extent, err_msg=name)


def _leaves(outputs):
    if isinstance(outputs, (tuple, list)):
        return [leaf for output in outputs for leaf in _leaves(output)]
    return [] if outputs is None else [outputs]


def _random_state(name, shape, seed):
    if name.endswith("num_batches_tracked"):
        return np.full(shape, 3, np.int32)
    values = normal(*shape, seed=seed) / np.float32(math.sqrt(math.prod(shape[1:])))
    return np.asarray(np.abs(values) + 0.5 if name.endswith("running_var") else values)


def run_in_torch(source, call, inputs, gradients):
    import torch

    def tensor(x):
        x = torch.from_numpy(np.array(x))
        return x.long() if x.dtype == torch.int32 else x

    names = {
        "nn": torch.nn,
        "F": torch.nn.functional,
        "array": lambda x: tensor(np.float32(x)),
        "inf": math.inf,
    }
    subject, tensors = eval(source, names), [tensor(x) for x in inputs]
    module = subject if isinstance(subject, torch.nn.Module) else torch.nn.Module()
    before = {
        name: _random_state(name, tuple(value.shape), seed)
        for seed, (name, value) in enumerate(module.state_dict().items(), 100)
    }
    module.load_state_dict({name: tensor(value) for name, value in before.items()})
    wanted = {at: x.requires_grad_() for at, x in enumerate(tensors) if x.is_floating_point() and gradients}
    outputs = _leaves(eval(call, names)(subject, *tensors))
    found = {}
    if gradients:
        wanted |= {name: x for name, x in module.named_parameters() if x.requires_grad}
        loss = sum((y * tensor(normal(*y.shape, seed=7))).sum() for y in outputs if y.is_floating_point())
        slopes = torch.autograd.grad(loss, list(wanted.values()), materialize_grads=True)
        found = {name: slope.numpy() for name, slope in zip(wanted, slopes, strict=True)}
    after = {name: value.numpy() for name, value in module.state_dict().items()}
    return before, [y.detach().numpy() for y in outputs], found, after


def check(
    host, source, *inputs, call="lambda f, *xs: f(*xs)", gradients=True, compiled=False, tolerance=1e-4
):
    """`call` gets the module or function and the inputs. Gradients are of a random sum of the outputs."""
    before, outputs, slopes, after = host(run_in_torch, source, call, inputs, gradients)
    names = {"nn": nn, "F": F, "array": lambda x: pw.asarray(np.float32(x)), "inf": math.inf}
    subject, arrays = eval(source, names), [pw.asarray(x) for x in inputs]
    module = subject if isinstance(subject, nn.Module) else nn.Module()
    assert list(module.state_dict()) == list(before)
    module.load_state_dict(before)

    def forward(module, floats):
        results = _leaves(eval(call, names)(subject, *[floats.get(at, x) for at, x in enumerate(arrays)]))
        return sum((y * normal(*y.shape, seed=7)).sum() for y in results if y.dtype.kind == "f"), results

    def run(floats):
        if not gradients:
            return forward(module, floats)[1], {}
        (_, results), (of_module, of_inputs) = pw.value_and_grad(forward, (0, 1), has_aux=True)(
            module, floats
        )
        return results, {**of_inputs, **of_module}

    floats = {at: x for at, x in enumerate(arrays) if x.dtype.kind == "f"}
    results, found = (pw.compile(run) if compiled else run)(floats)
    assert len(results) == len(outputs) and list(found) == list(slopes)
    state = module.state_dict()
    values = iter(core.read([*results, *found.values(), *state.values()]))
    for at, expected in enumerate(outputs):
        assert_close(next(values), expected, f"{source}: output {at}", tolerance)
    # A gradient that is zero but for rounding, as of a bias before a norm, is judged by the others' range.
    overall = max((np.abs(x[np.isfinite(x)]).max(initial=0) for x in slopes.values()), default=0)
    for name, expected in slopes.items():
        assert_close(next(values), expected, f"{source}: gradient of {name}", tolerance, overall / 100)
    for name, expected in after.items():
        assert_close(next(values), expected, f"{source}: {name} afterwards", tolerance)
