"""`vmap`: a function is recorded for one example, and each of its primitives is then applied to a batch."""

from .transform import vmap

__all__ = ["vmap"]
