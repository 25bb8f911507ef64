"""What memhooks works out for itself from a journal."""
