"""Memory in and out of other formats."""
