"""Modules as trees of state: naming, loading, initial values, and what `compile` notices."""

import copy
import inspect
import pickle
import re
from pathlib import Path

import numpy as np
import pytest
from against_torch import assert_close, normal

import pywebgl as pw
import pywebgl.nn.functional as F
from pywebgl import nn


class Tied(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed, self.head = nn.Embedding(5, 3), nn.Linear(3, 5)
        self.head.weight = self.embed.weight
        self.register_buffer("count", np.zeros(2, np.int32))
        self.register_buffer("scratch", np.ones(2), persistent=False)


def saved(module):
    return {name: array.numpy() for name, array in module.state_dict().items()}


def test_names():
    model = Tied()
    assert list(dict(model.named_parameters())) == ["embed.weight", "head.bias"]
    assert list(dict(model.named_buffers())) == ["count", "scratch"]
    assert list(dict(model.named_modules())) == ["", "embed", "head"]
    assert list(model.state_dict()) == ["count", "embed.weight", "head.weight", "head.bias"]
    assert model.get_submodule("head") is model.head
    visited = []
    assert model.apply(visited.append) is model and visited == [model.embed, model.head, model]
    del model.embed
    assert list(dict(model.named_parameters())) == ["head.weight", "head.bias"]


def test_repr():
    model = nn.Sequential(
        nn.Conv2d(3, 8, 3, padding=1, bias=False), nn.Sequential(nn.ReLU(), nn.Dropout(0.2))
    )
    assert repr(model).splitlines() == [
        "Sequential(",
        "  (0): Conv2d(in_channels=3, out_channels=8, kernel_size=(3, 3), padding=(1, 1), bias=False)",
        "  (1): Sequential(",
        "    (0): ReLU()",
        "    (1): Dropout(p=0.2)",
        "  )",
        ")",
    ]


def test_containers():
    a, b, c = nn.Linear(1, 1), nn.ReLU(), nn.Linear(1, 1, bias=False)
    chain = nn.Sequential(a, b).append(c)
    assert list(chain) == [a, b, c] and chain[-1] is c and list(chain[1:].state_dict()) == ["2.weight"]
    del chain[0]
    chain.insert(1, a)
    assert list(chain.state_dict()) == ["1.weight", "1.bias", "2.weight"] and chain.pop() is c
    assert list(nn.Sequential({"first": c, "then": b}).state_dict()) == ["first.weight"]
    assert list((nn.ModuleList([b]) + [c])[1:].state_dict()) == ["0.weight"]
    table = nn.ModuleDict({"x": c})
    assert table["x"] is table.x is c and "x" in table and table != nn.ModuleDict({"x": c})
    assert list(nn.ParameterList([np.ones(2), c.weight]).state_dict()) == ["0", "1"]
    assert nn.ParameterDict({"w": c.weight})["w"] is c.weight
    with pytest.raises(TypeError, match="Sequential: '1' must be a Module"):
        nn.Sequential(a, F.relu)
    with pytest.raises(IndexError, match="Sequential: 2 is out of range"):
        chain[2]


@pytest.mark.backends
@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda model: pickle.loads(pickle.dumps(model))])
def test_a_copy_is_independent_and_still_tied(duplicate):
    model = Tied().eval()
    model.head.bias.requires_grad = False
    before, twin = saved(model), duplicate(model)
    for array in model.state_dict().values():
        array[...] = 7
    np.testing.assert_equal(saved(twin), before)
    assert twin.head.weight is twin.embed.weight and not twin.training and not twin.head.bias.requires_grad


@pytest.mark.backends
def test_loading_writes_into_the_same_arrays():
    model = Tied()
    weight = model.head.weight
    model.load_state_dict(
        {"count": [1, 2], "head.weight": np.ones((5, 3), np.float16), "head.bias": pw.arange(5)}
    )
    assert model.embed.weight is weight and weight.dtype == model.head.bias.dtype == pw.float32
    np.testing.assert_array_equal(weight, 1)
    np.testing.assert_array_equal(model.head.bias, np.arange(5))
    missing, unexpected = model.load_state_dict({"count": [3, 4], "other": 1}, strict=False)
    assert missing == ["embed.weight", "head.weight", "head.bias"] and unexpected == ["other"]


