"""Language and speech models by name, with the arguments and results of `transformers`' pipelines."""

from ._files.stores import clear_cache
from ._pipeline import pipeline

__all__ = ["clear_cache", "pipeline"]
