"""Finding credentials in text, so that they can be masked."""
