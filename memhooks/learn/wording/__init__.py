"""Reading what a user typed, by its wording alone."""