def test_a_module_can_load_its_own_arrays_swapped():
    model = nn.ParameterList([[1.0], [2.0]])
    model.load_state_dict({"0": model[1], "1": model[0]})
    np.testing.assert_equal(saved(model), {"0": [2], "1": [1]})


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        (lambda state: state.pop("head.bias"), ValueError, r"missing keys \['head.bias'\]"),
        (lambda state: state.update(extra=1), ValueError, r"unexpected keys \['extra'\]"),
        (
            lambda state: state.update({"head.bias": [1]}),
            ValueError,
            r"'head.bias' has the shape \(1,\).*\(5,\)",
        ),
        (lambda state: state.update({"head.bias": "text"}), TypeError, "'head.bias'"),
        (lambda state: state.update(count=[2**40, 0]), OverflowError, "'count'"),
    ],
)
def test_a_failed_load_changes_nothing(change, error, message):
    model, state = Tied(), saved(Tied())
    before = saved(model)
    change(state)
    with pytest.raises(error, match=f"load_state_dict: .*{message}"):
        model.load_state_dict(state)
    np.testing.assert_equal(saved(model), before)


@pytest.mark.backends
def test_compile_follows_changes_to_the_module():
    model, x = nn.Sequential(nn.Linear(3, 4), nn.BatchNorm1d(4)), pw.asarray(normal(5, 3))
    compiled = pw.compile(model)
    for change in (
        model.train,
        model.eval,
        lambda: model.load_state_dict(
            {"1.running_var": [1, 2, 3, 4], "0.weight": normal(4, 3)}, strict=False
        ),
        lambda: setattr(model[0], "bias", nn.Parameter(normal(4))),
        lambda: model.__setitem__(0, nn.Linear(3, 4)),
        lambda: model.append(nn.ReLU()),
    ):
        change()
        assert_close(compiled(x), model(x))


def test_compile_follows_freezing():
    model = nn.Sequential(nn.Linear(2, 2), nn.Linear(2, 2))
    gradients = pw.compile(lambda: pw.grad(lambda m: m(pw.ones(2)).sum())(model))
    assert len(gradients()) == 4
    model[0].requires_grad_(False)
    assert list(gradients()) == ["1.weight", "1.bias"]


def test_a_function_that_switches_modes_is_traced_once():
    model, traces = nn.Dropout(), []

    @pw.compile
    def evaluate(x):
        traces.append(1)
        y = model.eval()(x)
        model.train()
        return y

    for _ in range(3):
        np.testing.assert_array_equal(evaluate(pw.ones(9)), 1)
    assert len(traces) == 1


def test_modules_made_inside_a_compiled_function_do_not_make_it_trace_again():
    traces = []

    @pw.compile
    def loss(x, weight):
        traces.append(1)
        return nn.NLLLoss(weight, reduction="sum")(nn.Sequential(nn.ReLU(), nn.Dropout()).eval()(x), [1])

    assert [float(loss(pw.ones((1, 2)), pw.full(2, weight))) for weight in (1.0, 2.0)] == [-1, -2]
    assert len(traces) == 1


def test_replacing_a_buffer_under_compile_says_what_to_do():
    model = Tied()
    with pytest.raises(RuntimeError, match=r"self.count\[...\] = value"):
        pw.compile(lambda: setattr(model, "count", model.count + 1))()

    @pw.compile
    def tick():
        model.count += 1

    tick(), tick()
    np.testing.assert_array_equal(model.count, 2)


