"""Learning-rate schedules. Step them outside `pw.compile`; a new rate compiles and traces nothing."""

from ._schedules import CosineAnnealingLR, LRScheduler, StepLR

__all__ = ["CosineAnnealingLR", "LRScheduler", "StepLR"]
