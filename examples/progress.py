"""Progress and a loss curve, for the training examples."""

import time
from collections.abc import Callable

import pywebgl as pw


class Progress:
    """Collects each step's loss, and calls `show(self)` every few steps. A notebook draws it as a curve."""

    def __init__(self, steps: int, show: Callable[["Progress"], object] = print, every: int = 10) -> None:
        self.steps, self.done = steps, 0
        self.points: list[tuple[int, float]] = []  # a step, and the mean loss since the last point
        self._show, self._every = show, every
        self._unread: list[pw.Array] = []
        self._start = time.perf_counter()

    async def add(self, loss: pw.Array) -> None:
        self.done += 1
        self._unread.append(loss)
        if self.done % self._every == 0 or self.done == self.steps:
            # Reading waits for the GPU, so it is done seldom. Awaiting it lets the page repaint.
            losses = await pw.stack(self._unread).numpy_async()
            self.points.append((self.done, float(losses.mean())))
            self._unread.clear()
            self._show(self)

    def __str__(self) -> str:
        loss = f", loss {self.points[-1][1]:.3f}" if self.points else ""
        return f"step {self.done} of {self.steps}{loss}, {time.perf_counter() - self._start:.0f} s"

    def _repr_svg_(self) -> str:
        top = max((loss for _, loss in self.points), default=0) or 1
        line = " ".join(
            f"{45 + 545 * at / self.steps:.1f},{210 - 200 * y / top:.1f}" for at, y in self.points
        )
        return f"""<svg xmlns="http://www.w3.org/2000/svg" width="600" viewBox="0 0 600 240" font-size="13"
            fill="currentColor" role="img" aria-label="Training loss by step">
          <path d="M45 10V210H590" fill="none" stroke="gray"/>
          <polyline points="{line}" fill="none" stroke="royalblue" stroke-width="2"/>
          <text x="40" y="18" text-anchor="end">{top:.2f}</text>
          <text x="40" y="214" text-anchor="end">0</text>
          <text x="590" y="230" text-anchor="end">{self}</text>
        </svg>"""
