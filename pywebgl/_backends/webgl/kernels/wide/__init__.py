"""The GLSL of int64, uint64 and float64. Nothing here is imported until a graph has one of them."""
