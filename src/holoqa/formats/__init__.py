"""Read files of each format as blocks."""
