"""The elementwise table. A row holds a function's NumPy form, its GLSL and its gradient."""

from . import arithmetic, logic
from .arithmetic import *  # noqa: F403
from .logic import *  # noqa: F403

__all__ = [*arithmetic.__all__, *logic.__all__]  # noqa: PLE0604
