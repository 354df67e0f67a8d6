"""What compression does to word vectors. Nothing here needs torch."""
