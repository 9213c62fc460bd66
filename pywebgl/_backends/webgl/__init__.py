"""The primitives as WebGL2 draws."""

from .backend import WebGLBackend

__all__ = ["WebGLBackend"]
