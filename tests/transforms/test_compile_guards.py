"""A compiled call gives what the plain function would, whatever has changed outside it."""

import array
import collections
import dataclasses
import enum
import functools
import gc
import itertools
import logging
import random
import subprocess
import sys
import time
import types
import warnings
import weakref
from pathlib import Path

import numpy as np
import pytest

import pywebgl as pw
from pywebgl import nn, optim

pytestmark = [pytest.mark.backends, pytest.mark.one_driver]

X = np.float32([1, 2])

# Each program defines `f`, which is also right for a NumPy array. The lines after it each change its result.
PROGRAMS = {
    "global": ("w = 2\ndef f(x): return x * w", "w = 3", "w = np.float32([4, 5])", "w *= 3", "w = w * 2"),
    "helper": ("w = 2\ndef g(x): return x * w\ndef f(x): return g(x)", "w = 3", "def g(x): return x - w"),
    "builtin": ("def f(x): return x * max(2, 3)", "max = min"),
    "closure": (
        "def make(w):\n"
        " def g(x): return (lambda: x * w)()\n"
        " def change(new):\n  nonlocal w\n  w = new\n"
        " return g, change\n"
        "g, change = make(2)\ndef f(x): return g(x)",
        "change(3)",
        "g, change = make(4)",
        "change(5)",
    ),
    "attribute": (
        "class S:\n gain = 2\ns = S()\ndef f(x): return x * s.gain",
        "S.gain = 3",
        "s.gain = 4",
        "s.gain = 5",
        "del s.gain",
        "s = S(); s.gain = 6",
        "s.__dict__ = {'gain': 7}",
    ),
    "inherited": (
        "class A:\n gain = 2\nclass B(A): pass\nclass C: gain = 9\ns = B()\ndef f(x): return x * s.gain",
        "A.gain = 3",
        "B.gain = 4",
        "s.__class__ = C",
    ),
    "slots": (
        "class S:\n __slots__ = ('gain',)\ns = S()\ndef f(x): return x * getattr(s, 'gain', 2)",
        "s.gain = 3",
        "s.gain = 4",
        "del s.gain",
    ),
    "dataclass": (
        "@dataclasses.dataclass(slots=True)\nclass S:\n gain: int\n"
        "s = types.SimpleNamespace(inner=S(2))\ndef f(x): return x * s.inner.gain",
        "s.inner.gain = 3",
        "s.inner = S(4)",
    ),
    "asdict": (
        "@dataclasses.dataclass\nclass S:\n gain: int\n"
        "s = S(2)\ndef f(x): return x * sum(dataclasses.asdict(s).values())",
        "s.gain = 3",
    ),
    "property": (
        "class S:\n _g = 1\n @property\n def gain(self): return self._g + w\n"
        "s, w = S(), 1\ndef f(x): return x * s.gain",
        "s._g = 2",
        "w = 5",
    ),
    "method": (
        "class S:\n gain = 2\n def apply(self, x): return x * self.gain\ns = S()\nf = s.apply",
        "s.gain = 3",
    ),
    "callable": (
        "class S:\n gain = 2\n def __call__(self, x): return x * self.gain\nf = S()",
        "f.gain = 3",
        "S.__call__ = lambda self, x: x - self.gain",
    ),
    "getattr_of_self": (
        "class S:\n a0 = 2\n def __call__(self, x): return x * getattr(self, f'a{0}')\nf = S()",
        "S.a0 = 3",
        "f.a0 = 4",
        "f.a0 = 5",
    ),
    "vars": (
        "s = [types.SimpleNamespace(a=2)]\ndef f(x): return x * sum(vars(s[0]).values())",
        "s[0].a = 3",
        "s[0].b = 1",
    ),
    "getattr_of_a_global": (
        "s, name = types.SimpleNamespace(a=2, b=5), 'a'\ndef f(x): return x * getattr(s, name)",
        "s.a = 3",
        "name = 'b'",
    ),
    "getattr_of_a_result": (
        "s, name = types.SimpleNamespace(a=2), 'a'\ndef g(_): return s\n"
        "def f(x): return x * getattr(g(x), name)",
        "s.a = 3",
    ),
    "attrgetter": (
        "import operator\ns, get = types.SimpleNamespace(a=2), operator.attrgetter('a')\n"
        "def f(x): return x * get(s)",
        "s.a = 3",
    ),
    "match": (
        "s = types.SimpleNamespace(a=2)\n"
        "def f(x):\n match s:\n  case types.SimpleNamespace(a=gain): return x * gain",
        "s.a = 3",
    ),
    "attribute_dict": (
        "class D(dict): __getattr__ = dict.get\ns = D(gain=2)\ndef f(x): return x * s.gain",
        "s['gain'] = 3",
    ),
    "list": (
        "ws = [2]\ndef f(x): return x * sum(ws)",
        "ws[0] = 3",
        "ws.append(1)",
        "ws = [5, 1]",
        "ws.pop()",
    ),
    "item": ("ws = [[1, 2]]\ndef f(x): return x * ws[-1][1]", "ws[0][1] = 3", "ws.append([0, 4])"),
    "length": ("ws = [1]\ndef f(x): return x * len(ws)", "ws.append(0)", "ws = 'abc'"),
    "dict": (
        "d = {'a': 2}\ndef f(x): return x * d['a'] + d.get('b', 1)",
        "d['a'] = 3",
        "d['b'] = 2",
        "d = {'a': 4}",
    ),
    "order": ("d = {2: 0, 3: 0}\ndef f(x): return x * list(d)[0]", "d[2] = d.pop(2)"),
    "objects_in_a_list": (
        "ss = [types.SimpleNamespace(gain=2)]\ndef f(x): return x * sum(s.gain for s in ss)",
        "ss[0].gain = 3",
    ),
    "set": ("s = {1}\ndef f(x): return x * (2 in s)", "s.add(2)"),
    "deque": ("s = collections.deque([1], 1)\ndef f(x): return x * s[0]", "s.append(2)"),
    "user_dict": ("s = collections.UserDict(a=2)\ndef f(x): return x * s['a']", "s['a'] = 3"),
    "buffer": ("s = array.array('f', [2])\ndef f(x): return x * s[0]", "s[0] = 3"),
    "enum": ("E = enum.Enum('E', 'A B')\ne = E.A\ndef f(x): return x * e.value", "e = E.B"),
    "python_module": (
        "config = types.ModuleType('settings')\nconfig.GAIN = 2\ndef f(x): return x * config.GAIN",
        "config.GAIN = 3",
    ),
    "import": (
        "config = sys.modules['some_settings']\nconfig.GAIN = 2\n"
        "def f(x):\n from some_settings import GAIN\n return x * GAIN",
        "config.GAIN = 3",
    ),
    "defaults": (
        "def f(x, a=[2], *, b=1): return x * a[0] + b",
        "f.__defaults__[0][0] = 3",
        "f.__defaults__ = ([4],)",
        "f.__kwdefaults__['b'] = 2",
    ),
    "function_attribute": ("def f(x): return x * f.gain\nf.gain = 2", "f.gain = 3"),
    "partial": (
        "def g(s, x, b): return x * s[0] + b\ns = [2]\nf = functools.partial(g, s, b=1)",
        "s[0] = 3",
        "f.keywords['b'] = 2",
    ),
    "decorated": (
        "def twice(g): return lambda x: g(g(x))\ns = types.SimpleNamespace(gain=2)\n"
        "f = twice(lambda x, s=s: x * s.gain)",
        "s.gain = 3",
    ),
    "cached_singleton": (
        "@functools.cache\ndef settings(): return types.SimpleNamespace(gain=2)\n"
        "def f(x): return x * settings().gain",
        "settings().gain = 3",
    ),
    "weak": ("class S: gain = 2\ns = S()\nr = weakref.ref(s)\ndef f(x): return x * r().gain", "s.gain = 3"),
    "numpy_view": ("a = np.ones((2, 2), 'f')\nw = a[:, 0]\ndef f(x): return x * w", "a[1, 0] = 3"),
    "numpy_on_the_host": ("a = np.ones(9)\ndef f(x): return x * float(a.sum())", "a[8] = 3"),
    "numpy_large": ("a = np.ones((600, 600), 'f').T\ndef f(x): return x * a.max()", "a[7, 500] = 3"),
    "numpy_part": ("a = np.ones((9, 9), 'f')\ndef f(x): return x * a[1][:2]", "a[1, 1] = 3", "a = a * 2"),
    "numpy_shape": ("a = np.ones(9)\ndef f(x): return x * a.shape[0]", "a = np.ones(3)"),
    "signed_zero": ("w = 0.0\ndef f(x): return x * float(np.copysign(1, w))", "w = -0.0"),
    "identity": ("a, b = [1], [1]\ndef f(x): return x * (a is b)", "b = a", "b = [1]"),
    "globals": ("w = 2\ndef f(x): return x * globals()['w']", "w = 3"),
    "nested_compile": ("w = 2\ng = wrap(lambda x: x * w)\ndef f(x): return g(x)", "w = 3"),
}

