"""This process's standard streams and Ctrl+C, as the calls that `page/terminal.js` makes."""

import errno
import os
import queue
import threading


class Terminal:
    def __init__(self) -> None:
        self._listening = False  # the script has begun, and has taken every Ctrl+C so far
        self._interrupted = False
        self._input: queue.SimpleQueue[bytes | OSError] | None = None

    def interrupt(self) -> bool:
        """Hold a Ctrl+C for the script. False if it is not listening."""
        listening, self._listening, self._interrupted = self._listening, False, True
        return listening

    def take_interrupt(self) -> bool:
        """Whether Ctrl+C was pressed since the last call."""
        if interrupted := self._interrupted:
            self._interrupted = False
        self._listening = not self._interrupted
        return interrupted

    def write(self, number: int, data: bytes) -> None:
        rest = memoryview(data)
        while rest:
            rest = rest[os.write(number, rest) :]

    def read(self, length: int) -> bytes:
        """Standard input is read only when the script asks, and in a thread, so that Ctrl+C ends the wait."""
        if self._input is None:
            self._input = queue.SimpleQueue()
            threading.Thread(target=_read_input, args=(length, self._input), daemon=True).start()
        while not self._interrupted:
            try:
                result = self._input.get(timeout=0.1)
            except queue.Empty:
                continue
            self._input = None
            if isinstance(result, OSError):
                raise result
            return result
        raise OSError(errno.EINTR, "interrupted")


def _read_input(length: int, results: queue.SimpleQueue[bytes | OSError]) -> None:
    try:
        results.put(os.read(0, length))
    except OSError as error:
        results.put(error)
