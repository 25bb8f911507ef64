"""What a statement says, and how two statements relate."""
