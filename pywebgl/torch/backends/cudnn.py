"""cuDNN's flags."""

enabled, allow_tf32, benchmark, deterministic = True, True, False, False


def is_available() -> bool:
    return False
