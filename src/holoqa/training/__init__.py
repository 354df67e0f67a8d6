"""Train a reader. :func:`holoqa.train` is the way in, and :mod:`.trainer` has the loop."""