# Each reads something that it changes, or that changes by being read.
STATEFUL = {
    "s.t": "s = types.SimpleNamespace(t=0)\ndef f(x):\n s.t += 1\n return x * s.t",
    "t": "t = 0\ndef g(x): return x * t\ndef f(x):\n global t\n t += 1\n return g(x)",
    "log": "log = []\ndef g(x): return x * len(log)\ndef f(x):\n log.append(0)\n return g(x)",
    "on": "on = False\ndef f(x):\n global on\n on = not on\n return x * on",
    "a": "a = np.ones(2, 'f')\ndef f(x):\n a[0] += 1\n return x * a",
    "steps": "steps = itertools.count()\ndef f(x): return x * next(steps)",
    "batches": "batches = (n * n for n in range(99))\ndef f(x): return x * next(batches)",
}


def loaded(source, wrap=lambda f: f):
    modules = (array, collections, dataclasses, enum, functools, itertools, random, sys, types, weakref)
    scope = {module.__name__: module for module in modules} | {"np": np, "pw": pw, "wrap": wrap}
    exec(source, scope := scope | {"__name__": "program"})
    return scope


def counted(function):
    """The compiled function, and a list that grows by one at each trace."""
    traces = []

    def traced(*args):
        traces.append(1)
        return function(*args)

    return pw.compile(traced), traces


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_change_outside_is_followed(name, monkeypatch):
    monkeypatch.setitem(sys.modules, "some_settings", types.ModuleType("some_settings"))
    source, *changes = PROGRAMS[name]
    expected, scope = [], loaded(source)
    for change in ["", *changes]:
        exec(change, scope)
        expected.append(scope["f"](X).tolist())
    assert all(a != b for a, b in itertools.pairwise(expected))

    scope = loaded(source, pw.compile)
    compiled, traces = counted(scope["f"])
    for change, values in zip(["", *changes], expected, strict=True):
        exec(change, scope)
        assert [compiled(X).tolist() for _ in range(2)] == [values] * 2, change
        settled = len(traces)
        compiled(X)
        assert len(traces) == settled or name == "globals"


