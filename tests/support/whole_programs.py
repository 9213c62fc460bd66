"""Runs an unchanged script under PyTorch or under `pywebgl.torch.install()`, and compares the two records.

A record holds what was printed and plotted, the tensor of every `backward`, all gradients after the first
and the tenth, and the tensors and modules that the script leaves in its globals.
"""

import contextlib
import glob
import importlib
import io
import random
import re
import sys
import tempfile
import warnings
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pytest
from same_draws import outermost, use_same_draws

PROGRAMS = Path(__file__).parents[1] / "torch" / "programs"
_MOST_VALUES = 20_000
_NUMBER = re.compile(r"(-?\d+\.\d*(?:e[-+]\d+)?)")
_VARYING = re.compile(r"0x[0-9a-f]+|time [\d.]+ms, mfu .*|took [\d.]+s")


@dataclass
class Job:
    commands: list[str]  # each is a script and its arguments
    files: dict[str, bytes] = field(
        default_factory=dict
    )  # the folder that they run in; wheels can be imported


class _SortedSet(set):
    """A set's order differs between two Pythons, and a script may number its classes by it."""

    def __iter__(self):
        return iter(sorted(super().__iter__()))


@contextlib.contextmanager
def _own_imports(patch, folder, hidden):
    """Imports come from `folder` and the stand-ins first, and are forgotten afterwards."""
    places = [*map(str, (folder, *folder.glob("*.whl"), PROGRAMS))]
    patch.setattr(sys, "path", places + sys.path)
    patch.setattr(sys, "meta_path", list(sys.meta_path))
    patch.setattr(sys, "dont_write_bytecode", True)
    hidden = {*hidden, "einops", "matplotlib", "torchvision"}
    before = {name: sys.modules.pop(name) for name in list(sys.modules) if name.split(".")[0] in hidden}
    try:
        yield
    finally:
        for name, module in list(sys.modules.items()):
            origin = str(getattr(module, "__dict__", {}).get("__file__"))
            if name.split(".")[0] in hidden or origin.startswith(tuple(places)):
                del sys.modules[name]
        sys.modules.update(before)


@contextlib.contextmanager
def _imported(package):
    if package == "torch":
        import torch

        try:
            with torch.compiler.set_stance("force_eager"):  # its compiler would need a C++ toolchain
                yield torch
        finally:
            torch.set_default_device(None)
    else:
        importlib.import_module(package).install()
        yield importlib.import_module("torch")


def _tensors(torch, names):
    for name, x in list(names.items()):
        if isinstance(x, torch.nn.Module):
            yield from x.state_dict(prefix=f"{name}.", keep_vars=True).items()
        elif isinstance(x, torch.Tensor):
            yield name, x


def _summary(x):
    values = x.detach().clone().numpy().ravel()
    if values.size > _MOST_VALUES:
        values = values[np.random.default_rng(0).integers(values.size, size=_MOST_VALUES, dtype=np.int32)]
    return (tuple(x.shape), str(x.dtype), x.requires_grad), values.copy()


def _run_script(torch, command, record):
    names, steps = {"__name__": "__main__", "set": _SortedSet}, []

    def after_backward(_, loss, *args, **kwargs):
        steps.append(f"{script}, step {len(steps) + 1}")
        record[f"{steps[-1]}"] = _summary(loss)
        if len(steps) in (1, 10):
            for name, x in _tensors(torch, names):
                if x.is_leaf and x.grad is not None:
                    record[f"{steps[-1]}: {name}.grad"] = _summary(x.grad)

    script = command.split()[0]
    path = Path(script) if Path(script).exists() else PROGRAMS / script
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "argv", command.split())
        patch.setattr(torch.Tensor, "backward", outermost(torch.Tensor.backward, after_backward))
        exec(compile(path.read_bytes(), path, "exec"), names)
    record.update({f"{script}: {name}": _summary(x) for name, x in _tensors(torch, names)})


def run(package, job):
    """What the job prints, and its tensors by name."""
    record, printed, unsorted_glob = {}, io.StringIO(), glob.glob
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        for name, content in job.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        patch.chdir(folder)
        patch.setattr(glob, "glob", lambda *args, **kwargs: sorted(unsorted_glob(*args, **kwargs)))
        stack.enter_context(warnings.catch_warnings(action="ignore"))
        torch = stack.enter_context(_imported(package)) if package == "torch" else None
        if torch:  # importing its operator database, as other tests do, freezes the flags that programs set
            stack.enter_context(torch.backends.__allow_nonbracketed_mutation())
        stack.enter_context(_own_imports(patch, folder, [] if torch else ["torch"]))
        torch = torch or stack.enter_context(_imported(package))
        use_same_draws(torch, patch)
        random.seed(0)
        with contextlib.redirect_stdout(printed):
            for command in job.commands:
                _run_script(torch, command, record)
        for at, values in enumerate(getattr(sys.modules.get("matplotlib.pyplot"), "drawn", ())):
            record[f"plot {at}"] = values.shape, values
    return printed.getvalue(), record


def _pieces(line):
    """The words and the decimal numbers of a line, in turn."""
    pieces = _NUMBER.split(_VARYING.sub("", line))
    return ["".join(words.split()) for words in pieces[::2]], pieces[1::2]


def _assert_same_text(actual, expected, tolerance):
    for ours, theirs in zip(actual.splitlines(), expected.splitlines(), strict=True):
        (our_words, our_numbers), (words, numbers) = _pieces(ours), _pieces(theirs)
        assert our_words == words, f"printed {ours!r}, not {theirs!r}"
        for our_number, number in zip(our_numbers, numbers, strict=True):
            digits, _, exponent = number.split(".")[1].partition("e")
            last_place = 10.0 ** (int(exponent or 0) - len(digits)) if digits else 0
            allowed = 1.01 * last_place + tolerance * max(abs(float(x)) for x in numbers)
            assert abs(float(our_number) - float(number)) <= allowed, f"printed {ours!r}, not {theirs!r}"


def assert_same(actual, expected, tolerance):
    """Each value may differ by `tolerance` of its tensor's largest. Gives the worst share that was found."""
    (our_text, ours), (text, theirs) = actual, expected
    assert sorted(ours) == sorted(theirs), set(ours) ^ set(theirs)
    worst = 0.0
    for name, (form, values) in theirs.items():
        assert ours[name][0] == form, f"{name} is {ours[name][0]}, not {form}"
        scale = float(np.abs(values).max(initial=0)) if values.dtype.kind == "f" else 0
        np.testing.assert_allclose(ours[name][1], values, rtol=0, atol=tolerance * scale, err_msg=name)
        if scale:
            worst = max(worst, np.abs(ours[name][1] - values).max() / scale)
    _assert_same_text(our_text, text, tolerance)
    return worst
