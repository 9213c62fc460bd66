"""Reverse-mode gradients. Rules are array code themselves, so they fuse, compile and differentiate."""

from .transform import grad, value_and_grad

__all__ = ["grad", "value_and_grad"]
