"""Pinned files from the network, and the cache that keeps them."""
