from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.testing import assert_close

from detection.inference.manifest import ModelError
from detection.networks.blocks import ConvModule
from detection.training import pruning
from detection.training.models import Design, Model
from tests.papers import drawn

PLAIN_YOLO = Design(options={"fasterpw": False, "attention": "eca", "weighted_concat": False, "hetconv_head": False})
PLAIN_DETR = Design("br-detr", {"size": "small", "fasternet": False, "repbn": False, "gd": False})


def test_the_papers_size_and_its_pruned_size():
    model = Model.untrained(Design("br-detr"))
    assert model.size() == pytest.approx({"parameters": 19.42e6, "gflops": 54.1}, rel=0.03)
    pruned = pruning.prune(model, "random", pruning.PAPERS_SHARE)
    assert pruned.size() == pytest.approx({"parameters": 15.52e6, "gflops": 34.0}, rel=0.03)


@pytest.mark.parametrize(
    ("design", "method"),
    [(drawn.BMDNET, "random"), (PLAIN_YOLO, "lamp"), (drawn.SMALL_DETR, "l1"), (PLAIN_DETR, "depgraph")],
)
def test_each_method_reaches_the_target_and_is_saved_as_widths_and_weights(design, method, tmp_path):
    model = Model.untrained(design)
    whole = model.size()
    pruned = pruning.prune(model, method, 0.37)
    assert 0.58 < pruned.size()["gflops"] / whole["gflops"] <= 0.6301
    assert model.size() == whole

    pruned.save(tmp_path / "model.safetensors")
    loaded = Model.load(tmp_path)
    assert loaded.design == pruned.design
    assert_close(loaded.network.state_dict(), pruned.network.state_dict(), atol=0.01, rtol=0.001)


@pytest.mark.parametrize("design", [drawn.BMDNET, drawn.SMALL_DETR], ids=lambda design: design.network)
@pytest.mark.parametrize("method", ["l1", "lamp"])
@torch.no_grad()
def test_dead_channels_go_first_and_nothing_else_moves(design, method):
    """Any slip in a concatenation's offsets or a shortcut's channels would change the maps."""
    model, images = drawn.unsettled(design), drawn.batch().images
    for name, layer in model.network.named_modules():
        if name.endswith("concat") and design is drawn.BMDNET:
            layer.importance.zero_()  # these weights are relative, so removing one would shift the rest
        if isinstance(layer, ConvModule) and name.startswith(("backbone", "neck")) and "attention" not in name:
            dead = torch.randperm(len(layer[0].weight))[: len(layer[0].weight) // 2]
            for values in (layer[0].weight, layer[1].weight, layer[1].bias):
                values[dead] = 0
            layer[0].weight *= 100  # so that only these layers' scores are low
            layer[1].running_mean *= 100
            layer[1].running_var *= 100**2

    def only_dead(group):
        root = group[0].dep.layer.weight
        makers = [dep for dep, _ in group if dep.handler == pruning.tp.prune_conv_out_channels]
        return len(makers) == 1 and (root.flatten(1) == 0).all(1).sum() >= 16 and is_free(group)

    is_free = pruning._is_free
    with pytest.MonkeyPatch.context() as patch, torch.enable_grad():
        patch.setattr(pruning, "_is_free", only_dead)
        pruned = pruning.prune(model, method, 0.1).network.eval()
    assert_close(
        pruned.neck(pruned.backbone(images)), model.network.neck(model.network.backbone(images)), atol=1e-3, rtol=1e-3
    )


def test_random_pruning_follows_its_seed_and_can_be_repeated_on_its_result():
    model = Model.untrained(drawn.SMALL_DETR)
    first, again, other = (pruning.prune(model, "random", 0.2, seed) for seed in (1, 1, 2))
    weights = [np.concatenate([w.detach().ravel() for w in m.network.parameters()]) for m in (first, again, other)]
    assert np.array_equal(weights[0], weights[1])
    assert not np.array_equal(weights[0], weights[2])
    assert pruning.prune(first, "l1", 0.2).size()["gflops"] <= 0.641 * model.size()["gflops"]


def test_a_target_out_of_reach_names_the_limit():
    with pytest.raises(ModelError, match=r"At most \d\d% of this network's FLOPs"):
        pruning.prune(Model.untrained(drawn.BMDNET), "l1", 0.95)


@pytest.mark.parametrize("widths", [{"backbone.stem.0": [10**9, 3]}, {"no.such.layer": [8]}, {"backbone.stem.0": [8]}])
def test_weights_with_impossible_widths_are_refused(widths, tmp_path):
    model = Model.untrained(drawn.BMDNET)
    replace(model, design=replace(model.design, widths=widths)).save(tmp_path / "model.safetensors")
    with pytest.raises(ModelError):
        Model.load(tmp_path)
