"""A host's transcript files as the events that its hooks would have made."""
