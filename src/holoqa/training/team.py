"""The processes that train one network together."""

import atexit
from dataclasses import dataclass
from typing import Self

import torch
from torch import distributed, nn

from holoqa.training.hardware import Hardware


@dataclass(frozen=True)
class Team:
    """This process's place among ``size`` of them. Every member must make the same calls."""

    rank: int = 0
    size: int = 1

    @classmethod
    def join(cls, hardware: Hardware) -> Self:
        """Join the processes that ``torchrun`` started; without it, work alone."""
        if not distributed.is_torchelastic_launched():
            return cls()
        if not distributed.is_initialized():
            if on_gpu := hardware.device.type == "cuda":
                torch.cuda.set_device(hardware.device)
            distributed.init_process_group("cpu:gloo,cuda:nccl" if on_gpu else "gloo")
            atexit.register(distributed.destroy_process_group)
        return cls(distributed.get_rank(), distributed.get_world_size())

    @property
    def is_leader(self) -> bool:
        """Whether this is the one process that validates, reports and writes."""
        return self.rank == 0

    def averaging(self, module: nn.Module) -> nn.Module:
        """Wrap ``module`` so that its gradients are the mean of all members'."""
        if self.size == 1:
            return module
        has_empty = not all(weight.numel() for weight in module.parameters())  # with no slots
        return nn.parallel.DistributedDataParallel(
            module, find_unused_parameters=has_empty, gradient_as_bucket_view=True
        )

    def total(self, value: float) -> float:
        """Return the sum of every member's ``value``."""
        if self.size == 1:
            return value
        summed = torch.tensor(value, dtype=torch.float64)
        distributed.all_reduce(summed)
        return summed.item()

    def share(self, content: bytes) -> bytes:
        """Return the leader's ``content``, since other hosts may not see its files."""
        if self.size == 1:
            return content
        n_bytes = int(self.total(len(content) * self.is_leader))
        buffer = bytearray(content if self.is_leader else n_bytes)
        distributed.broadcast(torch.frombuffer(buffer, dtype=torch.uint8), 0)
        return bytes(buffer)

    def wait(self) -> None:
        """Return once every member has come this far."""
        # Not a sum: if Python exits while a thread of gloo's still holds its tensor, it aborts.
        if self.size > 1:
            distributed.barrier()


ALONE = Team()
