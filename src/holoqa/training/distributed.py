"""Where training runs: the device, its precision, and the processes that ``torchrun`` started."""

import atexit
import json
import os
import shutil
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import psutil
import torch
from torch import distributed, nn
from torch.distributed import PrefixStore, rendezvous  # type: ignore[attr-defined]

from holoqa.errors import HoloQAError
from holoqa.progress import notify

_N_PREFETCHED = 3
_MIN_SHARED_MEMORY = 2**30  # bytes that NCCL asks for; a container has 64 MB by default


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
    def n_prefetched(self) -> int:
        """How many batches to build ahead: none where training needs the cores."""
        return _N_PREFETCHED if self.device.type == "cuda" else 0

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
            _init_process_group(hardware.device)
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

    def share(self, rows: np.ndarray) -> tuple[np.ndarray, float]:
        """Return this rank's rows, and the weight that makes the ranks' mean the batch's."""
        if self.rank < len(rows):
            return rows[self.rank :: self.size], self.size / len(rows)
        return rows[:1], 0.0  # it must still take part, so it reads one for nothing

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


def _init_process_group(device: torch.device) -> None:
    store, rank, size = next(rendezvous("env://"))
    store = PrefixStore(os.environ.get("TORCHELASTIC_RESTART_COUNT", ""), store)
    # Gloo listens where the host's name points, often at loopback, which no other host can reach.
    # Rank 0 may find its own name there too, so the last rank says where rank 0 really is.
    master = os.environ["MASTER_ADDR"], int(os.environ["MASTER_PORT"])
    if rank == size - 1:
        with socket.create_connection(master) as link:
            store.set("master address", link.getpeername()[0])
    if interface := _interface_towards(store.get("master address").decode(), master[1]):
        os.environ.setdefault("GLOO_SOCKET_IFNAME", interface)
    backend = "gloo"
    if device.type == "cuda":
        backend = "cpu:gloo,cuda:nccl"
        torch.cuda.set_device(device)
        if shutil.disk_usage("/dev/shm").total < _MIN_SHARED_MEMORY:
            os.environ.setdefault("NCCL_SHM_DISABLE", "1")
    distributed.init_process_group(backend, store=store, rank=rank, world_size=size)
    atexit.register(distributed.destroy_process_group)


def _interface_towards(address: str, port: int) -> str | None:
    """Name the network interface through which this host reaches ``address``."""
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    with socket.socket(family, socket.SOCK_DGRAM) as route:
        route.connect((address, port))  # which sends nothing
        own = route.getsockname()[0]
    interfaces = psutil.net_if_addrs().items()
    return next((name for name, found in interfaces if own in [a.address for a in found]), None)
