"""The public names of the package."""

from . import parametrizations as parametrizations
from . import parametrize as parametrize
from . import rnn as rnn
from ._collections import *  # noqa: F403
from .parametrizations import spectral_norm as spectral_norm
from .parametrizations import weight_norm as weight_norm
