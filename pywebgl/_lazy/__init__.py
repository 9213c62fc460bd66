"""Lazy values: recording primitives, turning them into graphs, and tracing for `compile`."""
