"""Answers from files and folders."""
