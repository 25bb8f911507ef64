"""The SQLite cache of the pages, and every query on it."""
