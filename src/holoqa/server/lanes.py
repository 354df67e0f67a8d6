"""Keep reading off the event loop, and short requests out from behind long ones."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

_N_THREADS = 4  # in each lane; more would only wait for the interpreter lock, and hold more memory
_SHORT = 20_000  # characters: a few pages


class Lanes:
    """One pool of threads for short work, and another for long."""

    def __init__(self) -> None:
        self._short = ThreadPoolExecutor(_N_THREADS, "holoqa-short")
        self._long = ThreadPoolExecutor(_N_THREADS, "holoqa-long")

    async def run[Result](self, work: Callable[[], Result], n_characters: int) -> Result:
        """Do ``work``, which reads about ``n_characters`` of text."""
        pool = self._short if n_characters <= _SHORT else self._long
        return await asyncio.get_running_loop().run_in_executor(pool, work)
