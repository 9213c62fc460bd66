"""Start the `pywebgl` command as a user's shell would."""

import contextlib
import os
import queue
import signal
import subprocess
import sys
import threading
from pathlib import Path

ROOT = Path(__file__).parents[2]
PATIENCE = 400  # seconds: a software driver on a busy machine
PYWEBGL = (sys.executable, "-m", "pywebgl")


def _options(folder, variables):
    return {"cwd": folder, "env": os.environ | {"PYTHONPATH": str(ROOT)} | variables, "encoding": "utf-8"}


def pywebgl(folder, *arguments, command=PYWEBGL, stdin="", **variables):
    """The finished process."""
    return subprocess.run(
        [*command, *arguments],
        input=stdin,
        capture_output=True,
        timeout=PATIENCE,
        **_options(folder, variables),
    )


def refusal(done):
    """The message of a command that failed plainly."""
    assert (done.returncode, done.stdout) == (1, ""), done
    assert "Traceback" not in done.stderr
    return done.stderr


class Running(subprocess.Popen):
    """A command in a process group of its own, as at a terminal. Its two outputs are read as one."""

    def __init__(self, folder, *arguments, command=PYWEBGL, **variables):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:  # as in a shell's background
            signal.signal(signal.SIGINT, signal.default_int_handler)
        super().__init__(
            [*command, *arguments], start_new_session=True, **pipes, **_options(folder, variables)
        )
        self._lines = queue.SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self):
        with contextlib.suppress(ValueError):  # closed by __exit__
            for line in self.stdout:
                self._lines.put(line)
        self._lines.put("")

    def line(self):
        return self._lines.get(timeout=PATIENCE)

    def rest(self):
        return "".join(iter(self.line, ""))

    def press_ctrl_c(self):
        os.killpg(self.pid, signal.SIGINT)

    def __exit__(self, *details):
        self.terminate()
        super().__exit__(*details)
