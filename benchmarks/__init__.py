"""Race pywebgl against other runtimes in one browser: `python -m benchmarks --help`."""
