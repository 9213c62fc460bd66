"""From a graph to a command stream: fuse it, lower it to launches, and give out textures."""
