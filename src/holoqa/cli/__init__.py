"""The command line: one thin module for each command, which imports what it needs when it runs."""
