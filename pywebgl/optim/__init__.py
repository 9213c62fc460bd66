"""Optimisers, gradient clipping and learning-rate schedules, with PyTorch's names and defaults."""

from . import lr_scheduler
from ._algorithms import SGD, Adam, AdamW, RMSprop
from ._clipping import clip_grad_norm_, clip_grad_value_
from ._optimizer import Optimizer

__all__ = [
    "SGD",
    "Adam",
    "AdamW",
    "Optimizer",
    "RMSprop",
    "clip_grad_norm_",
    "clip_grad_value_",
    "lr_scheduler",
]