@pytest.mark.parametrize("name", STATEFUL)
def test_a_function_with_python_state_stays_right_and_names_it(name):
    plain, compiled = loaded(STATEFUL[name])["f"], pw.compile(loaded(STATEFUL[name])["f"])
    with pytest.warns(RuntimeWarning, match=f"traced again on every call.*`{name}`") as caught:
        for _ in range(12):
            assert compiled(X).tolist() == plain(X).tolist()
    assert [Path(warning.filename).name for warning in caught] == ["test_compile_guards.py"]


def test_a_clock_is_read_on_every_call():
    compiled, traces = counted(lambda x: x * (time.time() > 0))
    assert [compiled(X).tolist() for _ in range(3)] == [[1, 2]] * 3
    assert len(traces) == 3


class NotebookStream:
    def write(self, text):
        self.latest = time.time(), text


def test_counting_and_logging_trace_once(caplog, monkeypatch):
    monkeypatch.setattr(sys, "stderr", NotebookStream())
    count, calls, seen, latest = 0, [0], set(), {}
    stats, logger = types.SimpleNamespace(calls=0), logging.getLogger("program")

    @pw.compile
    def double(x):
        nonlocal count
        count += 1
        calls[0] += 1
        stats.calls += 1
        seen.add(x.shape)
        latest["shape"] = x.shape
        logger.warning("tracing")
        print("tracing", file=sys.stderr)
        return x * 2

    for _ in range(3):
        assert double(X).tolist() == [2, 4]
        latest.clear()
    assert count == calls[0] == stats.calls == 1


