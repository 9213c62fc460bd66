"""The sets that parameters and samples lie in. `check` also takes a number, where the set is of scalars."""

from collections.abc import Callable
from typing import Any


class Constraint:
    is_discrete = False
    event_dim = 0

    def check(self, value: Any) -> Any:
        """Whether each event of `value` lies in the set."""
        raise NotImplementedError


class _Tested(Constraint):
    def __init__(
        self, name: str, test: Callable[[Any], Any], event_dim: int = 0, is_discrete: bool = False
    ) -> None:
        self._name, self._test, self.event_dim, self.is_discrete = name, test, event_dim, is_discrete

    def check(self, value: Any) -> Any:
        return self._test(value)

    def __repr__(self) -> str:
        return self._name


class interval(Constraint):
    def __init__(self, lower_bound: Any, upper_bound: Any) -> None:
        self.lower_bound, self.upper_bound = lower_bound, upper_bound

    def check(self, value: Any) -> Any:
        return (self.lower_bound <= value) & (value <= self.upper_bound)

    def __repr__(self) -> str:
        bounds = [x if isinstance(x, (int, float)) else "..." for x in vars(self).values()]
        return f"{type(self).__name__}({', '.join(map(str, bounds))})"


class half_open_interval(interval):
    def check(self, value: Any) -> Any:
        return (self.lower_bound <= value) & (value < self.upper_bound)


class integer_interval(interval):
    is_discrete = True

    def check(self, value: Any) -> Any:
        return super().check(value) & (value % 1 == 0)


class greater_than_eq(Constraint):
    def __init__(self, lower_bound: Any) -> None:
        self.lower_bound = lower_bound

    def check(self, value: Any) -> Any:
        return self.lower_bound <= value

    __repr__ = interval.__repr__  # type: ignore[assignment]


class greater_than(greater_than_eq):
    def check(self, value: Any) -> Any:
        return self.lower_bound < value


class less_than(Constraint):
    def __init__(self, upper_bound: Any) -> None:
        self.upper_bound = upper_bound

    def check(self, value: Any) -> Any:
        return value < self.upper_bound

    __repr__ = interval.__repr__  # type: ignore[assignment]


class independent(Constraint):
    def __init__(self, base_constraint: Constraint, reinterpreted_batch_ndims: int) -> None:
        self.base_constraint, self.reinterpreted_batch_ndims = base_constraint, reinterpreted_batch_ndims
        self.event_dim = base_constraint.event_dim + reinterpreted_batch_ndims
        self.is_discrete = base_constraint.is_discrete

    def check(self, value: Any) -> Any:
        holds, count = self.base_constraint.check(value), self.reinterpreted_batch_ndims
        return holds.flatten(-count).all(-1) if count else holds

    def __repr__(self) -> str:
        return f"independent({self.base_constraint}, {self.reinterpreted_batch_ndims})"


def multinomial(upper_bound: int) -> Constraint:
    return _Tested("multinomial", lambda x: (x >= 0).all(-1) & (x.sum(-1) <= upper_bound), 1, True)


def _is_symmetric(x: Any) -> Any:
    return x.isclose(x.mT, atol=1e-6).flatten(-2).all(-1)


def _is_cholesky(x: Any) -> Any:
    return (x.tril() == x).flatten(-2).all(-1) & (x.diagonal(0, -2, -1) > 0).all(-1)


real = _Tested("real", lambda x: x == x)
real_vector = independent(real, 1)
positive, nonnegative, unit_interval = greater_than(0.0), greater_than_eq(0.0), interval(0.0, 1.0)
boolean = _Tested("boolean", lambda x: (x == 0) | (x == 1), is_discrete=True)
nonnegative_integer = _Tested("nonnegative_integer", lambda x: (x >= 0) & (x % 1 == 0), is_discrete=True)
positive_integer = _Tested("positive_integer", lambda x: (x >= 1) & (x % 1 == 0), is_discrete=True)
simplex = _Tested("simplex", lambda x: (x >= 0).all(-1) & ((x.sum(-1) - 1).abs() < 1e-5), 1)
one_hot = _Tested("one_hot", lambda x: boolean.check(x).all(-1) & (x.sum(-1) == 1), 1, True)
symmetric = _Tested("symmetric", _is_symmetric, 2)
lower_cholesky = _Tested("lower_cholesky", _is_cholesky, 2)
