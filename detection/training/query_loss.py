"""BR-DETR's loss: Hungarian matching at the encoder and every decoder layer, denoising, and a dense loss besides."""

from typing import NamedTuple

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor
from torch.nn import functional

from detection.berries import STAGES
from detection.networks.brdetr import Proposals
from detection.networks.decoder import Answers, Queries, centres_and_sizes
from detection.training.anchor_loss import anchor_loss, complete_iou, iou
from detection.training.batches import Batch

SCORE_POWER, IOU_POWER = 0.5, 1.5  # of a match's worth; a loosely drawn box must not overrule the score
DISTANCE_COST = 0.001  # per berry's width, which decides only among boxes that miss
CIOU_GAIN, L1_GAIN = 2.0, 1.0
MATCHED_GAIN, DENOISING_GAIN = 1.5, 0.4  # shared among the decoder's layers, beside one for the dense loss
CHOICE_GAIN = 0.5
DENOISED_BERRIES = 12  # of each picture
STAGE_NOISE = 0.5  # the share of denoising queries that are told a random stage, as in RT-DETR
BOX_NOISE = 0.3  # a side moves by up to this share of the box's size; in a decoy by one to two times as much
NOWHERE_PX = -10_000.0


class Matches(NamedTuple):
    """Parallel indices into the batch's berries and into the queries of each one's picture."""

    berry: Tensor
    query: Tensor


@torch.no_grad()
def hungarian(answers: Answers, batch: Batch) -> Matches:
    """One query for each berry and one berry for each query, at the least total cost."""
    boxes = answers.boxes.transpose(1, 2).contiguous()[batch.owners]  # (G, 4, Q)
    truth = batch.boxes[:, :, None]
    score = answers.stages.sigmoid().sum(2).clamp(max=1)[batch.owners]
    distance = (boxes - truth).abs().sum(1) / (truth[:, 2:] - truth[:, :2]).sum(1)
    cost = (DISTANCE_COST * distance - score**SCORE_POWER * iou(boxes, truth) ** IOU_POWER).cpu().numpy()
    owners, pairs = batch.owners.cpu().numpy(), [np.empty((2, 0), np.int64)]
    for picture in np.unique(owners):
        (berries,) = np.nonzero(owners == picture)
        rows, queries = linear_sum_assignment(cost[berries])
        pairs.append(np.stack([berries[rows], queries]))
    return Matches(*torch.from_numpy(np.concatenate(pairs, 1)).to(boxes.device))


def set_loss(answers: Answers, matches: Matches, batch: Batch, judged: Tensor) -> Tensor:
    """A matched query should give its berry's box, and score the IoU that it reached; a `judged` other one nothing."""
    picture, truth = batch.owners[matches.berry], batch.boxes[matches.berry]
    boxes = answers.boxes[picture, matches.query]
    overlap = iou(boxes.detach(), truth)
    wanted = torch.zeros_like(answers.stages).index_put_((picture, matches.query, batch.stages[matches.berry]), overlap)
    judged = judged[..., None] | (wanted.sum(2, keepdim=True) > 0)
    stage = functional.binary_cross_entropy_with_logits(answers.stages, wanted, judged.float(), reduction="sum")
    error = ((boxes - truth).abs() / centres_and_sizes(truth)[1].repeat(1, 2)).mean(1)
    box = (CIOU_GAIN * (1 - complete_iou(boxes, truth)) + L1_GAIN * error) * overlap
    return (stage + box.sum()) / max(1, len(truth))


def noised(batch: Batch) -> tuple[Tensor, Tensor, Matches]:
    """Stages and boxes (B, 2 * DENOISED_BERRIES, ...): labels jolted a little, then as many decoys jolted off them."""
    device, pictures = batch.boxes.device, len(batch.images)
    order = (batch.owners + torch.rand(len(batch.owners), device=device) / 2).argsort()
    owners = batch.owners[order]
    slot = torch.arange(len(order), device=device) - torch.searchsorted(owners, owners)
    matches = Matches(order[slot < DENOISED_BERRIES], slot[slot < DENOISED_BERRIES])

    picture, truth = batch.owners[matches.berry], batch.boxes[matches.berry]
    stages = torch.randint(len(STAGES), (pictures, 2 * DENOISED_BERRIES), device=device)
    boxes = torch.full((pictures, 2 * DENOISED_BERRIES, 4), NOWHERE_PX, device=device)
    for decoy in (0, 1):
        place = picture, matches.query + decoy * DENOISED_BERRIES
        jolt = (torch.rand_like(truth) + decoy) * torch.randn_like(truth).sign() * BOX_NOISE
        boxes[place] = truth + jolt * centres_and_sizes(truth)[1].repeat(1, 2)
        told_truly = torch.rand(len(truth), device=device) >= STAGE_NOISE
        stages[place] = torch.where(told_truly, batch.stages[matches.berry], stages[place])
    return stages, boxes, matches


def query_loss(proposals: Proposals, batch: Batch) -> Tensor:
    complete, (content, boxes) = batch.complete[:, None], proposals.queries
    with torch.no_grad():
        cell_boxes = proposals.anchors.boxes().transpose(1, 2)
    cells = Answers(cell_boxes, proposals.choices)
    total = anchor_loss(proposals.anchors, batch)
    total = total + CHOICE_GAIN * set_loss(cells, hungarian(cells, batch), batch, complete)

    told, jolted, sources = noised(batch)
    count = boxes.shape[1]
    queries = Queries(torch.cat([content, proposals.decoder.stage_embedding(told)], 1), torch.cat([boxes, jolted], 1))
    # A denoising query is made from the answer, which the others must not be able to copy.
    denoising = torch.arange(queries.boxes.shape[1], device=boxes.device) >= count
    layers = proposals.decoder(queries, proposals.maps, denoising[:, None] != denoising)
    for answers in layers:
        own, denoised = (Answers(*(part[:, which] for part in answers)) for which in (~denoising, denoising))
        matched = set_loss(own, hungarian(own, batch), batch, complete)
        restored = set_loss(denoised, sources, batch, complete & (jolted[..., 0] > NOWHERE_PX))
        total = total + (MATCHED_GAIN * matched + DENOISING_GAIN * restored) / len(layers)
    return total
