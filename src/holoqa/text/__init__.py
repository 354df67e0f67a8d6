"""Tokens with offsets, their tags, and the features that match them to a question."""
