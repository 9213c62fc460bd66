"""All public names of the package."""

from . import utils as utils
from ._cache import KeyValueCache as KeyValueCache
from ._common_names import *  # noqa: F403
from ._layers.adaptive import *  # noqa: F403
from ._layers.attention import *  # noqa: F403
from ._layers.lazy import *  # noqa: F403
from ._layers.padding import *  # noqa: F403
from ._layers.pairs import *  # noqa: F403
from ._layers.rare_losses import *  # noqa: F403
from ._layers.rare_pooling import *  # noqa: F403
from ._layers.recurrent import *  # noqa: F403
from ._layers.transformer import *  # noqa: F403
from ._packed import PackedWeight as PackedWeight
from ._packed import WeightPacker as WeightPacker
