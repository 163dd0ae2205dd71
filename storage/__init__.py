"""Settings, folders, SQLite and its migrations: everything that adprune keeps on disk."""
