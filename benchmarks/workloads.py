"""What is measured. To add a workload, add a row to `WORKLOADS`."""

import fnmatch
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, TypeVar

import numpy as np

from . import networks
from .graph import Graph

TARGET_DRIVERS = ("swiftshader", "mesa")
_Row = TypeVar("_Row")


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
    """pywebgl against its peers."""

    title: str
    work: Work
    targets: tuple[float, float] = (1.5, 1.3)  # the speed-ups aimed for, on `TARGET_DRIVERS`
    cold: bool = False  # time the first answer in a new browser, not warm calls
    tuned: bool = False  # pywebgl also runs with `tune=True`
    profiled: bool = False  # its heavy kernels are set against the driver's ceiling


@dataclass(frozen=True)
class Scaling:
    """pywebgl at `size` and at ten times that."""

    title: str
    build: Callable[[Graph, int], object]
    size: int

    def work(self, factor: int) -> Work:
        """The work at `factor` times the size."""
        return Work(lambda g: self.build(g, self.size * factor))


@dataclass(frozen=True)
class Loop:
    """pywebgl without `compile`, in a Python loop of so many `rounds`."""

    title: str
    work: Work
    rounds: int


def _conv(g: Graph, shape: tuple[int, ...], outputs: int, size: int, **options: Any) -> None:
    networks.conv(g, g.input(g.normal(*shape)), shape[1], outputs, size, dims=len(shape) - 2, **options)


def conv_work(shape: tuple[int, ...], outputs: int, size: int, **options: Any) -> Work:
    """One padded convolution, with a bias and ReLU."""
    return Work(partial(_conv, shape=shape, outputs=outputs, size=size, **options))


def matmul_work(rows: int, depth: int, columns: int) -> Work:
    """A product whose right-hand side stays on the device."""
    return Work(lambda g: g("matmul", g.input(g.normal(rows, depth)), g.weight(g.normal(depth, columns))))


def _matmul_float64(g: Graph) -> None:
    """An op of its own, so that a runtime with no float64 declines it."""
    g("matmul_float64", *[g.input(g.rng.standard_normal((256, 256))) for _ in range(2)])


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


def _bincount(g: Graph, count: int) -> None:
    g("bincount", g.input(g.rng.integers(1000, size=count, dtype=np.int32)), bins=1000)


def _tall_product(g: Graph, rows: int) -> None:
    g("matmul", g.input(g.normal(rows, 3)), g.weight(g.normal(3)))


def _attention(g: Graph, tokens: int) -> None:
    g("attention", *[g.input(g.normal(2, tokens, 64)) for _ in range(3)])


def _solve(g: Graph) -> None:
    g("solve", g.input(g.normal(512, 512)), g.input(g.normal(512)))


def _small_ops(g: Graph) -> None:
    x = g.input(g.normal(16))
    gain, shift = g.weight(0.999), g.weight(0.25)
    for _ in range(250):
        x = g("add", g("multiply", x, gain), shift)


def _row_writes(height: int) -> Loop:
    def build(g: Graph) -> None:
        g("write_rows", g.weight(g.normal(height, 1024)), g.input(g.normal(200, 1024)))

    return Loop(f"a row written into {height}×1024", Work(build, tolerance=0, program="write_rows"), 200)


def _life(g: Graph) -> None:
    g("life", g.input((g.normal(256, 256) > 0.3).astype(np.float32)), steps=_STEPS)


_STEPS = 50  # to a read
_RESNET = Work(networks.pretrained_resnet18, program="resnet18", checkpoint="resnet18")
_MAP = (1, 64, 56, 56)

