"""memhooks inside agent frameworks."""
