"""The objects that `pipeline` returns, one file for each task."""