IDENTITY = "identity"
WORKLOADS: dict[str, Race | Scaling | Loop] = {
    # Nearly all of this is the harness, so it shows any cost that the harness adds for each element.
    IDENTITY: Race(
        "times one, 1024²", Work(lambda g: g("multiply", g.input(g.normal(1024, 1024)), g.weight(1)))
    ),
    "resnet18": Race("ResNet-18, 224×224", _RESNET, (8, 4), tuned=True, profiled=True),
    "mobilenet": Race("MobileNetV2, 224×224", Work(networks.mobilenet_v2), (4, 2)),
    "conv3x3": Race("conv 3×3, 56×56×64→64", conv_work(_MAP, 64, 3), (7, 3.5), tuned=True, profiled=True),
    "conv1x1": Race("conv 1×1, 28×28×256→256", conv_work((1, 256, 28, 28), 256, 1), profiled=True),
    "conv5x5": Race("conv 5×5, 56×56×32→32", conv_work((1, 32, 56, 56), 32, 5), profiled=True),
    "depthwise": Race(
        "depthwise 3×3, 56×56×144",
        conv_work((1, 144, 56, 56), 144, 3, depthwise=True),
        profiled=True,
    ),
    "matmul512": Race("matmul 512³", matmul_work(512, 512, 512), (2.5, 1.8), tuned=True, profiled=True),
    "matmul1024": Race("matmul 1024³", matmul_work(1024, 1024, 1024), (2.5, 1.8), profiled=True),
    "matmul-float64": Race("float64 matmul 256³", Work(_matmul_float64, tolerance=1e-14)),
    "encoder": Race("encoder layer, 128×384", Work(networks.encoder_layer), (3, 2)),
    "train": Race(
        "CNN training step, batch 64", Work(networks.small_cnn_loss, "train", tolerance=5e-3), (8, 6)
    ),
    "conv3d": Race("conv 3×3×3, 24³×16→16", conv_work((1, 16, 24, 24, 24), 16, 3), profiled=True),
    "maxpool3d": Race("3-D max pool and gradient, 2×32³×16", Work(_pooled_energy, "gradient")),
    "chain": Race("five elementwise ops and a sum, 1024²", Work(_chain_and_sum)),
    "softmax": Race("softmax, 1024²", Work(lambda g: g("softmax", g.input(g.normal(1024, 1024))))),
    "topk": Race("top 100 of 10⁵", Work(lambda g: g("topk", g.input(g.normal(10**5)), k=100))),
    "solve": Race("`solve`, 512²", Work(_solve, tolerance=1e-3, program="solve")),
    "svd": Race(
        "`svd`, 256²", Work(lambda g: g("svd", g.input(g.normal(256, 256))), tolerance=2e-3, program="svd")
    ),
    "fft2": Race("fft2, 1024²", Work(lambda g: g("fft2", g.input(g.normal(1024, 1024))), tolerance=1e-5)),
    "cold": Race("ResNet-18, first answer", _RESNET, (3, 2), cold=True),
    "scale-sort": Scaling("sort, 10⁵", lambda g, n: g("sort", g.input(g.normal(n))), 10**5),
    "scale-cumsum": Scaling("cumulative sum, 10⁵", lambda g, n: g("cumsum", g.input(g.normal(n))), 10**5),
    "scale-scatter": Scaling("scatter-add into a tenth as many, 10⁶", _scatter_add, 10**6),
    "scale-bincount": Scaling("`bincount` into 1,000 bins, 10⁶", _bincount, 10**6),
    "scale-topk": Scaling("top 10, 10⁶", lambda g, n: g("topk", g.input(g.normal(n)), k=10), 10**6),
    "scale-tall": Scaling("(n, 3) @ (3,), 10⁶", _tall_product, 10**6),
    "scale-attention": Scaling("attention, 2 heads of 64, 400 tokens", _attention, 400),
    "scale-chain": Scaling("elementwise ops and a sum, 512×1024", _chain_and_sum, 512),
    "scale-batch": Scaling("conv 3×3, batch 1", lambda g, n: _conv(g, (n, *_MAP[1:]), 64, 3), 1),
    "small-ops": Loop(
        "uncompiled op on 16 floats, 500 to a read", Work(_small_ops, program="small_ops"), 500
    ),
    "small-read": Loop(
        "upload, one uncompiled op and a read",
        Work(lambda g: g("add", g.input(g.normal(16)), g.weight(1)), program="one_op"),
        1,
    ),
    "train-eager": Loop(
        "CNN training step with `pywebgl.torch`, batch 64",
        Work(networks.small_cnn_loss, "train", tolerance=5e-3, program="torch_train"),
        1,
    ),
    "rows-256": _row_writes(256),
    "rows-4096": _row_writes(4096),
    "heat": Loop(
        "a step of heat diffusion by slices, 256²",
        Work(lambda g: g("heat", g.input(g.normal(256, 256)), steps=_STEPS), program="heat"),
        _STEPS,
    ),
    "life": Loop("a step of Life by `roll`, 256²", Work(_life, tolerance=0, program="life"), _STEPS),
}


def matching(patterns: Sequence[str], rows: Mapping[str, _Row]) -> dict[str, _Row]:
    """The rows that names or patterns such as "conv*" pick, or all if there are none."""
    for pattern in patterns:
        if not fnmatch.filter(rows, pattern):
            raise ValueError(f"no workload matches {pattern!r}; there are {', '.join(rows)}")
    return {name: rows[name] for pattern in patterns or ["*"] for name in fnmatch.filter(rows, pattern)}
