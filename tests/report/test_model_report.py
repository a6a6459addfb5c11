import csv
from dataclasses import replace

import pytest
import torch
from typer.testing import CliRunner

from bertcl import BertclError, Model
from bertcl.cli import app
from bertcl.report.figures import ABSENT, BORROWED, OWNED, UNUSED
from bertcl.report.model import unit_states
from bertcl.store import Folder
from bertcl.store.memory import Memory
from bertcl.store.part import Part

ODD = r"$\frac$ <b>酒店"


def report(model, out, *arguments):
    arguments = ["report", str(model), "--out", str(out), *arguments]
    assert CliRunner().invoke(app, arguments, catch_exceptions=False).exit_code == 0
    return out.read_text(encoding="utf-8-sig")


@pytest.fixture
def with_masks(model_dir):
    """Make a snapshot from {name: {lender's number: mask}}, with each domain's own units first."""
    real = Folder(model_dir).load()
    domain = real.domains["cameras"]

    def make(masks):
        memory, domains = Memory(), {}
        for number, (name, its) in enumerate(masks.items()):
            blocks = [torch.tensor(mask, dtype=torch.bool) for mask in its.values()]
            fields = {"id": number, "lenders": tuple(its), "route": (number,), "coupling": (1.0,)}
            parts = {f"own/{number}": Part.of({"unit_mask": torch.cat(blocks, 1)})}
            parts[f"units/{number}"] = Part.of({"claimed": blocks[0]})
            memory = memory.with_task(replace(real.memory.tasks[domain.task], **fields)).with_parts(parts)
            domains[name] = replace(domain, name=name, tasks={"polarity": number})
        return replace(real, domains=domains, memory=memory)

    return make


def test_each_unit_is_owned_shared_masked_out_or_absent(with_masks):
    snapshot = with_masks({"a": {0: [[1, 1], [1, 0]]}, "b": {1: [[1], [0]], 0: [[0, 1], [1, 0]]}})
    states, owners = unit_states(snapshot)
    assert owners == ["a", "b"]
    assert states.tolist() == [
        [[[OWNED, OWNED], [OWNED, ABSENT]], [[ABSENT, ABSENT], [ABSENT, ABSENT]]],
        [[[UNUSED, BORROWED], [BORROWED, ABSENT]], [[OWNED, ABSENT], [ABSENT, ABSENT]]],
    ]
    states, owners = unit_states(replace(snapshot, domains={"b": snapshot.domains["b"]}))
    assert owners == ["b", "(removed)"] and (states[0, 1] == BORROWED).sum() == 2


def test_a_wide_block_is_sampled_evenly(with_masks):
    states, _ = unit_states(with_masks({"a": {0: [[1] * 1000]}, "b": {1: [[1]], 0: [[1] * 500 + [0] * 500]}}))
    assert states.shape[-1] < 100 and (states[1, 0] == BORROWED).mean() == 0.5


@pytest.mark.parametrize(("count", "times"), [(1, 5), (60, 1)])
def test_names_stay_text_and_many_domains_are_numbered(with_masks, tmp_path, parse, count, times):
    folder = Folder(tmp_path / "model")
    with folder.writing():
        folder.commit(with_masks({f"{ODD}{number}": {number: [[1]]} for number in range(count)}), "create")
    page = parse(report(folder.path, tmp_path / "page.html"))
    assert page.pieces.count(f"{ODD}0") == times
    assert page.count("svg") == 2 and page.is_self_contained and not page.count("b")


def test_a_trained_model(model_dir, tmp_path, parse):
    assert "2 domains" in parse(report(model_dir, tmp_path / "page.html")).text
    rows = [
        row for row in csv.DictReader(report(model_dir, tmp_path / "t.csv").splitlines()) if row["domain"] == "hotels"
    ]
    hotels = Model.open(model_dir).domain("hotels")
    assert sum(float(row["coupling"]) for row in rows) == pytest.approx(1, abs=1e-3)
    assert sum(int(row["units"]) for row in rows) == sum(hotels.units.values())


@pytest.mark.parametrize(
    ("arguments", "message"), [(["--against", "bcl"], "is a model"), (["--revision", "0"], "no domain yet")]
)
def test_mistakes(model_dir, tmp_path, arguments, message):
    with pytest.raises(BertclError, match=message):
        report(model_dir, tmp_path / "page.html", *arguments)


def test_a_place_with_nothing_to_report(tmp_path):
    with pytest.raises(BertclError, match="nothing at"):
        report(tmp_path / "missing", tmp_path / "page.html")
    with pytest.raises(BertclError, match="no finished run"):
        report(tmp_path, tmp_path / "page.html")
