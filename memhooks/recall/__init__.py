"""Finding the memories that matter now, or none."""
