"""History, sync and backups, all on git."""
