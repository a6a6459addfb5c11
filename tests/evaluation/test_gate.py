import json
from contextlib import nullcontext
from dataclasses import asdict, replace

import pytest
from tiny import OPINIONS, save_rows, toy_rows

from bertcl import BertclError, BertclWarning, GuardError, Model
from bertcl.metrics import overlap
from bertcl.output.results import Change, Interval

pytestmark = pytest.mark.usefixtures("few_probes")

SWAP = {"positive": "negative", "negative": "positive"}
BRIEF = ["--domain", "cameras", "--update", "--no-extract"]


def swapped(count=96):
    return [replace(row, label=SWAP[row.label]) for row in toy_rows(count=count, seed=2)]


def of(domain, rows):
    return [asdict(row) | {"domain": domain} for row in rows]


@pytest.fixture
def test_file(tmp_path):
    return save_rows(tmp_path / "test.csv", toy_rows(count=60, seed=1))


def test_swapped_labels_are_stopped_by_the_guard_and_fail_the_gate(command, model_copy, tmp_path, test_file):
    update = ["learn", model_copy, save_rows(tmp_path / "swapped.csv", swapped()), *BRIEF, "--guard", test_file]
    before = {path: path.read_bytes() for path in model_copy.rglob("*.*")}
    said = command(*update, status=1)
    assert "Nothing was saved" in said.err and "margin is 2 points" in said.err and "Broke, the first" in said.out
    assert {path: path.read_bytes() for path in model_copy.rglob("*.*")} == before

    assert "more than 100 points" in command(*update, "--max-drop", 100).out
    gate = ["eval", model_copy, test_file, "--domain", "cameras", "--against", 2]
    assert "Against revision 2" in command(*gate).out
    score = json.loads(command(*gate, "--max-drop", 2, "--json", status=1).out)
    change = score["comparison"]
    assert score["passed"] is False and change["interval"][1] < 0
    assert change["after"] - change["before"] == pytest.approx((change["mended"] - change["broke"]) / 60)
    assert len(change["changed"]) == change["mended"] + change["broke"] and change["after"] == score["accuracy"]


def test_an_equal_revision_passes_the_gate_and_a_good_update_the_guard(command, model_copy, tmp_path, test_file):
    command("pin", model_copy, "hotels")
    said = command("eval", model_copy, test_file, "--against", 2, "--max-drop", 0, "--json")
    assert json.loads(said.out)["comparison"]["interval"] == [0, 0] and "Passed" in said.err
    more = save_rows(tmp_path / "more.csv", toy_rows(count=24, seed=3))
    learned = json.loads(command("learn", model_copy, more, *BRIEF, "--guard", test_file, "--json").out)
    assert (learned["revision"], learned["guard"]["cameras"]["rows"]) == (4, 60)


def test_a_large_domain_does_not_hide_the_fall_of_a_small_one(model_copy):
    guard = of("hotels", toy_rows("hotels", 190, tuple(OPINIONS), seed=1)) + of("cameras", toy_rows(count=10, seed=1))
    with pytest.raises(GuardError, match="of 'cameras' would fall") as stopped:
        Model.open(model_copy).learn("cameras", swapped(), update=True, extract=False, guard=guard, max_drop=10)
    comparison = stopped.value.comparison
    assert comparison.passes(10) and comparison.domains["hotels"].broke == 0


def test_a_new_domain_is_held_to_what_the_model_answered_without_it(model_copy):
    model = Model.open(model_copy)
    with pytest.raises(GuardError, match="of 'odd' would fall"):
        model.learn("odd", swapped(96), extract=False, guard=of("odd", toy_rows(count=40, seed=1)))
    assert model.evaluate(toy_rows("hotels", 12), "hotels", against=1).comparison.against == 1


def test_a_fall_of_exactly_the_margin_passes():
    change = Change(1000, 0.9, 0.893, Interval(-1, 1), mended=1, broke=8)
    assert change.passes(0.7) and not change.passes(0.69)


def test_a_guard_that_guards_nothing_is_refused_or_warns(model_copy):
    model, rows = Model.open(model_copy), toy_rows(count=8)
    with pytest.raises(BertclError, match="names 'camera', which"):
        model.learn("cameras", rows, update=True, guard=of("camera", rows))
    with pytest.warns(BertclWarning) as warned:
        model.learn("cameras", rows, update=True, extract=False, epochs=1, guard=of("hotels", rows))
    assert all(any(words in str(each.message) for each in warned) for words in ("being learned", "cannot fail"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--max-drop", 1], "--against"),
        (["--against", 1, "--max-drop", "nan"], "from 0 to 100"),
        (["--against", 9, "--max-drop", 1], "no revision 9"),
    ],
)
def test_a_mistake_is_not_a_failed_gate(command, model_dir, test_file, options, message):
    assert message in command("eval", model_dir, test_file, *options, status=2).err


@pytest.mark.parametrize(("found", "passes"), [(19, True), (12, False)])
def test_the_guard_also_holds_the_opinions_that_are_found(model_copy, monkeypatch, found, passes):
    def scores(answered):
        is_new = answered.model.domain("cameras").revision > 2
        return {"triplets": overlap([range(20)], [range(found if is_new else 20)])}

    monkeypatch.setattr("bertcl.evaluation.scoring.Answered.found", scores)
    guard = [replace(row, opinion=row.text.split()[-1]) for row in toy_rows(count=12, seed=1)]
    with nullcontext() if passes else pytest.raises(GuardError, match=r"from 100\.0% to 75\.0%"):
        Model.open(model_copy).learn("cameras", toy_rows(count=4, seed=5), update=True, extract=False, guard=guard)
    assert Model.open(model_copy).revision == 2 + passes
