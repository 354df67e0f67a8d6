"""The text of each kind of document. A module's ``read(path)`` yields its parts."""
