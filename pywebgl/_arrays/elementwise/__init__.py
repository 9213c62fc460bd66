"""The elementwise table. A row holds a function's NumPy form, its GLSL and its gradient.

GLSL leaves many results to the driver, so most rows call a function of the WebGL backend's library.
"""

from typing import TYPE_CHECKING

from . import arithmetic, bits, comparisons, exponentials, floats, integers, logic, special, trigonometry
from .arithmetic import *  # noqa: F403
from .bits import *  # noqa: F403
from .comparisons import *  # noqa: F403
from .exponentials import *  # noqa: F403
from .floats import *  # noqa: F403
from .integers import *  # noqa: F403
from .logic import *  # noqa: F403
from .special import *  # noqa: F403
from .trigonometry import *  # noqa: F403

if not TYPE_CHECKING:  # a type checker would take a computed list to be empty
    __all__ = (
        arithmetic.__all__
        + bits.__all__
        + comparisons.__all__
        + exponentials.__all__
        + floats.__all__
        + integers.__all__
        + logic.__all__
        + special.__all__
        + trigonometry.__all__
    )
