"""Count strings in constant memory."""

import sqlite3

from holoqa.errors import HoloQAError


class DiskCounter:
    """A count for each string, 0 at first, in a temporary database that closing deletes."""

    def __init__(self) -> None:
        # A generator that holds it may be resumed from another thread.
        self._database = sqlite3.connect("", check_same_thread=False)
        self._run("CREATE TABLE counts (key PRIMARY KEY, count) WITHOUT ROWID")

    def __getitem__(self, key: str) -> int:
        row = self._run("SELECT count FROM counts WHERE key = ?", ascii(key)).fetchone()
        return row[0] if row else 0

    def __setitem__(self, key: str, count: int) -> None:
        self._run("REPLACE INTO counts VALUES (?, ?)", ascii(key), count)

    def close(self) -> None:
        """Delete the database."""
        self._database.close()

    def _run(self, statement: str, *values: object) -> sqlite3.Cursor:
        try:
            return self._database.execute(statement, values)
        except sqlite3.OperationalError as error:
            raise HoloQAError(f"cannot write a temporary file: {error}") from error
