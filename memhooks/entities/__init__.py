"""People, organisations and systems: their pages, relations and links."""
