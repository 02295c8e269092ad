"""Each block against its paper's equations, written out again with plain tensors."""

import pytest
import torch
from torch import einsum, nn
from torch.nn import functional
from torch.testing import assert_close
from torch.utils.flop_counter import FlopCounterMode

from detection.networks.aifi import AIFI, RepBN, SelfAttention
from detection.networks.attention import CoordinateAttention
from detection.networks.bmdnet import STRIDES, WeightedConcat
from detection.networks.decoder import POINTS, DeformableAttention
from detection.networks.fasterpw import FasterPWBlock, PConv
from detection.networks.gather_distribute import GatherDistribute, Injector, aligned
from detection.networks.heads import HetConv, SharedHead
from tests.papers import drawn

pytestmark = pytest.mark.usefixtures("no_gradients")


@pytest.fixture
def no_gradients():
    with torch.no_grad():
        yield


def settled(block):
    for layer in block.modules():
        if isinstance(layer, nn.BatchNorm1d | nn.BatchNorm2d):
            for values in (layer.weight, layer.bias, layer.running_mean, layer.running_var):
                values.uniform_(0.5, 1.5)
    return block.eval()


def pointwise(conv, x):
    """BMDNet-YOLO's equation 1."""
    y = einsum("bcij,kc->bkij", x, conv.weight[..., 0, 0])
    return y if conv.bias is None else y + conv.bias[:, None, None]


def normed(norm, x):
    """Over the last dimension."""
    return (x - norm.running_mean) / (norm.running_var + norm.eps).sqrt() * norm.weight + norm.bias


def conv_module(module, x):
    return normed(module[1], pointwise(module[0], x).movedim(1, -1)).movedim(-1, 1).relu()


def flops(block, x):
    with FlopCounterMode(display=False) as counter:
        block(x)
    return counter.get_total_flops()


def test_pconv_convolves_a_quarter_of_the_channels_at_a_sixteenth_of_the_cost():
    block, x = PConv(128), torch.randn(1, 128, 5, 6)
    assert_close(block(x), torch.cat([functional.conv2d(x[:, :32], block.conv.weight, padding=1), x[:, 32:]], 1))
    assert flops(block, x) * 16 == flops(nn.Conv2d(128, 128, 3, padding=1), x)


def test_a_fasternet_block_adds_pconv_and_two_pointwise_convolutions_to_its_input():
    block, x = settled(FasterPWBlock(64)), torch.randn(2, 64, 4, 5)
    assert_close(block(x), x + pointwise(block.project, conv_module(block.expand, block.spatial(x))))


def test_coordinate_attention_follows_equations_2_to_7():
    block, x = settled(CoordinateAttention(32)), torch.randn(2, 32, 4, 7)
    z_h, z_w = x.sum(3) / 7, x.sum(2) / 4
    f = conv_module(block.squeeze, torch.cat([z_h, z_w], 2)[..., None])
    g_h, g_w = pointwise(block.lines, f[:, :, :4]).sigmoid(), pointwise(block.columns, f[:, :, 4:]).sigmoid()
    assert_close(block(x), einsum("bcij,bci,bcj->bcij", x, g_h[..., 0], g_w[..., 0]))