def test_the_collectors_callbacks_are_not_taken_for_the_function():
    callback = loaded("import time\ndef f(phase, info): time.time()")["f"]
    compiled, traces = counted(lambda x: (gc.collect(0), x * 2)[1])
    gc.callbacks.append(callback)
    try:
        assert [compiled(X).tolist() for _ in range(2)] == [[2, 4]] * 2
    finally:
        gc.callbacks.remove(callback)
    assert len(traces) == 1


def test_equal_values_and_unrelated_ones_do_not_trace_again():
    scope = loaded(
        "s = types.SimpleNamespace(gain=2.5, epoch=0, data=np.ones(9))\n"
        "d, w = {'size': (1, 2), 'other': 0}, np.ones(2, 'f')\n"
        "def f(x): return x * s.gain * w + d['size'][0] + len(s.data)"
    )
    compiled, traces = counted(scope["f"])
    for change in (
        "",
        "s.epoch += 1; d['other'] = 1; s.data[0] = 5; unrelated = 1",
        "s.gain = float('2.5'); w = w.copy(); d = {'size': tuple([1, 2])}",
        "s = types.SimpleNamespace(gain=2.5, epoch=7, data=np.zeros(9))",
    ):
        exec(change, scope)
        assert compiled(X).tolist() == [12.5, 15]
    assert len(traces) == 1
    scope["s"].gain, scope["w"][1] = 1, 3
    assert compiled(X).tolist() == [11, 16]


def test_an_attribute_is_not_taken_for_a_function_of_the_same_name():
    class Trainer:
        step, sum, mean, activation = 0, 0.0, 0.0, "relu"
        w = nn.Parameter([0.0])
        opt = optim.SGD([w], lr=1.0)

        def train(self, x):
            self.opt.step([x.sum() * pw.mean(getattr(nn.functional, self.activation)(x), keepdims=True)])

    trainer = Trainer()
    compiled, traces = counted(trainer.train)
    trainer.step = trainer.sum = trainer.mean = 0
    for _ in range(3):
        compiled(X)
        trainer.step = trainer.sum = trainer.mean = trainer.step + 1
    assert trainer.w.item() == -13.5 and len(traces) == 1


def test_a_large_object_that_is_not_read_is_not_compared():
    data = types.SimpleNamespace(rows=list(range(10**5)), images=np.ones((1000, 100), "f"), gain=2)
    settings, history = {"gain": 3, "data": data.rows}, list(range(10**5))

    @pw.compile
    def scale(x):
        history.append(0)
        return x * data.gain * settings["gain"] * data.images[0][:2] + len(data.rows) + data.images.shape[0]

    assert scale(X).tolist() == [101_006, 101_012]
    ((replay,),) = scale._replays.values()
    guards = replay.guards
    assert len(guards._values) + len(guards._items) < 20
    assert len(repr(guards._contents)) < 500


@pytest.mark.parametrize(
    "source, change",
    [
        ("w = new([1, 2])\ndef f(x): return x * w", "w = w * 2"),
        ("s = types.SimpleNamespace(w=new([1, 2]))\ndef f(x): return x * s.w", "s.w = s.w + 1"),
        (
            "p = {'w': [new([1, 2])], 'b': new([3, 4])}\ndef f(x): return x * p['w'][0] + p['b']",
            "p = {'w': [p['w'][0] * 2], 'b': p['b'] - 1}",
        ),
        ("a, b = new([1, 2]), new([3, 4])\ndef f(x): return x * a - b", "a, b = b, a + b"),
        ("t = new([1, 2])\ndef f(x):\n t[...] = t + x\n return t + 0", "t = t * 2"),
    ],
    ids=["global", "attribute", "tree", "rotation", "written"],
)
def test_an_array_bound_again_on_every_round_is_traced_for_twice(source, change):
    reference, scope = {"new": np.float32, "types": types}, {"types": types}
    scope["new"] = lambda values: pw.asarray(values, "float32")
    exec(source, reference), exec(source, scope)
    compiled, traces = counted(scope["f"])
    for _ in range(6):
        assert compiled(X).tolist() == reference["f"](X).tolist()
        exec(change, reference), exec(change, scope)
    assert len(traces) == 2


