"""A development tool: pywebgl's command streams, replayed on native GL where there is no browser."""
