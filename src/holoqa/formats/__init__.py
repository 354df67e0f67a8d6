"""Read files of each format as blocks.

:mod:`~holoqa.formats.files` chooses the reader. The readers share ``tables``, ``conventions``,
``lists``, ``typography`` and ``symbol_fonts``, so that a text reads the same in every format.
"""
