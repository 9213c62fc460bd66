"""What the host tools raise when the user can put it right."""

import contextlib
import signal
import sys
from collections.abc import Iterator


class HostError(RuntimeError):
    """Its message starts with the step that failed, and is all that the user needs to see."""


def tell_of_wait(what: str) -> None:
    """For someone at a terminal. Elsewhere the stream may be a script's own."""
    if sys.stderr.isatty():
        print(what, file=sys.stderr, flush=True)


@contextlib.contextmanager
def reported_plainly() -> Iterator[None]:
    """Around a whole command: such an error or Ctrl+C ends it with a status, and without a traceback."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it clears up as after Ctrl+C
    try:
        yield
    except (HostError, OSError) as error:
        sys.exit(f"pywebgl: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
