"""Run the playground's code, and pass on what it prints and shows."""

import contextlib
import io
import sys
import traceback

import js
from page import tell
from pyodide.code import eval_code_async, find_imports

import pywebgl as pw
from bridge import kernels

FILE = "main.py"
# Past these the page would be too busy to answer a press of Stop.
MOST_CHARACTERS, MOST_WRITES, MOST_PICTURES = 200_000, 10_000, 50


class Output(io.TextIOBase):
    def __init__(self):
        self.characters = self.writes = self.pictures = 0
        self.full = False

    def write(self, text):
        if not self.full:
            tell("text", text[: MOST_CHARACTERS - self.characters])
            self.characters += len(text)
            self.writes += 1
            if (
                self.characters > MOST_CHARACTERS
                or self.writes == MOST_WRITES
            ):
                self.full = True
                tell("note", "Further output is not shown.")
        return len(text)

    def show(self, x, **options):
        """Show an array as a picture. The options are `pw.draw`'s."""
        self.pictures += 1
        if self.pictures <= MOST_PICTURES:
            canvas = js.OffscreenCanvas.new(1, 1)
            pw.draw(x, canvas, **options)
            tell("picture", canvas.transferToImageBitmap())
        elif self.pictures == MOST_PICTURES + 1:
            tell("note", "Further pictures are not shown.")


class NoKeyboard(io.TextIOBase):
    def read(self, size=-1):
        raise EOFError(
            "the playground has no keyboard input, so input() cannot "
            "ask for any. Write the value in the code instead."
        )

    readline = read


def offer_torch(source):
    """Only when it is asked for, because it takes a while to import."""
    with contextlib.suppress(ValueError, RecursionError, MemoryError):
        if "torch" in find_imports(source):
            import pywebgl.torch

            pywebgl.torch.install()


async def run(source, record):
    output = Output()
    names = {"__name__": "__main__", "show": output.show}
    # Profiles do not nest, and the visitor's own comes first.
    record = record and ".profile(" not in source
    recorder = pw.profile() if record else contextlib.nullcontext()
    failure, draws = None, pw.stats()["draws"]
    keyboard, sys.stdin = sys.stdin, NoKeyboard()
    try:
        offer_torch(source)
        with (
            contextlib.redirect_stdout(output),
            contextlib.redirect_stderr(output),
        ):
            async with recorder:
                value = await eval_code_async(source, names, filename=FILE)
                if value is not None:
                    print(repr(value))
    except BaseException as error:
        if not isinstance(error, SystemExit) or error.code:
            failure = explain(error)
    finally:
        sys.stdin = keyboard
        pw.set_backend("webgl")  # the page's other parts share this Python
        pw.set_memory_limit(None)
    return {
        "failure": failure,
        "draws": pw.stats()["draws"] - draws,
        "kernels": kernels(recorder) if record else None,
    }


def explain(error):
    """The traceback from the visitor's first frame on, and their line."""
    frames = error.__traceback__
    while frames and frames.tb_frame.f_code.co_filename != FILE:
        frames = frames.tb_next
    told = traceback.TracebackException(type(error), error, frames)
    told.stack[:] = [f for f in told.stack if f.filename != __file__]
    for frame in told.stack:
        if frame.filename != FILE:
            frame.colno = (
                None  # no carets under the long lines of libraries
            )
    lines = [f.lineno for f in told.stack if f.filename == FILE]
    if isinstance(error, SyntaxError) and error.filename == FILE:
        lines.append(error.lineno)
    return {
        "traceback": "".join(told.format()),
        "line": lines[-1] if lines else None,
    }