@pytest.mark.parametrize("other", ["old = w", "old = w[::-1]"])
def test_an_array_bound_again_is_not_confused_with_its_other_names(other):
    source = f"w = new([1.0, 2.0])\n{other}\ndef f(x): return x * w + old * 100"
    reference, scope = {"new": np.float32}, {"new": pw.asarray}
    exec(source, reference), exec(source, scope)
    compiled = pw.compile(scope["f"])
    for change in ["", *["w = w * 2"] * 3, other, *["w = w + 1"] * 3, "w = w[::-1]", "w = w[:1] + 0"]:
        exec(change, reference), exec(change, scope)
        assert compiled(X).tolist() == reference["f"](X).tolist(), change


def test_objects_passed_as_arguments_are_watched():
    class Settings:
        gain = 2

    @dataclasses.dataclass(frozen=True)
    class Frozen:
        gain: float = dataclasses.field(compare=False)

    compiled, traces = counted(lambda x, settings: x * settings.gain)
    settings = Settings()
    for settings.gain in (2, 3):
        assert compiled(X, settings).tolist() == (X * settings.gain).tolist()
    for gain in (4, 4, 5):
        assert compiled(X, Frozen(gain)).tolist() == (X * gain).tolist()
    assert len(traces) == 4


def test_a_modules_settings_and_members_are_watched():
    class Net(nn.Module):
        def __init__(self):
            super().__init__()
            self.gain, self.steps = 2, [nn.Identity()]
            self.body = nn.Sequential(nn.Dropout(1.0), nn.LeakyReLU(0.5))
            self.register_buffer("shift", np.float32([0, 0]))

        def forward(self, x):
            return self.steps[0](self.body(-x)) * self.gain + self.shift

    net, relu = Net(), nn.ReLU()
    compiled, traces = counted(net)
    for owner, name, value, expected in [
        (net, "gain", 2, [0, 0]),
        (net.body[0], "p", 0, [-1, -2]),
        (net, "gain", 4, [-2, -4]),
        (net.body[1], "negative_slope", 0.25, [-1, -2]),
        (net.body, "1", nn.Identity(), [-4, -8]),
        (net, "steps", [relu], [0, 0]),
        (relu, "forward", abs, [4, 8]),
        *((net, "shift", pw.full(2, float(n)), [4 + n, 8 + n]) for n in range(1, 5)),
    ]:
        setattr(owner, name, value)
        assert compiled(X).tolist() == expected, name
    assert len(traces) == 8


def test_a_mode_that_the_function_sets_is_set_on_every_call():
    layer = nn.Dropout(1.0)
    compiled = pw.compile(lambda x: layer.eval()(x) + 1)
    for _ in range(3):
        layer.train()
        assert compiled(X).tolist() == [2, 3] and not layer.training


def test_a_training_step_follows_its_loss_and_its_optimiser():
    w, settings = nn.Parameter([0.0]), {"slope": 1.0}
    opt = optim.SGD([w], lr=1.0)
    gradient = pw.grad(lambda w: (w * settings["slope"]).sum())
    step, traces = counted(lambda: opt.step([gradient(w)]))
    group = opt.param_groups[0]
    for owner, key, value, expected in [
        (group, "lr", 1.0, -1),
        (group, "lr", 2.0, -3),
        (settings, "slope", 3.0, -9),
        (group, "maximize", True, -3),
    ]:
        owner[key] = value
        step()
        assert w.item() == expected
    assert len(traces) == 3
    opt = optim.SGD([w], lr=10.0)
    step()
    assert w.item() == -33


def test_a_users_own_key_in_a_group_is_followed():
    group = optim.SGD([nn.Parameter([0.0])], lr=1.0).param_groups[0]
    scaled = pw.compile(lambda x: x * group["scale"])
    for scale in (2, 3):
        group["scale"] = scale
        assert scaled(X)[0].item() == scale


def test_a_rate_that_the_function_reads_is_followed():
    opt = optim.SGD([nn.Parameter([0.0])], lr=8.0)
    schedule = optim.lr_scheduler.StepLR(opt, 1, 0.5)
    rate = pw.compile(lambda x: x * schedule.get_last_lr()[0])
    epoch = pw.compile(lambda x: x * schedule.last_epoch)
    for steps, expected in enumerate([8, 4, 2]):
        assert [rate(X)[0].item(), epoch(X)[0].item()] == [expected, steps]
        schedule.step()


