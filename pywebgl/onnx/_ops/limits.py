"""Bounds on the work that a few bytes of a model can ask for."""

MAX_ROUNDS = 1_000_000  # of one Loop or Scan
MAX_STEPS = 100_000  # that one node is unrolled into
MAX_TABLE = 2**24  # elements that the host works out from sizes alone
MOST_ON_HOST = 4096  # nothing larger is a shape, so its arithmetic goes to the GPU


def check_rounds(count: int) -> None:
    _check(count, MAX_ROUNDS, "rounds")


def unrolled(count: int) -> range:
    _check(count, MAX_STEPS, "steps")
    return range(count)


def check_table(size: int) -> None:
    _check(size, MAX_TABLE, "elements in a table on the host")


def _check(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise ValueError(f"it needs {count} {what}, and the limit is {limit}")
