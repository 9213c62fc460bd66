"""Optimisers, gradient clipping and learning-rate schedules, with PyTorch's names and defaults."""

from . import lr_scheduler
from ._adam import Adam, Adamax, AdamW, NAdam, RAdam, SparseAdam
from ._clipping import clip_grad_norm_, clip_grad_value_
from ._descent import ASGD, SGD, Muon, Rprop
from ._lbfgs import LBFGS
from ._optimizer import Optimizer
from ._scaled import Adadelta, Adafactor, Adagrad, RMSprop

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
    "clip_grad_norm_",
    "clip_grad_value_",
    "lr_scheduler",
]
