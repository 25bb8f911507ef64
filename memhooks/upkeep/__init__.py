"""Keeping knowledge in order: entities, duplicates, contradictions, views."""
