"""Averages of a model's weights over training."""

import copy
from collections.abc import Callable, Iterable
from typing import Any

from ..._arrays import core
from ...optim._cycles import _cosine, _linear
from ...optim._settings import count, one_of
from .. import nn
from .._core.conversion import tensor
from .._core.grad_mode import no_grad
from .._core.tensor import Tensor
from ..nn.modules.batchnorm import _BatchNorm  # type: ignore[import-not-found]
from .lr_scheduler import LRScheduler

__all__ = [
    "SWALR",
    "AveragedModel",
    "get_ema_avg_fn",
    "get_ema_multi_avg_fn",
    "get_swa_avg_fn",
    "get_swa_multi_avg_fn",
    "update_bn",
]

Average = Callable[[Any, Any, Any], Any]


def get_swa_avg_fn() -> Average:
    """The mean of all the models so far."""
    return lambda mean, x, number: mean + (x - mean) / (number + 1)


def get_ema_avg_fn(decay: float = 0.999) -> Average:
    """An exponential moving average."""
    if not 0 <= decay <= 1:
        raise ValueError(f"decay must be from 0 to 1, not {decay}")
    return lambda mean, x, number: mean + (x - mean) * (1 - decay)


def _for_lists(average: Average) -> Average:
    @no_grad()
    def update(means: list[Tensor], values: list[Tensor], number: Any) -> None:
        for mean, x in zip(means, values, strict=True):
            mean.copy_(average(mean, x, number))

    return update


def get_swa_multi_avg_fn() -> Average:
    """`get_swa_avg_fn`, for lists of tensors and in place."""
    return _for_lists(get_swa_avg_fn())


def get_ema_multi_avg_fn(decay: float = 0.999) -> Average:
    """`get_ema_avg_fn`, for lists of tensors and in place."""
    return _for_lists(get_ema_avg_fn(decay))


class AveragedModel(nn.Module):
    """A copy of a model, as `module`, whose parameters `update_parameters` averages."""

    def __init__(
        self,
        model: Any,
        device: Any = None,
        avg_fn: Average | None = None,
        multi_avg_fn: Average | None = None,
        use_buffers: bool = False,
    ) -> None:
        super().__init__()
        if avg_fn is not None and multi_avg_fn is not None:
            raise ValueError("AveragedModel: give only one of avg_fn and multi_avg_fn")
        self.module = copy.deepcopy(model)
        self.register_buffer("n_averaged", tensor(0))
        self.avg_fn, self.multi_avg_fn, self.use_buffers = avg_fn, multi_avg_fn, use_buffers

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        return self.module(*args, **kwargs)

    @no_grad()
    def update_parameters(self, model: Any) -> None:
        """Add the model as it is now to the average. Buffers are only copied, unless `use_buffers`."""
        means, values = (
            [*x.parameters(), *(x.buffers() if self.use_buffers else ())] for x in (self.module, model)
        )
        (self.multi_avg_fn or _for_lists(self.avg_fn or get_swa_avg_fn()))(means, values, self.n_averaged)
        is_first = self.n_averaged == 0
        for mean, x in zip(means, values, strict=True):
            mean.copy_(x.where(is_first, mean))
        for own, x in () if self.use_buffers else zip(self.module.buffers(), model.buffers(), strict=True):
            own.copy_(x)
        self.n_averaged.add_(1)
        core.compute([x._array for x in (*means, self.n_averaged)])


@no_grad()
def update_bn(loader: Iterable[Any], model: Any, device: Any = None) -> None:
    """Set the statistics of the model's batch norms to those of one pass over the loader."""
    norms = {x: x.momentum for x in model.modules() if isinstance(x, _BatchNorm)}
    was_training = model.training
    try:
        model.train()
        for norm in norms:
            norm.reset_running_stats()
            norm.momentum = None
        for batch in loader if norms else ():
            model(batch[0] if isinstance(batch, (list, tuple)) else batch)
    finally:
        model.train(was_training)
        for norm, momentum in norms.items():
            norm.momentum = momentum


class SWALR(LRScheduler):
    """Go from the present rate to `swa_lr` in `anneal_epochs`, and stay there."""

    def __init__(
        self,
        optimizer: Any,
        swa_lr: Any,
        anneal_epochs: int = 10,
        anneal_strategy: str = "cos",
        last_epoch: int = -1,
    ) -> None:
        self._attach(optimizer)
        self.anneal_epochs = count("SWALR", "anneal_epochs", anneal_epochs, 0)
        self._anneal_strategy = one_of("SWALR", "anneal_strategy", anneal_strategy, "cos", "linear")
        for group, rate in zip(optimizer.param_groups, self._per_group("swa_lr", swa_lr), strict=True):
            group["swa_lr"] = rate
        super().__init__(optimizer, last_epoch)

    def get_lr(self) -> list[float]:
        curve, epochs = _cosine if self._anneal_strategy == "cos" else _linear, self.anneal_epochs
        before, now = (
            curve(1, 0, min(max((self._step_count - back) / epochs, 0), 1)) if epochs else 0
            for back in (2, 1)
        )
        left = now / before if before else 0
        return [_linear(group["swa_lr"], float(group["lr"]), left) for group in self.optimizer.param_groups]
