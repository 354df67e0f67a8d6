"""Where training runs: the device, its precision, and the processes that ``torchrun`` started."""

import atexit
import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Self

import torch
from torch import distributed, nn

from holoqa.errors import HoloQAError
from holoqa.progress import notify

_N_WORKERS = 3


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
    def n_workers(self) -> int:
        """How many processes should prefetch batches: none where training needs the cores."""
        return _N_WORKERS if self.device.type == "cuda" and sys.platform == "linux" else 0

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


@dataclass(frozen=True)
class ProcessGroup:
    """This process's rank among ``size`` of them. Every rank must make the same calls."""

    rank: int = 0
    size: int = 1

    @classmethod
    def join(cls, hardware: Hardware) -> Self:
        """Join the processes that ``torchrun`` started; without it, this is the only one."""
        if not distributed.is_torchelastic_launched():
            return cls()
        if not distributed.is_initialized():
            if on_gpu := hardware.device.type == "cuda":
                torch.cuda.set_device(hardware.device)
            distributed.init_process_group("cpu:gloo,cuda:nccl" if on_gpu else "gloo")
            atexit.register(distributed.destroy_process_group)
        return cls(distributed.get_rank(), distributed.get_world_size())

    @property
    def is_main(self) -> bool:
        """Whether this is rank 0, which alone validates, reports and writes."""
        return self.rank == 0

    def notify(self, message: str) -> None:
        """Print ``message`` once for the whole group."""
        if self.is_main:
            notify(message)

    def data_parallel(self, module: nn.Module) -> nn.Module:
        """Wrap ``module`` so that its gradients are averaged over the ranks."""
        if self.size == 1:
            return module
        has_empty = not all(weight.numel() for weight in module.parameters())  # with no slots
        return nn.parallel.DistributedDataParallel(
            module, find_unused_parameters=has_empty, gradient_as_bucket_view=True
        )

    def all_reduce(self, value: float) -> float:
        """Return the sum of every rank's ``value``."""
        if self.size == 1:
            return value
        summed = torch.tensor(value, dtype=torch.float64)
        distributed.all_reduce(summed)
        return summed.item()

    def broadcast(self, content: bytes) -> bytes:
        """Return rank 0's ``content``, since other hosts may not see its files."""
        if self.size == 1:
            return content
        n_bytes = int(self.all_reduce(len(content) * self.is_main))
        buffer = bytearray(content if self.is_main else n_bytes)
        distributed.broadcast(torch.frombuffer(buffer, dtype=torch.uint8), 0)
        return bytes(buffer)

    def broadcast_json(self, value: Any) -> Any:
        """Return rank 0's ``value``."""
        return json.loads(self.broadcast(json.dumps(value).encode()))

    def barrier(self) -> None:
        """Return once every rank has come this far."""
        # Not a sum: if Python exits while a thread of gloo's still holds its tensor, it aborts.
        if self.size > 1:
            distributed.barrier()


SINGLE_PROCESS = ProcessGroup()
