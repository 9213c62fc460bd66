"""PyTorch's optimisers and schedules, over those of `pywebgl.optim`."""

import sys as _sys
from importlib import import_module as _import_module
from typing import Any as _Any

from . import _rules, lr_scheduler
from ._rules import (
    ASGD,
    LBFGS,
    SGD,
    Adadelta,
    Adafactor,
    Adagrad,
    Adam,
    Adamax,
    AdamW,
    Muon,
    NAdam,
    RAdam,
    RMSprop,
    Rprop,
    SparseAdam,
)
from .optimizer import Optimizer

__all__ = [
    "ASGD",
    "LBFGS",
    "SGD",
    "Adadelta",
    "Adafactor",
    "Adagrad",
    "Adam",
    "AdamW",
    "Adamax",
    "Muon",
    "NAdam",
    "Optimizer",
    "RAdam",
    "RMSprop",
    "Rprop",
    "SparseAdam",
    "lr_scheduler",
]

# PyTorch has a module for each, as in `from torch.optim.adam import Adam`.
for (
    _name
) in "adadelta adagrad adam adamax adamw asgd lbfgs nadam radam rmsprop rprop sgd sparse_adam".split():  # noqa: SIM905
    _sys.modules[f"{__name__}.{_name}"] = _rules


def __getattr__(name: str) -> _Any:
    if name != "swa_utils":
        raise AttributeError(f"module 'torch.optim' has no attribute {name!r} in pywebgl.torch")
    return _import_module(".swa_utils", __name__)
