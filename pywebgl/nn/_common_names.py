"""The public names that most programs need."""

from . import functional as functional
from . import init as init
from ._layers.activations import *  # noqa: F403
from ._layers.containers import *  # noqa: F403
from ._layers.convolution import *  # noqa: F403
from ._layers.dropout import *  # noqa: F403
from ._layers.embedding import *  # noqa: F403
from ._layers.linear import *  # noqa: F403
from ._layers.losses import *  # noqa: F403
from ._layers.normalization import *  # noqa: F403
from ._layers.pooling import *  # noqa: F403
from ._layers.reshaping import *  # noqa: F403
from ._module import Module as Module
from ._parameter import Parameter as Parameter
