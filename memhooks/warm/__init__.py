"""The warm process: a cache that answers hooks, and the way round it."""
