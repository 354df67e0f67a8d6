"""Word vectors: the table, and the files that it comes from."""
