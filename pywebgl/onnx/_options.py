"""onnxruntime's settings, so that scripts written for it run. pywebgl has no use for most of them."""

import enum
from dataclasses import dataclass, field

from .._lazy import state

PROVIDERS = {"webgl": "WebGLExecutionProvider", "numpy": "NumPyExecutionProvider"}


def get_available_providers() -> list[str]:
    """The provider of new sessions. `pw.set_backend` chooses it."""
    return [PROVIDERS[state.backend.name]]


class GraphOptimizationLevel(enum.IntEnum):
    """Accepted and ignored: a model is always optimised."""

    ORT_DISABLE_ALL = 0
    ORT_ENABLE_BASIC = 1
    ORT_ENABLE_EXTENDED = 2
    ORT_ENABLE_LAYOUT = 3
    ORT_ENABLE_ALL = 99


class ExecutionMode(enum.IntEnum):
    """Accepted and ignored."""

    ORT_SEQUENTIAL = 0
    ORT_PARALLEL = 1


@dataclass
class SessionOptions:
    """Accepted and ignored, except for `optimized_model_filepath`, which is refused."""

    graph_optimization_level: GraphOptimizationLevel = GraphOptimizationLevel.ORT_ENABLE_ALL
    execution_mode: ExecutionMode = ExecutionMode.ORT_SEQUENTIAL
    intra_op_num_threads: int = 0
    inter_op_num_threads: int = 0
    enable_cpu_mem_arena: bool = True
    enable_mem_pattern: bool = True
    enable_mem_reuse: bool = True
    enable_profiling: bool = False
    use_deterministic_compute: bool = False
    log_severity_level: int = -1
    log_verbosity_level: int = 0
    logid: str = ""
    optimized_model_filepath: str = ""
    _entries: dict[str, str] = field(default_factory=dict, init=False, repr=False)

    def add_session_config_entry(self, key: str, value: str) -> None:
        """Keep an entry. None has any effect."""
        self._entries[key] = value

    def get_session_config_entry(self, key: str) -> str:
        """An entry that was added."""
        return self._entries[key]

    def add_free_dimension_override_by_name(self, name: str, size: int) -> None:
        """Ignored: every plan is made for the sizes that it is fed."""


@dataclass
class RunOptions:
    """Accepted and ignored."""

    log_severity_level: int = -1
    log_verbosity_level: int = 0
    logid: str = ""
