"""Functions of functions, and the trees of arrays that they take and return."""
