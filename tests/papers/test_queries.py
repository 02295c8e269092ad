"""Query selection, matching and denoising."""

import torch
from torch.testing import assert_close

from detection.networks.brdetr import QuerySelection
from detection.networks.decoder import Answers
from detection.training import query_loss as losses
from detection.training.anchor_loss import iou
from detection.training.batches import Batch
from tests.papers import drawn


def labelled(boxes, owners, pictures=1, complete=True):
    boxes, owners = torch.tensor(boxes).float().view(-1, 4), torch.tensor(owners).long()
    return Batch(torch.rand(pictures, 3, 64, 64), owners, boxes, owners * 0, torch.full((pictures,), complete))


@torch.no_grad()
def test_a_wall_of_berries_gets_a_query_for_each_and_bare_leaves_only_300():
    selection = QuerySelection(2)
    selection.describe = torch.nn.Identity()
    selection.choice.weight.copy_(torch.tensor([[10.0, 0], [0, 0], [0, 0]]))
    selection.sides.weight.zero_()
    maps = [torch.zeros(1, 2, side, side) for side in (80, 40, 20)]
    assert selection(maps)[2].boxes.shape[1] == 301

    maps[0][0, 0, ::2, ::2] = 1  # 1,600 berries of 16 px, which is smaller than the working size
    boxes = selection(maps)[2].boxes[0]
    centres = {tuple(centre) for centre in ((boxes[:, :2] + boxes[:, 2:]) / 2).round().tolist()}
    assert centres >= {(x, y) for x in range(4, 640, 16) for y in range(4, 640, 16)}


def test_matching_is_one_to_one_at_the_least_total_cost_within_each_picture():
    # Taking the best pair first would give query 0 to berry 0, and leave berry 1 a box that misses it.
    queries = torch.tensor([[4.0, 0, 24, 20], [-6, 0, 14, 20], [50, 50, 60, 60]]).expand(2, 3, 4)
    batch = labelled([[0, 0, 20, 20], [12, 0, 32, 20], [50, 50, 60, 60]], [0, 0, 1], pictures=2)
    matches = losses.hungarian(Answers(queries, torch.zeros(2, 3, 3)), batch)
    assert (matches.berry.tolist(), matches.query.tolist()) == ([0, 1, 2], [1, 0, 2])


def test_a_second_query_on_a_berry_is_taught_silence_except_where_labels_are_incomplete():
    batch = labelled([[0, 0, 20, 20]], [0])
    for judged in (True, False):
        logits = torch.tensor([[[0.0, -9, -9], [-1, -9, -9]]], requires_grad=True)
        answers = Answers(batch.boxes.expand(1, 2, 4), logits)
        losses.set_loss(answers, losses.hungarian(answers, batch), batch, torch.tensor([[judged]])).backward()
        assert logits.grad[0, :, 0].sign().tolist() == [-1, judged]


def test_denoising_queries_lie_near_their_berries_and_decoys_further_off():
    batch = labelled([[10, 10, 30, 30]] * 40 + [[40, 40, 60, 50]], [0] * 40 + [2], pictures=3)
    _, boxes, (berry, slot) = losses.noised(batch)
    picture, truth = batch.owners[berry], batch.boxes[berry]
    assert picture.bincount().tolist() == [losses.DENOISED_BERRIES, 0, 1]
    near, decoys = (iou(boxes[picture, at], truth) for at in (slot, slot + losses.DENOISED_BERRIES))
    assert near.min() > 0.15
    assert near.mean() > 0.5 > decoys.max()


def test_ordinary_queries_cannot_copy_from_denoising_ones():
    network, batch = drawn.unsettled(drawn.SMALL_DETR).network, drawn.batch()
    proposals, seen = network(batch.images), []
    alone = network.decoder(proposals.queries, proposals.maps)[-1]
    network.decoder.register_forward_hook(lambda _, __, layers: seen.append(layers[-1]))
    losses.query_loss(proposals, batch)
    assert_close(seen[0].stages[:, : alone.stages.shape[1]], alone.stages, atol=1e-4, rtol=0)


def test_every_weight_is_taught_and_a_batch_without_berries_is_no_trouble():
    network = drawn.unsettled(drawn.SMALL_DETR).network.train()
    losses.query_loss(network(drawn.batch().images), drawn.batch()).backward()
    assert [name for name, weight in network.named_parameters() if weight.grad is None] == []
    empty = labelled([], [], pictures=2)
    assert losses.query_loss(network(empty.images), empty).isfinite()
