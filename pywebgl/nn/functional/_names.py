"""All public names of the package."""

from ._bags import *  # noqa: F403
from ._common_names import *  # noqa: F403
from ._interpolation import *  # noqa: F403
from ._likelihoods import *  # noqa: F403
from ._margin_losses import *  # noqa: F403
from ._multi_head import *  # noqa: F403
from ._pairs import *  # noqa: F403
from ._patches import *  # noqa: F403
from ._rare_pooling import *  # noqa: F403
from ._sampling import *  # noqa: F403
