"""The compaction service that every table format shares. `format` says what a format provides."""
