"""Past sessions and commits: kept whole, searched, and quoted when one bears on the task."""
