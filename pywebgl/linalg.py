"""Norms. Decompositions and solvers are not offered."""

from ._arrays.norms import norm

__all__ = ["norm"]
