"""Extractive question answering on holographically compressed tokens."""
