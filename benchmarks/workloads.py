"""What is measured, and against which target. To add a workload, add a row to `WORKLOADS`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

import numpy as np

from . import networks
from .graph import Graph


@dataclass(frozen=True)
class Work:
    """What one timed call does."""

    build: Callable[[Graph], object]
    # "gradient" gives the result's gradient for the first input; "train" takes one Adam step on the weights.
    mode: Literal["forward", "gradient", "train"] = "forward"
    tolerance: float = 1e-4  # as a share of the reference's largest magnitude
    program: str | None = None  # a function of page/programs.py that pywebgl runs in place of the graph
    checkpoint: str | None = None  # the pinned file that such a program takes its weights from


@dataclass(frozen=True)
class Race:
    """pywebgl against its peers. `targets` are speed-ups over the fastest WebGL peer, by driver."""

    title: str
    work: Work
    targets: Mapping[str, float] = field(default_factory=dict)
    cold: bool = False  # time the first answer in a new browser, not warm calls
    tuned: bool = False  # pywebgl also runs with `tune=True`
    profiled: bool = False  # its heavy kernels are set against the driver's ceiling


@dataclass(frozen=True)
class Scaling:
    """pywebgl at `size` and at ten times that, which may cost at most `limit` times as much."""

    title: str
    build: Callable[[Graph, int], object]
    size: int
    limit: float

    def work(self, factor: int) -> Work:
        """The work at `factor` times the size."""
        return Work(lambda g: self.build(g, self.size * factor))


@dataclass(frozen=True)
class Overhead:
    """pywebgl's time for each of `ops` tiny operations, with a limit in microseconds."""

    title: str
    work: Work
    ops: int
    limit: float | None


def _targets(swiftshader: float, mesa: float) -> dict[str, float]:
    return {"swiftshader": swiftshader, "mesa": mesa}


def _conv(g: Graph, shape: tuple[int, ...], outputs: int, size: int, **options: Any) -> None:
    networks.conv(g, g.input(g.normal(*shape)), shape[1], outputs, size, dims=len(shape) - 2, **options)


def _conv_work(shape: tuple[int, ...], outputs: int, size: int, **options: Any) -> Work:
    return Work(partial(_conv, shape=shape, outputs=outputs, size=size, **options))


def _matmul(side: int) -> Work:
    return Work(lambda g: g("matmul", g.input(g.normal(side, side)), g.weight(g.normal(side, side))))


def _chain_and_sum(g: Graph, rows: int = 1024) -> None:
    x = g.input(g.normal(rows, 1024))
    y = g("tanh", g("add", g("multiply", x, g.weight(1.5)), g.weight(0.25)))
    g("sum", g("relu", g("multiply", y, x)))


def _pooled_energy(g: Graph) -> None:
    y = g("max_pool3d", g.input(g.normal(2, 16, 32, 32, 32)), size=2, stride=2, padding=0)
    g("sum", g("multiply", y, y))


def _scatter_add(g: Graph, count: int) -> None:
    bins = count // 10
    indices = g.input(g.rng.integers(bins, size=count, dtype=np.int32))
    g("scatter_add", g.weight(np.zeros(bins)), indices, g.input(g.normal(count)))


def _small_ops(g: Graph) -> None:
    x = g.input(g.normal(16))
    gain, shift = g.weight(0.999), g.weight(0.25)
    for _ in range(250):
        x = g("add", g("multiply", x, gain), shift)


_RESNET = Work(networks.resnet18, program="resnet18", checkpoint="resnet18")
_MAP = (1, 64, 56, 56)

WORKLOADS: dict[str, Race | Scaling | Overhead] = {
    "resnet18": Race("ResNet-18, 224×224", _RESNET, _targets(8, 3), tuned=True, profiled=True),
    "mobilenet": Race("MobileNetV2, 224×224", Work(networks.mobilenet_v2), _targets(4, 2)),
    "conv3x3": Race(
        "conv 3×3, 56×56×64→64", _conv_work(_MAP, 64, 3), _targets(8, 4), tuned=True, profiled=True
    ),
    "conv1x1": Race(
        "conv 1×1, 28×28×256→256", _conv_work((1, 256, 28, 28), 256, 1), _targets(3, 1.5), profiled=True
    ),
    "conv5x5": Race(
        "conv 5×5, 56×56×32→32", _conv_work((1, 32, 56, 56), 32, 5), _targets(3, 1.5), profiled=True
    ),
    "depthwise": Race(
        "depthwise 3×3, 56×56×144",
        _conv_work((1, 144, 56, 56), 144, 3, depthwise=True),
        _targets(3, 1.5),
        profiled=True,
    ),
    "matmul512": Race("matmul 512³", _matmul(512), _targets(3.5, 2), tuned=True, profiled=True),
    "matmul1024": Race("matmul 1024³", _matmul(1024), _targets(3.5, 2), profiled=True),
    "encoder": Race("encoder layer, 128×384", Work(networks.encoder_layer), _targets(3, 1.5)),
    "train": Race(
        "CNN training step, batch 64", Work(networks.small_cnn_loss, "train", tolerance=5e-3), _targets(5, 2)
    ),
    "conv3d": Race(
        "conv 3×3×3, 24³×16→16", _conv_work((1, 16, 24, 24, 24), 16, 3), _targets(2, 2), profiled=True
    ),
    "maxpool3d": Race(
        "3-D max pool and gradient, 2×32³×16", Work(_pooled_energy, "gradient"), _targets(2, 2)
    ),
    "chain": Race("five elementwise ops and a sum, 1024²", Work(_chain_and_sum), _targets(3, 3)),
    "softmax": Race(
        "softmax, 1024²", Work(lambda g: g("softmax", g.input(g.normal(1024, 1024)))), _targets(1.5, 1.5)
    ),
    "topk": Race(
        "top 100 of 10⁵", Work(lambda g: g("topk", g.input(g.normal(10**5)), k=100)), _targets(1, 1)
    ),
    "cold": Race("ResNet-18, first answer", _RESNET, _targets(2, 2), cold=True),
    "scale-sort": Scaling("sort, 10⁵", lambda g, n: g("sort", g.input(g.normal(n))), 10**5, 20),
    "scale-cumsum": Scaling("cumulative sum, 10⁵", lambda g, n: g("cumsum", g.input(g.normal(n))), 10**5, 20),
    "scale-scatter": Scaling("scatter-add, 10⁵", _scatter_add, 10**5, 20),
    "scale-chain": Scaling("elementwise ops and a sum, 512×1024", _chain_and_sum, 512, 12),
    "scale-batch": Scaling("conv 3×3, batch 1", lambda g, n: _conv(g, (n, *_MAP[1:]), 64, 3), 1, 12),
    "small-ops": Overhead(
        "uncompiled op on 16 floats, 500 to a read", Work(_small_ops, program="small_ops"), 500, 100
    ),
    "small-read": Overhead(
        "upload, one uncompiled op and a read",
        Work(lambda g: g("add", g.input(g.normal(16)), g.weight(1)), program="one_op"),
        1,
        None,
    ),
}
