"""The context, its textures and programs, and the stream of commands to it. It knows no op."""

from .context import Device, Program, error_for
from .textures import Texture

__all__ = ["Device", "Program", "Texture", "error_for"]
