"""Adam, and Muon for short runs."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

from csrr_model.networks import Network


class Muon(torch.optim.Optimizer):
    """Momentum whose singular values are evened out before each update (Jordan et al., 2024).

    torch's own Muon always computes in bfloat16, which is very slow on a CPU without it.
    """

    def __init__(self, matrices: Iterable[Tensor], lr: float, weight_decay: float, momentum: float = 0.9) -> None:
        super().__init__(matrices, {"lr": lr, "weight_decay": weight_decay, "momentum": momentum})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for matrix in group["params"]:
                state = self.state[matrix]
                if not state:
                    state["momentum"] = torch.zeros_like(matrix)
                average = state["momentum"].lerp_(matrix.grad, 1 - group["momentum"])
                update = orthogonalized(matrix.grad.lerp(average, group["momentum"]))
                matrix.mul_(1 - group["lr"] * group["weight_decay"])
                # This scale gives the update about the size of Adam's, so that one rate serves both.
                matrix.add_(update, alpha=-group["lr"] * 0.2 * max(matrix.shape) ** 0.5)


def orthogonalized(matrix: Tensor, iterations: int = 4) -> Tensor:
    """Newton-Schulz iterations, which bring all but the smallest singular values near 1."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalized(matrix.T, iterations).T
    x = matrix / (matrix.norm() + 1e-12)
    for _ in range(iterations):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x


def build_optimizers(network: Network) -> list[torch.optim.Optimizer]:
    settings = network.settings
    rate, decay = settings.learning_rate, settings.weight_decay
    tables = (network.decoder.embedding, network.decoder.untied, network.decoder.softmax.class_weight)
    vectors = [p for p in network.parameters() if p.ndim == 1]
    words = [p for p in tables if p is not None]
    matrices = [p for p in network.parameters() if p.ndim == 2 and all(p is not table for table in words)]
    muon = settings.optimizer == "muon"
    decayed = words if muon else words + matrices
    groups: list[dict[str, Any]] = [{"params": vectors, "weight_decay": 0.0}, {"params": decayed}]
    adam = torch.optim.AdamW(groups, lr=rate, weight_decay=decay, fused=True)
    return [adam, Muon(matrices, rate, decay)] if muon else [adam]
