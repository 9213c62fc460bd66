"""PyTorch's older weight and spectral norms, which set a plain attribute before each call."""

from typing import Any

from ...._arrays import core
from ....nn.utils import parametrizations as formulas
from ..parameter import Parameter


class _Recomputed:
    suffixes: tuple[str, ...]

    def __init__(self, name: str, dim: Any) -> None:
        self.name, self.dim = name, dim

    def parts(self, module: Any) -> list[Any]:
        return [getattr(module, f"{self.name}_{suffix}") for suffix in self.suffixes]

    def compute_weight(self, module: Any) -> Any:
        raise NotImplementedError

    def __call__(self, module: Any, inputs: Any) -> None:
        setattr(module, self.name, self.compute_weight(module))

    def attach(self, module: Any) -> Any:
        """Returns the parameter that it replaces."""
        if self.name not in module._parameters:
            raise RuntimeError(f"{type(module).__name__} has no parameter {self.name!r}, or it is normalised")
        module.register_forward_pre_hook(self)
        return module._parameters.pop(self.name)

    @classmethod
    def detach(cls, module: Any, name: str) -> Any:
        for key, hook in module._forward_pre_hooks.items():
            if isinstance(hook, cls) and hook.name == name:
                setattr(module, name, Parameter(hook.compute_weight(module)))
                for suffix in cls.suffixes:
                    delattr(module, f"{name}_{suffix}")
                del module._forward_pre_hooks[key]
                return module
        raise ValueError(f"{cls.__name__} of {name!r} not found in {type(module).__name__}")


class WeightNorm(_Recomputed):
    suffixes = ("g", "v")

    def compute_weight(self, module: Any) -> Any:
        return module._on_arrays(formulas.with_lengths, *self.parts(module), self.dim)


class SpectralNorm(_Recomputed):
    suffixes = ("orig", "u", "v")
    n_power_iterations: int
    eps: float

    def compute_weight(self, module: Any) -> Any:
        return module._on_arrays(formulas.by_singular_value, *self.parts(module), self.dim)

    def __call__(self, module: Any, inputs: Any) -> None:
        if module.training:
            module._on_values(self._iterate, *self.parts(module))
        super().__call__(module, inputs)

    def _iterate(self, weight: Any, u: Any, v: Any) -> None:
        transposed = core.transpose(formulas.as_matrix(weight, self.dim), (1, 0))  # here `v` moves first
        formulas.iterate(transposed, v, u, self.n_power_iterations, self.eps)


def weight_norm(module: Any, name: str = "weight", dim: int | None = 0) -> Any:
    hook = WeightNorm(name, dim)
    weight = hook.attach(module)
    module.register_parameter(f"{name}_g", Parameter(module._on_values(formulas.lengths, weight, dim)))
    module.register_parameter(f"{name}_v", Parameter(weight))
    hook(module, ())
    return module


def spectral_norm(
    module: Any, name: str = "weight", n_power_iterations: int = 1, eps: float = 1e-12, dim: int | None = None
) -> Any:
    if n_power_iterations < 1:
        raise ValueError(f"spectral_norm: n_power_iterations must be positive, not {n_power_iterations}")
    hook = SpectralNorm(name, formulas.output_axis(module, dim))
    hook.n_power_iterations, hook.eps = n_power_iterations, eps
    weight = hook.attach(module)
    module.register_parameter(f"{name}_orig", weight)
    setattr(module, name, weight.data)  # so that initialising it reaches the original
    for suffix, vector in zip(
        "uv", module._on_values(formulas.random_directions, weight, hook.dim, eps), strict=True
    ):
        module.register_buffer(f"{name}_{suffix}", vector)
    return module


def remove_weight_norm(module: Any, name: str = "weight") -> Any:
    return WeightNorm.detach(module, name)


def remove_spectral_norm(module: Any, name: str = "weight") -> Any:
    return SpectralNorm.detach(module, name)
