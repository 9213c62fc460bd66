"""Stands in for Matplotlib, under either package. It draws nothing."""
