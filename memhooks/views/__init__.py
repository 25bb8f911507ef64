"""Ways to read memory: an answer, a brief, open loops, the log, a retro."""
