"""Plumbing with no knowledge of the store."""
