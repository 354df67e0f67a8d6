"""The optimisers, and the learning rate's schedule."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

from holoqa.nn.embedding import HolographicBinding
from holoqa.training.presets import Schedule

_MOMENTUM = 0.95
_POLYNOMIAL = (3.4445, -4.7750, 2.0315)


def build_optimisers(module: nn.Module, schedule: Schedule) -> list[torch.optim.Optimizer]:
    """Return Adamax, or else Muon or AdamW for the weight matrices, and AdamW for the rest."""
    weights = [weight for weight in module.parameters() if weight.requires_grad]
    if schedule.optimiser == "adamax":
        return [torch.optim.Adamax(weights, weight_decay=schedule.weight_decay, foreach=True)]
    embeddings = {
        weight
        for layer in module.modules()
        if isinstance(layer, nn.Embedding | HolographicBinding)
        for weight in layer.parameters()
    }
    matrices: list[Tensor] = []
    others: list[Tensor] = []
    for weight in weights:
        is_matrix = weight.ndim == 2 and min(weight.shape) >= 16 and weight not in embeddings
        (matrices if is_matrix else others).append(weight)
    adam = torch.optim.AdamW(others, weight_decay=0, fused=True)
    if schedule.optimiser == "adamw":
        return [adam, torch.optim.AdamW(matrices, weight_decay=schedule.weight_decay, fused=True)]
    return [adam, Muon(matrices, 0, schedule.weight_decay)]


def learning_rate(schedule: Schedule, step: int, n_steps: int) -> float:
    """Return the rate at ``step``: a linear warm-up, a plateau, and a linear decay to zero."""
    warmup = (step + 1) / max(min(schedule.warmup_steps, n_steps / 10), 1)
    decay = (n_steps - step) / max(schedule.decay_share * n_steps, 1)
    return schedule.rate * min(warmup, 1, decay)


class Muon(torch.optim.Optimizer):
    """Muon, which orthogonalises the updates of weight matrices (Jordan et al., 2024).

    Updates are of Adam's size, so that one rate serves both. Unlike torch's, it treats matrices of
    one shape together and leaves precision to autocast: bfloat16 is very slow on processors that
    lack it.
    """

    def __init__(self, matrices: Iterable[Tensor], lr: float, weight_decay: float) -> None:
        super().__init__(matrices, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        """Update every matrix that has a gradient."""
        for group in self.param_groups:
            by_shape = defaultdict(list)
            for matrix in group["params"]:
                if matrix.grad is not None:
                    by_shape[matrix.shape].append(matrix)
            for shape, matrices in by_shape.items():
                updates = _orthogonalise(torch.stack([self._direction(m) for m in matrices]))
                for matrix, update in zip(matrices, updates, strict=True):
                    matrix.mul_(1 - group["lr"] * group["weight_decay"])
                    matrix.add_(update, alpha=-0.2 * max(shape) ** 0.5 * group["lr"])

    def _direction(self, matrix: Tensor) -> Tensor:
        assert matrix.grad is not None
        state = self.state[matrix]
        if not state:
            state["momentum"] = torch.zeros_like(matrix)
        state["momentum"].lerp_(matrix.grad, 1 - _MOMENTUM)
        return matrix.grad.lerp(state["momentum"], _MOMENTUM)  # Nesterov


def _orthogonalise(matrices: Tensor) -> Tensor:
    """Bring the singular values of ``(n, rows, columns)`` matrices near 1, by Newton-Schulz."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalise(matrices.mT).mT
    a, b, c = _POLYNOMIAL
    matrices = matrices / torch.linalg.matrix_norm(matrices, keepdim=True).clamp(min=1e-12)
    for _ in range(5):
        gram = matrices @ matrices.mT
        polynomial = torch.baddbmm(gram, gram, gram, beta=b, alpha=c)
        matrices = torch.baddbmm(matrices, polynomial, matrices, beta=a)
    return matrices
