"""BMDNet-YOLO's loss, which is YOLOv8's: task-aligned assignment, then CIoU, distribution focal and BCE losses."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from detection.networks.bmdnet import STRIDES, Anchors
from detection.networks.heads import BINS
from detection.training.batches import Batch

ANCHORS_PER_BERRY = 10
SCORE_POWER, IOU_POWER = 0.5, 6.0
# Against YOLOv8's 7.5, 1.5 and 0.5, finding a berry counts for more than fitting a box that was drawn loosely.
BOX_GAIN, DFL_GAIN, STAGE_GAIN = 5.0, 1.0, 1.0


def iou(a: Tensor, b: Tensor) -> Tensor:
    """Of boxes along dimension 1."""
    shared = (torch.minimum(a[:, 2:], b[:, 2:]) - torch.maximum(a[:, :2], b[:, :2])).clamp(min=0)
    return _area(shared) / (_area(a[:, 2:] - a[:, :2]) + _area(b[:, 2:] - b[:, :2]) - _area(shared) + 1e-7)


def _area(sides: Tensor) -> Tensor:
    return sides[:, 0] * sides[:, 1]


def complete_iou(a: Tensor, b: Tensor) -> Tensor:
    """IoU, less penalties for the distance between centres and for another shape."""
    overlap = iou(a, b)
    diagonal = (torch.maximum(a[:, 2:], b[:, 2:]) - torch.minimum(a[:, :2], b[:, :2])).square().sum(1) + 1e-7
    distance = (a[:, :2] + a[:, 2:] - b[:, :2] - b[:, 2:]).square().sum(1) / 4
    angle_a, angle_b = (torch.atan((box[:, 2] - box[:, 0]) / (box[:, 3] - box[:, 1] + 1e-7)) for box in (a, b))
    shape = 4 / math.pi**2 * (angle_a - angle_b).square()
    return overlap - distance / diagonal - shape * (shape / (1 - overlap + shape + 1e-7)).detach()


@torch.no_grad()
def assign(anchors: Anchors, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
    """Which anchors answer for which berry: (berry, anchor, target score), each anchor for one berry at most."""
    centres, reach = (batch.boxes[:, :2] + batch.boxes[:, 2:]) / 2, (batch.boxes[:, 2:] - batch.boxes[:, :2]) / 2
    reach = reach.clamp(min=STRIDES[0] / 2 + 0.01)  # a berry smaller than a cell still gets its cell
    near = [(anchors.centres[axis] - centres[:, axis, None]).abs() < reach[:, axis, None] for axis in (0, 1)]
    berry, anchor = (near[0] & near[1]).nonzero(as_tuple=True)
    image = batch.owners[berry]
    overlap = iou(anchors.boxes()[image, :, anchor], batch.boxes[berry])
    score = anchors.stages[image, :, anchor].sigmoid().sum(1).clamp(max=1)
    fit = score**SCORE_POWER * overlap**IOU_POWER + 1e-20

    table = torch.zeros_like(near[0], dtype=fit.dtype).index_put_((berry, anchor), fit)
    chosen = fit >= table.topk(ANCHORS_PER_BERRY, 1).values[berry, -1]
    place = image * len(anchors.strides) + anchor
    chosen &= overlap >= _largest(overlap * chosen, place, len(batch.images) * len(anchors.strides))
    berry, anchor, fit, overlap = berry[chosen], anchor[chosen], fit[chosen], overlap[chosen]
    total = len(batch.boxes)
    return berry, anchor, fit / _largest(fit, berry, total) * _largest(overlap, berry, total)


def _largest(values: Tensor, groups: Tensor, count: int) -> Tensor:
    """For each value, the largest in its group."""
    return values.new_zeros(count).scatter_reduce_(0, groups, values, "amax")[groups]


def anchor_loss(anchors: Anchors, batch: Batch) -> Tensor:
    berry, anchor, weight = assign(anchors, batch)
    image, truth = batch.owners[berry], batch.boxes[berry]

    wanted = torch.zeros_like(anchors.stages).index_put_((image, batch.stages[berry], anchor), weight)
    judged = batch.complete[:, None, None] | (wanted.sum(1, keepdim=True) > 0)
    stage = functional.binary_cross_entropy_with_logits(anchors.stages, wanted, judged.float(), reduction="sum")

    log_sides = anchors.sides[image, :, :, anchor].log_softmax(2)  # (N, 4, BINS)
    bins = torch.arange(BINS, device=log_sides.device)
    centre, stride = anchors.centres.T[anchor], anchors.strides[anchor, None]
    reach = (log_sides.exp() * bins).sum(2) * stride
    box = 1 - complete_iou(torch.cat([centre - reach[:, :2], centre + reach[:, 2:]], 1), truth)
    true_reach = (torch.cat([centre - truth[:, :2], truth[:, 2:] - centre], 1) / stride).clamp(0, BINS - 1)
    focal = -((1 - (true_reach[..., None] - bins).abs()).clamp(min=0) * log_sides).sum(2).mean(1)

    total = STAGE_GAIN * stage + ((BOX_GAIN * box + DFL_GAIN * focal) * weight).sum()
    return total / weight.sum().clamp(min=1)
