"""There is no Metal backend. WebGL uses a Mac's GPU under any device name."""


def is_available() -> bool:
    return False


is_built = is_available
