"""Where training runs, and in what precision."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self

import torch

from holoqa.errors import HoloQAError

_N_FEEDERS = 3


@dataclass(frozen=True)
class Hardware:
    """A device, and whether it multiplies in bfloat16."""

    device: torch.device
    bfloat16: bool

    @classmethod
    def find(cls, name: str | None = None) -> Self:
        """Take the named device, or else CUDA if there is one; use bfloat16 where it is native."""
        name = name or ("cuda" if torch.cuda.is_available() else "cpu")
        if name == "cuda" and "LOCAL_RANK" in os.environ:  # torchrun: one GPU for each process
            name = f"cuda:{os.environ['LOCAL_RANK']}"
        if name == "cpu":
            able = torch.cpu.get_capabilities()
            return cls(torch.device(name), bool(able.get("avx512_bf16") or able.get("amx_bf16")))
        gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
        if name not in gpus and not (gpus and name == "cuda"):
            raise HoloQAError(f"no device named {name!r}; choose from {', '.join(['cpu', *gpus])}")
        return cls(torch.device(name), torch.cuda.is_bf16_supported(including_emulation=False))

    @property
    def n_feeders(self) -> int:
        """How many processes should make batches ahead: none where training needs the cores."""
        return _N_FEEDERS if self.device.type == "cuda" and sys.platform == "linux" else 0

    def autocast(self) -> torch.autocast:
        """Return the context in which to multiply matrices."""
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.bfloat16)

    def __str__(self) -> str:
        precision = "bfloat16" if self.bfloat16 else "float32"
        if self.device.type == "cuda":
            return f"{torch.cuda.get_device_name(self.device)}, {precision}"
        name = torch.cpu.get_capabilities().get("cpu_name", "CPU")
        return f"{name}, {torch.get_num_threads()} thread(s), {precision}"


@contextmanager
def flushing_denormals() -> Iterator[None]:
    """Treat tiny floats as zero: on some CPUs, vanishing LSTM gradients are many times slower."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)