@pytest.mark.parametrize("setting, changed", [("num_layers", 1), ("batch_first", True)])
def test_a_recurrent_layers_settings_are_watched(setting, changed):
    layer, x = nn.RNN(2, 2, num_layers=2), np.arange(8, dtype=np.float32).reshape(2, 2, 2) / 8
    compiled = pw.compile(layer)
    before = compiled(x)[0].numpy()
    setattr(layer, setting, changed)
    after = compiled(x)[0].numpy()
    np.testing.assert_allclose(after, layer(x)[0], atol=1e-5)
    assert (after != before).any()


def test_numpy_arguments_and_results_act_as_in_a_plain_call():
    compiled, x = pw.compile(lambda x: (x.__imul__(2), np.zeros(1))[1]), X.copy()
    for _ in range(2):
        zeros = compiled(x)
        assert zeros == 0
        zeros += 1
    assert x.tolist() == [4, 8]


def test_an_argument_without_axes_keeps_its_kind():
    def bump(t):
        t += 1
        return t

    compiled, total, scalar = pw.compile(bump), pw.asarray(1.0), pw.asarray(X).sum()
    first, second = compiled(total), compiled(scalar)
    assert [x.item() for x in (total, first, scalar, second)] == [2, 2, 3, 4]
    results = [first, second]
    first += 1
    second += 1
    assert [x.item() for x in results] == [3, 4]


@pytest.mark.no_draws
def test_storing_an_array_in_an_argument_is_refused():
    with pytest.raises(RuntimeError, match="stored a new array outside itself"):
        pw.compile(lambda params: params.update(w=params["w"] * 2))({"w": pw.asarray(X)})


@pytest.mark.no_draws
@pytest.mark.parametrize(
    "before, draw, name",
    [
        ("", "np.random.rand()", "`np.random`"),
        ("from numpy.random import normal", "normal()", "`np.random`"),
        ("rng = np.random.default_rng(0)", "rng.normal()", "`rng`"),
        ("s = types.SimpleNamespace(rng=np.random.RandomState(0))", "s.rng.rand()", "`s.rng`"),
        ("", "np.random.default_rng().random()", "a fresh seed"),
        ("", "random.random()", "`random`"),
        ("rng = random.Random(0)", "rng.gauss(0, 1)", "`rng`"),
        ("", "random.Random().random()", "a fresh seed"),
        ("rng = random.SystemRandom()", "rng.random()", "a fresh seed"),
    ],
)
def test_a_draw_on_the_host_is_refused(before, draw, name):
    compiled = pw.compile(loaded(f"{before}\ndef f(x): return x * {draw}")["f"])
    for _ in range(2):
        with pytest.raises(RuntimeError, match=f"random numbers from {name}.*pw.random"):
            compiled(X)


def test_a_generator_that_is_seeded_inside_or_not_used_is_no_draw():
    rng = np.random.default_rng(1)
    compiled, traces = counted(lambda x: x * int(np.random.default_rng(0).integers(99)) * (rng is not None))
    with warnings.catch_warnings(action="error"):
        for _ in range(12):
            rng.random(), np.random.rand()
            assert compiled(X).tolist() == (X * np.random.default_rng(0).integers(99)).tolist()
    assert len(traces) == 1


def test_a_random_number_is_a_scalar_unless_it_has_a_size():
    def changes_in_place(x):
        before = x
        x += 1
        return x is before and x.item() >= 1

    for rng in (np.random.default_rng(0), pw.random.default_rng(0)):
        assert [changes_in_place(rng.uniform(size=size)) for size in (None, ())] == [False, True]


def errors_of(program):
    command = [sys.executable, "-c", program]
    return subprocess.run(command, cwd=Path(pw.__file__).parent.parent, capture_output=True, text=True).stderr


@pytest.mark.no_draws
def test_a_draw_is_refused_when_it_is_the_first_use_of_numpys_module(host):
    program = "import numpy as np, pywebgl as pw; pw.compile(lambda: pw.ones(1) * np.random.rand())()"
    assert "random numbers from `np.random`" in host(errors_of, program)
