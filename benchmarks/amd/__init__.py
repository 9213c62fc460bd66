"""A development tool: the benchmark's shaders through RADV, Mesa's compiler for AMD's GPUs, with no GPU.

It compiles and never draws, so it tells of registers and spills, and nothing of speed or results.
"""
