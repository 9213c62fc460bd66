"""Keeps the values that would be drawn, so that they are compared too."""

import numpy as np

drawn = []


def plot(values):
    drawn.append(np.array(values))


imshow = plot


class _Figure:
    """It is also its own axes."""

    matshow = staticmethod(plot)

    def __getattr__(self, name):
        return self

    def __call__(self, *args, **kwargs):
        return self


figure = show = _Figure()
