"""Making tokens one at a time: the settings, the choice of each token, and the loop."""
