"""The base of the distributions, and the checks of their parameters and samples."""

import copy
import functools
from collections.abc import Callable
from typing import Any, ClassVar

from ... import torch
from ..._arrays.operands import require
from .._core.calls import run
from .._core.size import Size
from .._core.tensor import Tensor
from .constraints import Constraint
from .utils import broadcast_all, float_type

__all__ = ["Distribution"]


def required(x: Any, holds: Any, message: str) -> Any:
    """`x`, whose read raises `ValueError` unless `holds`. Reading `holds` now would wait for the GPU."""
    return run("alias", lambda x, holds: require(x, holds, message), (x, holds))


def _checking(method: Callable[..., Any]) -> Callable[..., Any]:
    takes_sample = method.__name__ in ("log_prob", "cdf")

    @functools.wraps(method)
    def checked(self: "Distribution", *args: Any, **kwargs: Any) -> Any:
        if not self._validate_args or self._is_checking:
            return method(self, *args, **kwargs)
        checks = self._sample_checks(*args, **kwargs) if takes_sample else []
        self._is_checking = True
        try:
            return self._checked(method(self, *args, **kwargs), checks)
        finally:
            self._is_checking = False

    return checked


class Distribution:
    """A batch of distributions. A subclass gives `log_prob`, and `rsample` or `sample`."""

    has_rsample = False
    has_enumerate_support = False
    arg_constraints: Any = {}
    support: Any = None
    _validate_args = True
    _is_checking = False
    _given: tuple[str, ...] = ()  # the parameters that `expand` expands
    _parts: ClassVar[tuple[str, ...]] = ()  # and the distributions that this one is made of

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        for name in ("sample", "rsample", "log_prob", "cdf", "icdf", "entropy"):
            if name in vars(cls) and cls.__module__.startswith(__package__):
                setattr(cls, name, _checking(vars(cls)[name]))

    def __init__(
        self, batch_shape: Any = (), event_shape: Any = (), validate_args: bool | None = None
    ) -> None:
        self._batch_shape, self._event_shape = Size(batch_shape), Size(event_shape)
        if validate_args is not None:
            self._validate_args = validate_args

    def _start(self, validate_args: bool | None, **parameters: Any) -> None:
        """For a distribution of scalars. A bad number raises now, and a bad tensor when a result is read."""
        tensors = broadcast_all(*parameters.values())
        vars(self).update(zip(parameters, tensors, strict=True), _given=tuple(parameters))
        Distribution.__init__(self, tensors[0].shape, (), validate_args)
        for name, value in parameters.items() if self._validate_args else ():
            if not isinstance(value, Tensor) and not self.arg_constraints[name].check(value):
                raise ValueError(self._complaint(name, self.arg_constraints[name]))
        self._sound = {name for name, value in parameters.items() if not isinstance(value, Tensor)}

    def _complaint(self, name: str, constraint: Constraint) -> str:
        return f"{type(self).__name__}: {name} must satisfy the constraint {constraint}"

    def _parameter_checks(self) -> list[tuple[Any, str]]:
        rules = [
            (name, self.arg_constraints[name])
            for name in self._given
            if name not in vars(self).get("_sound", ())
        ]
        return [(rule.check(getattr(self, name)), self._complaint(name, rule)) for name, rule in rules]

    def _sample_checks(self, value: Any) -> list[tuple[Any, str]]:
        op, event = type(self).__name__, self._event_shape
        if not isinstance(value, Tensor):
            raise ValueError(f"{op}: the value must be a Tensor, not a {type(value).__name__}")
        sizes = zip(value.shape[::-1], (self._batch_shape + event)[::-1], strict=False)
        if value.shape[value.ndim - len(event) :] != event or any(
            1 not in (a, b) and a != b for a, b in sizes
        ):
            raise ValueError(f"{op}: a value of {value.shape} does not fit {self._batch_shape + event}")
        support = self.support
        return [] if support is None else [(support.check(value), self._complaint("the value", support))]

    def _checked(self, x: Any, checks: Any = ()) -> Any:
        for holds, message in [*self._parameter_checks(), *checks] if self._validate_args else ():
            x = required(x, holds, message)
        return x

    def _validate_sample(self, value: Any) -> None:
        for holds, message in self._sample_checks(value):
            if not holds.all():
                raise ValueError(message)

    @staticmethod
    def set_default_validate_args(value: bool) -> None:
        Distribution._validate_args = bool(value)

    batch_shape = property(lambda self: self._batch_shape)
    event_shape = property(lambda self: self._event_shape)

    def _extended_shape(self, sample_shape: Any = ()) -> Any:
        return Size([*sample_shape, *self._batch_shape, *self._event_shape])

    def _noise(self, make: Any, sample_shape: Any) -> Any:
        return make(self._extended_shape(sample_shape), dtype=float_type(getattr(self, self._given[0])))

    def _inside(self, sample_shape: Any) -> Any:
        """Spread evenly over (0, 1)."""
        u = self._noise(torch.rand, sample_shape)
        return u.clamp(min=torch.finfo(u.dtype).eps / 4)

    def expand(self, batch_shape: Any, _instance: Any = None) -> Any:
        """The same distributions, broadcast to a larger batch."""
        if not self._given and not self._parts:
            raise NotImplementedError(f"{type(self).__name__} has no expand")
        new, rank = copy.copy(self), len(self._batch_shape)
        new._batch_shape = shape = Size(batch_shape)
        for name in {*self._given, "probs", "logits"}.intersection(vars(self)):
            x = getattr(self, name)
            setattr(new, name, x.expand(shape + x.shape[rank:]))
        for name in self._parts:
            part = getattr(self, name)
            setattr(new, name, part.expand(shape + part.batch_shape[rank:]))
        return new

    def sample(self, sample_shape: Any = ()) -> Any:
        """Samples without history."""
        with torch.no_grad():
            return self.rsample(sample_shape)

    def sample_n(self, n: int) -> Any:
        return self.sample((n,))

    def _absent(self, name: str) -> Any:
        raise NotImplementedError(f"{type(self).__name__} has no {name}")

    def rsample(self, sample_shape: Any = ()) -> Any:
        """Samples through which gradients reach the parameters."""
        return self._absent("rsample")

    def log_prob(self, value: Any) -> Any:
        return self._absent("log_prob")

    def cdf(self, value: Any) -> Any:
        return self._absent("cdf")

    def icdf(self, value: Any) -> Any:
        return self._absent("icdf")

    def entropy(self) -> Any:
        return self._absent("entropy")

    def enumerate_support(self, expand: bool = True) -> Any:
        """All the possible values, along a new first axis."""
        values = self._values()
        values = values.reshape(len(values), *[1] * len(self._batch_shape), *self._event_shape)
        return values.expand(self._extended_shape([len(values)])) if expand else values

    def _values(self) -> Any:
        return self._absent("enumerate_support")

    def perplexity(self) -> Any:
        return self.entropy().exp()

    mean = property(lambda self: self._absent("mean"))
    mode = property(lambda self: self._absent("mode"))
    variance = property(lambda self: self._absent("variance"))
    stddev = property(lambda self: self.variance.sqrt())

    def __repr__(self) -> str:
        values = {name: getattr(self, name) for name in self._given}
        shown = [f"{name}: {x.item() if x.numel() == 1 else x.size()}" for name, x in values.items()]
        return f"{type(self).__name__}({', '.join([*shown, *(repr(getattr(self, x)) for x in self._parts)])})"
