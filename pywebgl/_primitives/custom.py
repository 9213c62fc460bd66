"""The description of a user's own kernel."""

from typing import NamedTuple


class CustomKernel(NamedTuple):
    """The primitive's inputs are the arrays, then the parameters as rank-0 arrays, then any filler."""

    body: str
    header: str
    coordinates: tuple[str, ...]
    inputs: tuple[str, ...]
    params: tuple[str, ...]
    boundary: str  # "edge", "wrap" or "constant"
