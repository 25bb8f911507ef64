"""Pages, locks, the journal and the index."""
