"""The public names of the package."""

from . import functional as functional
from . import init as init
from . import utils as utils
from ._cache import KeyValueCache as KeyValueCache
from ._layers.activations import *  # noqa: F403
from ._layers.adaptive import *  # noqa: F403
from ._layers.attention import *  # noqa: F403
from ._layers.containers import *  # noqa: F403
from ._layers.convolution import *  # noqa: F403
from ._layers.dropout import *  # noqa: F403
from ._layers.embedding import *  # noqa: F403
from ._layers.lazy import *  # noqa: F403
from ._layers.linear import *  # noqa: F403
from ._layers.losses import *  # noqa: F403
from ._layers.normalization import *  # noqa: F403
from ._layers.padding import *  # noqa: F403
from ._layers.pairs import *  # noqa: F403
from ._layers.pooling import *  # noqa: F403
from ._layers.recurrent import *  # noqa: F403
from ._layers.reshaping import *  # noqa: F403
from ._layers.transformer import *  # noqa: F403
from ._module import Module as Module
from ._packed import PackedWeight as PackedWeight
from ._packed import WeightPacker as WeightPacker
from ._parameter import Parameter as Parameter
