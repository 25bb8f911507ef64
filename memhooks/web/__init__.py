"""The local page and the server: one set of routes behind two guards."""
