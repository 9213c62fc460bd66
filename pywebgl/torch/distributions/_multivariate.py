"""The normal distribution of vectors."""

from typing import Any

from ... import linalg, torch
from .._core.calls import call
from . import constraints
from .distribution import Distribution
from .utils import LOG_ROOT_TAU


def _cholesky(matrix: Any) -> Any:
    return call(linalg.cholesky, (matrix + matrix.mT) / 2)


def solved(lower: Any, right: Any) -> Any:
    return call(linalg.solve_triangular, lower, right, upper=False)


class MultivariateNormal(Distribution):
    """It takes one of the three matrices. One that is not positive definite raises when a result is read."""

    arg_constraints = {"loc": constraints.real_vector}
    support, has_rsample, _given = constraints.real_vector, True, ("loc",)

    def __init__(
        self,
        loc: Any,
        covariance_matrix: Any = None,
        precision_matrix: Any = None,
        scale_tril: Any = None,
        validate_args: bool | None = None,
    ) -> None:
        given = [x for x in (covariance_matrix, precision_matrix, scale_tril) if x is not None]
        if len(given) != 1:
            raise ValueError(
                "Exactly one of covariance_matrix or precision_matrix or scale_tril may be specified."
            )
        (matrix,) = given
        if (
            loc.ndim < 1
            or matrix.ndim < 2
            or matrix.shape[-2] != matrix.shape[-1]
            or loc.shape[-1] not in (1, matrix.shape[-1])
        ):
            raise ValueError(
                f"MultivariateNormal: a loc of {loc.shape} and a matrix of {matrix.shape} do not fit"
            )
        super().__init__(
            torch.broadcast_shapes(loc.shape[:-1], matrix.shape[:-2]), matrix.shape[-1:], validate_args
        )
        self.loc, self._lower = loc.expand(self._extended_shape()), matrix
        if covariance_matrix is not None:
            self._lower = _cholesky(matrix)
        elif precision_matrix is not None:  # with its axes reversed, the inverse's factor is a lower one
            self._lower = solved(_cholesky(matrix.flip(-2, -1)).flip(-2, -1).mT, self._identity())
        self._matrix, self._rule = (
            matrix,
            constraints.symmetric if scale_tril is None else constraints.lower_cholesky,
        )

    def _parameter_checks(self) -> list[tuple[Any, str]]:
        own = self._rule.check(self._matrix), self._complaint("the matrix", self._rule)
        return [*super()._parameter_checks(), own]

    def _identity(self) -> Any:
        return torch.eye(self._event_shape[0], dtype=self._lower.dtype)

    def _batched(self, matrix: Any) -> Any:
        return matrix.expand(self._extended_shape() + self._event_shape)

    mean = mode = property(lambda self: self.loc)
    variance = property(lambda self: (self._lower**2).sum(-1).expand(self._extended_shape()))
    scale_tril = property(lambda self: self._batched(self._lower))
    covariance_matrix = property(lambda self: self._batched(self._lower @ self._lower.mT))

    @property
    def precision_matrix(self) -> Any:
        inverse = solved(self._lower, self._identity())
        return self._batched(inverse.mT @ inverse)

    def _half_log_determinant(self) -> Any:
        return self._lower.diagonal(0, -2, -1).log().sum(-1)

    def _squared_distance(self, value: Any) -> Any:
        offsets = value - self.loc
        if self._lower.ndim > 2:
            return (solved(self._lower, offsets.unsqueeze(-1)) ** 2).sum((-2, -1))
        columns = offsets.reshape(-1, offsets.shape[-1]).mT
        return (solved(self._lower, columns) ** 2).sum(0).reshape(offsets.shape[:-1])

    def rsample(self, sample_shape: Any = ()) -> Any:
        return self.loc + (self._noise(torch.randn, sample_shape).unsqueeze(-2) @ self._lower.mT).squeeze(-2)

    def log_prob(self, value: Any) -> Any:
        return (
            -0.5 * self._squared_distance(value)
            - self._half_log_determinant()
            - self._event_shape[0] * LOG_ROOT_TAU
        )

    def entropy(self) -> Any:
        return (self._half_log_determinant() + self._event_shape[0] * (0.5 + LOG_ROOT_TAU)).expand(
            self._batch_shape
        )
