"""transfer, prune, ablate and the report, at budgets of a step or two."""

import json
from itertools import pairwise

import pytest
import torch
from typer.testing import CliRunner

from detection.berries import Berries
from detection.inference.manifest import STARTER, load_manifest
from detection.training import ablation, runs
from detection.training.cli import app
from detection.training.export import export
from detection.training.models import Design, Model
from detection.training.report import tables
from tests.papers import drawn

TINY = "--batch", 2, "--size", 96


def model_command(*arguments, code=0):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


@pytest.fixture
def started(monkeypatch):
    """Notes each run as it is asked for, and lets it take place."""
    calls, run = [], runs.run

    def noting(model, data, folder, schedule, **more):
        calls.append((folder, schedule, model.network.backbone.state_dict()["stem.0.weight"].clone()))
        return run(model, data, folder, schedule, **more)

    monkeypatch.setattr(runs, "run", noting)
    return calls


def test_transfer_hands_weights_from_any_classes_through_coffee_to_blueberries(data, tmp_path, started):
    general, out = drawn.write_set(tmp_path / "things", "[cat, bus, kite, cup]"), tmp_path / "run"
    with (general / "data.yaml").open("a") as description:
        print("path: D:/where/it/was/made", file=description)
    model_command("transfer", data, "--general", general, "--coffee", data, "--out", out, "--steps", 2, *TINY)
    assert [(folder, plan.frozen) for folder, plan, _ in started] == [
        (out / "general", 0),
        (out / "coffee", 0.5),
        (out, 0.5),
    ]
    for (before, _, _), (_, _, stem) in pairwise(started):
        assert torch.equal(stem, Model.load(before).network.backbone.stem[0].weight)
    assert "another general" in model_command("transfer", data, "--coffee", data, "--out", out, code=1).stderr


def test_a_checkpoint_can_be_the_general_stage_and_passes_on_its_licence(data, tmp_path, started):
    checkpoint, out = tmp_path / "general.safetensors", tmp_path / "run"
    Model.untrained(Design(licence="CC BY-NC 4.0", commercial_use=False)).save(checkpoint)
    model_command("transfer", data, "--general", checkpoint, "--out", out, "--steps", 1, *TINY)
    [(_, schedule, stem)] = started
    assert schedule.frozen
    assert torch.equal(stem, Model.load(out).network.backbone.stem[0].weight)  # its one step was a frozen one
    assert not load_manifest(out / "model.onnx").commercial_use


@pytest.mark.parametrize(("setting", "value"), [("near_gain", 0.5), ("berry_px", 30)])
def test_a_working_size_makes_another_model_and_stays_with_the_weights(data, tmp_path, setting, value):
    plain, changed, again = (tmp_path / f"{name}.onnx" for name in ("plain", "changed", "again"))
    command = "export", "starter", "--out", changed, "--" + setting.replace("_", "-"), value
    assert "needs --data" in model_command(*command, code=2).stderr
    model_command(*command, "--data", data)
    model_command("export", changed, "--out", again)
    export(Model.load(STARTER), plain, "plain", [], min_score=load_manifest(changed).min_score)  # only the size differs
    assert (getattr(load_manifest(again), setting), load_manifest(again).min_score) == (
        value,
        load_manifest(changed).min_score,
    )
    assert load_manifest(changed).sha256 != load_manifest(plain).sha256


def test_a_pruned_br_detr_is_fine_tuned_exported_and_reported_on(data, tmp_path):
    out, report = tmp_path / "run", tmp_path / "report.html"
    (data / "val/0.png").rename(data / "val/<a href=x>.png")
    (data / "val/0.txt").rename(data / "val/<a href=x>.txt")
    command = "prune", "br-detr", data, "--option", "size=small", "--gflops", 4, "--out", out, "--steps", 2, *TINY
    sizes = json.loads(model_command(*command, "--name", "<b>Mine", "--json").stdout)
    assert 3.8 < sizes["after"]["gflops"] == load_manifest(out / "model.onnx").gflops <= 4 < sizes["before"]["gflops"]
    assert "Choose a new --out" in model_command(*command, "--method", "l1", code=1).stderr

    model_command("evaluate", out, data, "--out", report)
    page = report.read_text(encoding="utf-8").partition("<body>")[2]
    assert page.count("Plotly.newPlot") == 4
    assert page.count('src="data:image/jpeg') == page.count("src=") == 4
    assert "&lt;b&gt;Mine" in page
    assert "<a href" not in page
    assert "\\u003ca href" not in page


def test_an_ablation_resumes_keeps_to_one_budget_and_marks_what_was_not_run(data, tmp_path, started):
    command = "ablate", "bmdnet-yolo", data, "--out", tmp_path / "study", "--seeds", 1, *TINY, "--steps"
    model_command(*command, 1, "--row", "a")
    table = model_command(*command, 1, "--row", "J").stdout
    assert [folder.parent.name for folder, _, _ in started] == [
        "bmdnet-yolo",
        "bmdnet-yolo+fasterpw+weighted_concat+hetconv_head+ca",
    ]
    assert table.count("not run") == 8
    assert "another steps" in model_command(*command, 2, code=1).stderr


@pytest.mark.parametrize("table", ["bmdnet-yolo", "attention", "br-detr"])
def test_every_row_of_a_table_is_another_network(table):
    rows = [row for row in ablation.table(table, "small").values() if not row.pruned_by]
    models = [Model.untrained(Design(row.network, row.options)) for row in rows]
    assert len({sum(weight.numel() for weight in model.network.parameters()) for model in models}) == len(rows)
    with torch.no_grad():
        assert all(model.candidates(torch.rand(2, 3, 32, 64)).isfinite().all() for model in models)


@pytest.mark.parametrize(
    ("scores", "baseline", "difference"),
    [
        ([0.62, 0.63], [0.60, 0.61], 0.02),
        ([0.62, 0.63], [0.58, 0.63], "none"),
        ([0.55, 0.61], [0.60, 0.61], "none"),
        ([0.70], [0.60, 0.61], "unknown"),
    ],
)
def test_a_difference_within_the_spread_of_seeds_is_none(scores, baseline, difference):
    assert ablation.compared(scores, baseline)["difference"] == difference


@pytest.mark.parametrize(
    ("option", "cause"), [("gd=off", "true or false"), ("size=huge", "'huge'"), ("colour=blue", "size, fasternet")]
)
def test_a_mistyped_option_is_named(option, cause):
    assert cause in model_command("info", "br-detr", "--option", option, code=1).stderr


def test_the_reports_tables_on_a_photo_worked_out_by_hand():
    boxes = [[x, 0, x + 10, 10] for x in (0, 20, 40, 60)]
    true = Berries.of(boxes[:3], [0, 0, 2])
    found = Berries.of([[0, 0, 10, 7.7], boxes[1], boxes[3], boxes[2]], [0, 1, 2, 2], [0.9, 0.8, 0.7, 0.1])
    confusion = tables.confusion(tables.counted([(found, true)], 0.5))
    assert confusion.tolist() == [[1, 1, 0, 0], [0, 0, 0, 0], [0, 0, 0, 1], [0, 0, 1, 0]]
    assert tables.accuracy([(found, true)], (0,), 0.5) == pytest.approx((2, 1, 1, 0.5, 51 / 101, 0.6 * 51 / 101))
    assert tables.accuracy([(found, true)], (1,), 0.5) == (0, 1, 0, None, None, None)
