"""Muon for the weight matrices and Adam for the rest, which gets further in a short run than Adam alone."""

from typing import Any

import torch
from torch import Tensor, nn

NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)  # the quintic's coefficients, from Jordan and others' description of Muon
MOMENTUM = 0.9
WEIGHT_DECAY = 0.05
NARROWEST = 16  # a layer with fewer inputs or outputs than this has too few directions to balance


def orthogonalised(matrix: Tensor, dtype: torch.dtype) -> Tensor:
    """The matrix with all singular values brought near one."""
    tall = matrix.shape[0] > matrix.shape[1]
    x = matrix.T if tall else matrix
    x = (x / (x.norm() + 1e-7)).to(dtype)
    a, b, c = NEWTON_SCHULZ
    for _ in range(5):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x.T if tall else x


class Optimiser:
    def __init__(self, network: nn.Module, dtype: torch.dtype) -> None:
        def is_matrix(weight: Tensor) -> bool:
            return weight.ndim > 1 and min(len(weight), weight[0].numel()) >= NARROWEST

        self.matrices = [weight for weight in network.parameters() if is_matrix(weight)]
        self.momenta = [torch.zeros_like(weight) for weight in self.matrices]
        rest = [weight for weight in network.parameters() if not is_matrix(weight)]
        self.adam = torch.optim.Adam(rest, betas=(MOMENTUM, 0.99), fused=True)
        self.dtype = dtype

    @torch.no_grad()
    def step(self, rate: float) -> None:
        """Apply and clear the gradients. A frozen weight has none and stays as it is."""
        for weight, momentum in zip(self.matrices, self.momenta, strict=True):
            if weight.grad is None:
                continue
            momentum.lerp_(weight.grad, 1 - MOMENTUM)
            direction = orthogonalised(weight.grad.lerp_(momentum, MOMENTUM).flatten(1), self.dtype)
            size = 0.2 * max(direction.shape) ** 0.5  # as large a step as Adam's, so that one rate serves both
            weight.mul_(1 - rate * WEIGHT_DECAY).add_(direction.reshape(weight.shape), alpha=-rate * size)
            weight.grad = None
        self.adam.param_groups[0]["lr"] = rate
        self.adam.step()
        self.adam.zero_grad()

    def state_dict(self) -> dict[str, Any]:
        return {"momenta": self.momenta, "adam": self.adam.state_dict()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        for momentum, saved in zip(self.momenta, state["momenta"], strict=True):
            momentum.copy_(saved)
        self.adam.load_state_dict(state["adam"])
