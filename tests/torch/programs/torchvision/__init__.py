"""Stands in for the little of torchvision that the tutorials use, under either package."""

from . import datasets, models, transforms, utils  # noqa: F401
