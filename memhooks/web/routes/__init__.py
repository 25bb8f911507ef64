"""The HTTP API, thin over the core. A guard has already chosen the store."""
