"""Comparing gradients with finite differences."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._core.conversion import tensor
from .._core.engine import differentiate
from .._core.history import as_tensors
from .._core.tensor import Tensor


class GradcheckError(RuntimeError):
    """A gradient differs from the finite difference."""


def gradcheck(
    func: Callable[..., Any],
    inputs: Any,
    *,
    eps: float = 1e-6,
    atol: float = 1e-5,
    rtol: float = 1e-3,
    raise_exception: bool = True,
) -> bool:
    """Whether the gradients by the inputs that require them agree with central differences."""
    inputs = as_tensors(inputs)

    def outputs_at(at: int, x: Tensor) -> list[Tensor]:
        found = as_tensors(func(*inputs[:at], x, *inputs[at + 1 :]))
        if any(y.is_complex() for y in (x, *found)):
            raise NotImplementedError("gradcheck: complex numbers are not supported")
        return [y for y in found if y.is_floating_point()]

    for at, x in enumerate(inputs):
        if not (isinstance(x, Tensor) and x.requires_grad):
            continue
        analytical = np.stack([row for y in outputs_at(at, x) for row in _rows(y, x)])
        columns = []
        for unit in _units(x):
            above, below = (outputs_at(at, x + side * eps * unit) for side in (1, -1))
            columns.append(np.concatenate([_flat(a) - _flat(b) for a, b in zip(above, below, strict=True)]))
        numerical = np.stack(columns, 1) / (2 * eps)
        if not np.allclose(analytical, numerical, rtol, atol):
            if raise_exception:
                raise GradcheckError(
                    f"Jacobian mismatch for input {at},\nnumerical:{numerical}\nanalytical:{analytical}"
                )
            return False
    return True


def _flat(x: Tensor) -> np.ndarray:
    return np.array(x.detach()).ravel()


def _units(x: Tensor) -> list[Tensor]:
    return [tensor(row.reshape(x.shape), dtype=x.dtype) for row in np.eye(x.numel())]


def _rows(y: Tensor, x: Tensor) -> list[np.ndarray]:
    found = [
        differentiate([y], [u], [x], True, False, False)[0] if y.requires_grad else None for u in _units(y)
    ]
    return [np.zeros(x.numel()) if grad is None else _flat(grad) for grad in found]
