"""CUDA's flags."""

from types import SimpleNamespace

matmul = SimpleNamespace(allow_tf32=False, fp32_precision="none")


def is_built() -> bool:
    return False
