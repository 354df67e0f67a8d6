"""Question-answering data: files, downloads and metrics."""
