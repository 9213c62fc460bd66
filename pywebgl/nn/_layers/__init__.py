"""The built-in modules. Each holds its settings and parameters, and calls `functional`."""