@pytest.mark.parametrize("p", [1, 2, 4])
def test_hetconv_is_one_convolution_with_the_share_of_weights_in_equation_12(p):
    block, x = HetConv(16, p), torch.randn(1, 16, 5, 5)
    kernel, group = functional.pad(block.point.weight, [1] * 4), 16 // p
    for out in range(16):
        kernel[out, out // group * group :][:group] += block.wide.weight[out]
    assert_close(block(x), functional.conv2d(x, kernel, padding=1))
    assert (kernel != 0).float().mean() == pytest.approx(1 / p + (1 - 1 / p) / 9)


def test_the_shared_head_has_one_set_of_hetconvs_for_every_stride_and_task():
    head, maps = SharedHead((8, 8, 8)).eval(), [torch.randn(1, 8, 4, 4)] * 3
    before = head(maps)
    head.shared[0].point.weight.add_(1)
    assert not any(
        a.equal(b) for old, new in zip(before, head(maps), strict=True) for a, b in zip(old, new, strict=True)
    )


def test_weighted_concat_starts_as_a_plain_one_and_then_weighs_each_channel():
    block, deep, shallow = WeightedConcat(3), torch.ones(1, 1, 1, 1), torch.full((1, 2, 1, 1), 10.0)
    assert block(deep, shallow).flatten().tolist() == pytest.approx([1, 10, 10])
    block.importance.copy_(torch.tensor([3.0, 2, 1]).log())
    assert block(deep, shallow).flatten().tolist() == pytest.approx([1.5, 10, 5])


@pytest.mark.parametrize("alpha", [0, 0.7])
def test_repbn_is_batch_norm_plus_alpha_times_its_input(alpha):
    block, x = settled(RepBN(8)), torch.randn(2, 5, 8)
    block.alpha.fill_(alpha)
    assert_close(block(x), normed(block.norm, x) + alpha * x)


def test_folding_removes_repbn_and_changes_no_output():
    block, x = settled(AIFI(16, 2, 32, repbn=True)), torch.randn(2, 16, 3, 4)
    block.norms[0].alpha.fill_(0.3)
    unfolded = block(x)
    block.fold()
    assert not any(isinstance(layer, RepBN | nn.BatchNorm1d | nn.LayerNorm) for layer in block.modules())
    assert_close(block(x), unfolded)


def test_self_attention_is_multi_head_attention_less_a_penalty_on_distance():
    block, x, distances = SelfAttention(16, 4), torch.randn(1, 6, 16), torch.rand(1, 6, 6)
    reference = nn.MultiheadAttention(16, 4, batch_first=True)
    reference.in_proj_weight, reference.in_proj_bias, reference.out_proj = block.qkv.weight, block.qkv.bias, block.out
    penalty = torch.tensor([4, 2, 1, 0.5])[:, None, None] * distances
    assert_close(block(x, distances), reference(x, x, x, attn_mask=-penalty)[0])


def test_alignment_averages_finer_maps_and_repeats_coarser_ones():
    fine, middle, coarse = torch.arange(16.0).view(1, 1, 4, 4), torch.zeros(1, 1, 2, 2), torch.full((1, 1, 1, 1), 7.0)
    assert aligned([fine, middle, coarse], 1)[0].flatten(1).tolist() == [[2.5, 4.5, 10.5, 12.5], [0] * 4, [7] * 4]


def test_an_injector_gates_a_level_by_what_was_gathered_and_adds_it():
    block = settled(Injector(4, 6, 8, 8, 1, enlarge=2))
    own, gathered = torch.randn(1, 4, 2, 2), torch.randn(1, 6, 1, 1)
    injected = pointwise(block.own, own) * pointwise(block.gate, gathered).sigmoid() + pointwise(block.shift, gathered)
    assert_close(block(own, gathered), block.mix(injected))


@pytest.mark.parametrize("changed", range(4))
def test_gather_and_distribute_brings_every_map_to_every_level(changed):
    neck = GatherDistribute((8, 8, 8, 16), 16, 16, 2, 2).eval()
    maps = [torch.randn(1, width, side, side) for width, side in zip((8, 8, 8, 16), (16, 8, 4, 2), strict=True)]
    before = neck(maps)
    maps[changed] = maps[changed] + 100
    assert [x.shape[1:] for x in before] == [(16, 8, 8), (16, 4, 4), (16, 2, 2)]
    assert not any(old.equal(new) for old, new in zip(before, neck(maps), strict=True))


def test_deformable_attention_reads_where_the_box_and_its_offsets_point():
    """On maps that hold their own coordinates in pixels, what is read is where it was read."""
    block = DeformableAttention(2, 1)
    for layer in (block.values, block.out):
        layer.weight.copy_(torch.eye(2).view_as(layer.weight))
        layer.bias.zero_()
    block.weights.bias.normal_()
    block.offsets.bias.copy_(torch.tensor([5.0, -2]).repeat(len(STRIDES) * POINTS))
    axes = [[torch.arange(stride / 2, side, stride) for side in (256, 128)] for stride in STRIDES]
    maps = [torch.stack(torch.meshgrid(*axis, indexing="xy"))[None] for axis in axes]
    read = block(torch.zeros(1, 1, 2), torch.tensor([[[90.0, 40, 110, 80]]]), maps)
    assert read.flatten().tolist() == pytest.approx([100 + 0.5 * 20, 60 - 0.2 * 40], abs=1e-3)


def test_br_detr_makes_the_same_of_a_berry_wherever_it_lies_in_a_tile_of_any_size():
    neck = drawn.unsettled(drawn.SMALL_DETR).network.neck
    patch, results = torch.randn(1, 64, 3, 3), []
    for side, at in ((31, 14), (40, 21)):
        tile = torch.zeros(1, 64, side, side)
        tile[..., at : at + 3, at : at + 3] = patch
        results.append(neck.aifi(tile)[..., at : at + 3, at : at + 3])
    assert_close(*results, atol=0.02, rtol=0)
