"""There is only one process. Scripts that could use several import these names."""

from typing import Any, NoReturn


def is_available() -> bool:
    return False


is_initialized = is_available


def init_process_group(*args: Any, **kwargs: Any) -> NoReturn:
    raise NotImplementedError("torch.distributed: pywebgl runs in one process")


destroy_process_group = init_process_group
