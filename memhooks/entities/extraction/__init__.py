"""Reading names, relations and quantities out of text, by rule."""
