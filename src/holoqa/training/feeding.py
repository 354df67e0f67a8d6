"""Have lessons ready before they are needed."""

import signal
from collections.abc import Iterator

from torch.utils.data import DataLoader, Dataset

from holoqa.nn.networks import as_tensors
from holoqa.training.sampler import Lesson, Sampler


class _Lessons(Dataset[Lesson]):
    def __init__(self, sampler: Sampler) -> None:
        self._sampler = sampler

    def __getitem__(self, step: int) -> Lesson:
        return self._sampler.lesson(step)


def feed(sampler: Sampler, steps: range, n_workers: int) -> Iterator[Lesson]:
    """Yield the lesson of each step, made by forked processes, or with none by this one."""
    loader = DataLoader(
        _Lessons(sampler),
        batch_size=None,
        sampler=steps,
        num_workers=n_workers,
        collate_fn=as_tensors,  # which come back through shared memory, not a pipe
        multiprocessing_context="fork" if n_workers else None,
        worker_init_fn=_ignore_interrupts,
    )
    return iter(loader)


def _ignore_interrupts(_: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the loop saves first, and then ends its workers
