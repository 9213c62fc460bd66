"""The two implementations of the primitives. Neither imports the other."""
