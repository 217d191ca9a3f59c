"""A run on disk: SQLite, its records, migrations, packing, and the lock."""
