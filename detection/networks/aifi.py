"""Attention within one feature map: AIFI with RepBN (BR-DETR, section 2.4). Tokens are (batch, count, width)."""

import torch
from torch import Tensor, nn

STEEPEST, GENTLEST = 4.0, 0.5  # the first and last head's loss of attention logit per unit of distance
UNIT_CELLS = 2


class RepBN(nn.Module):
    """BN(x) + alpha * x (equation 1)."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.BatchNorm1d(width, momentum=0.03)
        self.alpha = nn.Parameter(torch.ones(()))

    def forward(self, x: Tensor) -> Tensor:
        normed: Tensor = self.norm(x.flatten(0, 1)).view_as(x)
        return normed + self.alpha * x

    @torch.no_grad()
    def fold_into(self, following: nn.Linear) -> None:
        """Once trained, this is a scale and a shift per channel, which the next layer's weights can hold."""
        norm = self.norm
        assert norm.running_mean is not None and norm.running_var is not None  # noqa: PT018
        gain = norm.weight / (norm.running_var + norm.eps).sqrt()
        following.bias.add_(following.weight @ (norm.bias - gain * norm.running_mean))
        following.weight.mul_(gain + self.alpha)


class SelfAttention(nn.Module):
    """Position enters only as a penalty on distance, so what is learnt on small mosaics holds on a tile of any size."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads, self.head_width = heads, width // heads
        self.qkv = nn.Linear(width, 3 * width)
        self.out = nn.Linear(width, width)

    def forward(self, x: Tensor, distances: Tensor) -> Tensor:
        """`distances` is (B or 1, N, N)."""
        q, k, v = self.qkv(x).reshape(x.shape[0], -1, 3, self.heads, self.head_width).permute(2, 0, 3, 1, 4).unbind()
        slopes = STEEPEST * (GENTLEST / STEEPEST) ** torch.linspace(0, 1, self.heads, device=x.device)
        logits = (q * self.head_width**-0.5) @ k.transpose(2, 3)
        # The floor keeps the softmax clear of subnormal numbers, on which a processor is many times slower.
        penalty = (slopes[:, None, None] * distances[:, None]).clamp(max=40)
        mixed: Tensor = self.out(((logits - penalty.to(logits.dtype)).softmax(3) @ v).transpose(1, 2).flatten(2))
        return mixed


def distances_between(points: Tensor) -> Tensor:
    """(B, N, 2) to (B, N, N)."""
    x, y = points.unbind(2)
    across, down = x[:, :, None] - x[:, None], y[:, :, None] - y[:, None]
    return (across * across + down * down).sqrt()


def cell_centres(feature_map: Tensor) -> Tensor:
    """(2, H * W) x and y, in cells."""
    ys, xs = (torch.arange(n, device=feature_map.device, dtype=torch.float32) + 0.5 for n in feature_map.shape[2:])
    return torch.stack(torch.meshgrid(xs, ys, indexing="xy")).flatten(1)


def feed_forward(width: int, hidden: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(width, hidden), nn.ReLU(), nn.Linear(hidden, width))


class AIFI(nn.Module):
    """One transformer layer over a (B, C, H, W) map. Each norm comes before its linear layer, to be folded into it."""

    def __init__(self, width: int, heads: int, hidden: int, repbn: bool) -> None:
        super().__init__()
        self.norms = nn.ModuleList(RepBN(width) if repbn else nn.LayerNorm(width) for _ in range(2))
        self.attention = SelfAttention(width, heads)
        self.feed_forward = feed_forward(width, hidden)

    def forward(self, feature_map: Tensor) -> Tensor:
        x: Tensor = feature_map.flatten(2).transpose(1, 2)
        distances = distances_between(cell_centres(feature_map).T[None] / UNIT_CELLS)
        x = x + self.attention(self.norms[0](x), distances)
        mixed: Tensor = x + self.feed_forward(self.norms[1](x))
        return mixed.transpose(1, 2).reshape(feature_map.shape)

    def fold(self) -> None:
        for at, following in enumerate((self.attention.qkv, self.feed_forward[0])):
            if isinstance(norm := self.norms[at], RepBN) and isinstance(following, nn.Linear):
                norm.fold_into(following)
                self.norms[at] = nn.Identity()
