"""Complex arrays. Each is a pair of real nodes, so backends and gradient rules see only real primitives.

`record` hands any primitive on a pair to `primitives.split`. A program without complex numbers never
imports this package.
"""

from .arithmetic import order_key
from .parts import with_gradient
from .primitives import split

__all__ = ["order_key", "split", "with_gradient"]
