"""The side of the benchmark that runs in the browser."""
