"""The names of types and numbers. The 64-bit names mean the 32-bit types."""

from math import e, inf, nan, pi

from numpy import bool, float16, float32, int8, int16, int32, newaxis, uint8, uint16, uint32

__all__ = [
    "bool",
    "bool_",
    "e",
    "float16",
    "float32",
    "float64",
    "inf",
    "int8",
    "int16",
    "int32",
    "int64",
    "nan",
    "newaxis",
    "pi",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
]

bool_ = bool

float64 = float32

int64 = int32

uint64 = uint32
