"""Putting memhooks into agents' settings, taking it out again, and checking that it works."""