def assert_same_distribution(ours, theirs, name=""):
    """Kolmogorov and Smirnov's test, at a level of about one in 100,000."""
    ours, theirs = np.sort(np.ravel(ours)), np.sort(theirs.detach().numpy().ravel())
    points = np.concatenate([ours, theirs])
    gap = np.abs(np.searchsorted(ours, points, "right") - np.searchsorted(theirs, points, "right")).max()
    assert gap <= (0 if theirs[0] == theirs[-1] else 2.5 * np.sqrt(2 * len(ours))), name


@pytest.mark.parametrize(
    "layer",
    [
        "Linear(50, 900)",
        "Conv2d(12, 600, 3, groups=2)",
        "ConvTranspose1d(30, 600, 3, groups=3)",
        "Embedding(90, 90, padding_idx=3)",
        "BatchNorm2d(4)",
        "GroupNorm(2, 4)",
        "RMSNorm(4)",
        "PReLU(4)",
        "LSTM(20, 100, proj_size=30)",
        "GRUCell(20, 100)",
        "MultiheadAttention(200, 2, add_bias_kv=True, kdim=40)",
        "TransformerEncoderLayer(100, 2, 300)",
    ],
)
def test_initial_values_are_distributed_as_in_pytorch(layer):
    import torch

    torch.manual_seed(0)
    pw.random.seed(0)
    ours, theirs = (eval(layer, vars(library).copy()).state_dict() for library in (nn, torch.nn))
    for name, value in theirs.items():
        assert_same_distribution(ours[name].numpy(), value, name)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("uniform_", (-1, 3)),
        ("normal_", (1, 2)),
        ("trunc_normal_", (1, 2, -1, 2)),
        ("trunc_normal_", (0, 0.02)),
        ("constant_", (0.5,)),
        ("xavier_uniform_", (2,)),
        ("xavier_normal_", ()),
        ("kaiming_uniform_", (0.5,)),
        ("kaiming_normal_", (0, "fan_out", "tanh")),
        ("orthogonal_", (2,)),
    ],
)
def test_initialisers(name, arguments):
    import torch

    torch.manual_seed(0)
    pw.random.seed(0)
    weight = pw.zeros((100, 300, 3))
    assert getattr(nn.init, name)(weight, *arguments) is weight
    assert_same_distribution(
        weight.numpy(), getattr(torch.nn.init, name)(torch.zeros(weight.shape), *arguments)
    )


def test_orthogonal_and_identity():
    tall = nn.init.orthogonal_(pw.zeros((7, 4)))
    assert_close(tall.T @ tall, np.eye(4))
    np.testing.assert_array_equal(nn.init.eye_(tall), np.eye(7, 4))


def test_arguments_have_the_order_and_defaults_of_pytorch():
    import torch

    compared = 0
    for ours, theirs in ((nn, torch.nn), (F, torch.nn.functional), (nn.init, torch.nn.init)):
        for name in set(dir(ours)) & set(dir(theirs)) - {"Parameter", "Module", "Identity", "Sequential"}:
            pair = getattr(ours, name), getattr(theirs, name)
            if name.startswith("_") or not (inspect.isclass(pair[1]) or inspect.isfunction(pair[1])):
                continue
            mine, expected = (inspect.signature(item).parameters for item in pair)
            if "args" in expected:
                continue
            positional = [key for key, item in mine.items() if item.kind == item.POSITIONAL_OR_KEYWORD]
            shared = [key for key in positional if key != "divisor_override" or not name.endswith("1d")]
            assert shared == list(expected)[: len(shared)], name
            for key in set(mine) & set(expected):
                default = expected[key].default
                assert mine[key].default == ("relu" if key == "activation" else default), (name, key)
            compared += 1
    assert compared > 120


def test_the_manual_lists_every_name():
    page = (Path(__file__).parents[2] / "docs" / "nn.md").read_text(encoding="utf-8")
    layers = [name for name, item in vars(nn).items() if inspect.isclass(item)]
    stems = [re.sub(r"\dd$", "", name) for name in [*layers, *nn.init.__all__]]
    assert [stem for stem in stems if stem not in page] == []
