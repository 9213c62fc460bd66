"""One small description of a device, which is all that planning knows of it.

A renderer's name only picks among plans that are all right, because a browser may give a false one: WebKit
says "Apple GPU" on any driver. Whatever right results depend on is done everywhere, or probed.
"""

import re
from typing import Any, NamedTuple


class Traits(NamedTuple):
    """The defaults describe a GPU of which nothing more is known. Costs are in a launch's units."""

    side: int
    layers: int
    targets: int  # the most with which a real draw was right
    tile: int = 8  # the targets that a kernel starts with; tuning may go up to `targets`
    lanes: int = 8192  # a draw of fewer fragments leaves part of the device idle
    draw_cost: int = 2**13  # one more draw takes as long as a fragment of this cost
    # Systems reset a GPU whose draw takes about two seconds. This much is a small part of that on a phone.
    safe_cost: int = 2**29
    sampled: bool = False  # heavy kernels start by reading through texture() and float addresses
    may_sample: bool = True
    # Three things that WebGL does not promise, and so that hold only if the start-up check found them.
    linear: bool = False  # texture() rounds no coordinate, so one need not be at a texel's centre
    paired: bool = False  # each row of a quad has its own derivative, so neighbours can share fetches
    relayed: bool = False  # uniforms come by way of the vertex shader
    unroll: int = 1  # the steps in a round of the loop, for a product with large weights
    square: int = 0  # the side of the squares in which a draw is shared among cores, if that is how

    @property
    def has_few_lanes(self) -> bool:
        """Whether it pays to give a fragment more work, so that fetches are shared."""
        return self.lanes < 1024


# Every row that matches the renderer's name applies, and later ones win.
_FAMILIES: dict[str, dict[str, Any]] = {
    "nvidia|geforce|quadro|radeon": {"lanes": 16384, "safe_cost": 2**31},
    # These keep a tile of all targets in a small memory on the chip, and so pay for wide outputs.
    "apple|mali|immortalis|adreno|powervr": {"tile": 4},
    "swiftshader|llvmpipe|softpipe|software|basic render": {
        "tile": 8,
        "lanes": 64,
        "draw_cost": 2**16,
        "safe_cost": 2**29,
        "sampled": True,
    },
    "swiftshader": {"relayed": True, "linear": True, "unroll": 4},
    "llvmpipe": {"relayed": True, "linear": True, "paired": True, "square": 64},
    # Direct3D cannot sample integer textures, so ANGLE imitates texture() with much code.
    "direct3d|d3d11|basic render": {"sampled": False, "may_sample": False},
}


def traits_of(renderer: str, side: int, layers: int, targets: int) -> Traits:
    traits = Traits(side, layers, targets)
    for pattern, fields in _FAMILIES.items():
        if re.search(pattern, renderer, re.IGNORECASE):
            traits = traits._replace(**fields)
    return traits._replace(tile=min(traits.tile, targets))
