import json
from dataclasses import asdict, replace

import pytest
from suggester import Suggester
from tiny import OPINIONS, save_rows, toy_rows

from bertcl import BertclError, BertclWarning, Example, GuardError, Model, read
from bertcl.core.results import Change, Interval
from bertcl.evaluation.gate import Guard, assess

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

    assert "margin of 100 points" in command(*update, "--max-drop", 100).out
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
    with pytest.raises(GuardError, match=r"accuracy fell .* for 'cameras'") as stopped:
        Model.open(model_copy).learn("cameras", swapped(), update=True, extract=False, guard=guard, max_drop=10)
    comparison = stopped.value.comparison
    assert comparison.before - comparison.after < 0.1 and not comparison.passes(10)
    assert comparison.domains["hotels"].broke == 0


def test_a_new_domain_is_held_to_what_the_model_answered_without_it(model_copy):
    model = Model.open(model_copy)
    with pytest.raises(GuardError, match=r"accuracy fell .* for 'odd'"):
        model.learn("odd", swapped(96), extract=False, guard=of("odd", toy_rows(count=40, seed=1)))
    rows = toy_rows("hotels", 12, tuple(OPINIONS))
    before = Model.open(model_copy, revision=1).predict(rows)
    right = sum(answer.label == row.label for answer, row in zip(before, rows, strict=True))
    comparison = model.evaluate(rows, "hotels", against=1).comparison
    assert comparison.before == right / 12 < comparison.after


def test_a_fall_of_exactly_the_margin_passes():
    change = Change(1000, 0.9, 0.893, Interval(-1, 1), mended=1, broke=8)
    assert change.passes(0.7) and not change.passes(0.69)


def test_a_guard_that_guards_nothing_is_refused_or_warns(model_copy):
    model, rows = Model.open(model_copy), toy_rows(count=8)
    with pytest.raises(BertclError, match="names 'camera', which"):
        model.learn("cameras", rows, update=True, guard=of("camera", rows))
    with pytest.raises(BertclError, match="cannot fail"):
        model.learn("cameras", rows, update=True, guard=of("hotels", rows))
    with pytest.warns(BertclWarning, match="8 of the 8 guard rows are from texts being learned"):
        Guard.of(model, rows, 2, "cameras", read(rows), alone=True)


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


# Each of these answers every given aspect alike. They differ only in what they find unasked.
ALL = Suggester(great="positive", awful="negative", poor="negative")
FEWER = Suggester(great="positive", awful="negative")
JUMPY = Suggester(great="positive", awful="negative", poor="negative", monday="negative")
MARKED = [
    Example(f"the {thing} is {word}", thing, label, opinion=word)
    for thing in ("room", "pool", "bed")
    for word, label in ALL.known.items()
]
BARE = [Example("we came on monday", "", "no opinion")]


@pytest.mark.parametrize("rows", [MARKED, [replace(row, opinion=None) for row in MARKED]], ids=["opinions", "aspects"])
@pytest.mark.parametrize(
    ("worse", "message"),
    [(FEWER, "complaints found went from 6 to 3 of 6"), (JUMPY, "from 6 to 6 of 6, with false alarms from 0 to 1")],
)
def test_missed_complaints_and_false_alarms_fail_the_gate_and_the_guard(rows, worse, message):
    comparison = assess(worse, rows + BARE, None, False, ALL).comparison
    assert comparison.before == comparison.after == 1
    assert not comparison.passes(2) and assess(ALL, rows + BARE, None, False, worse).comparison.passes(0)
    guard = Guard.of(ALL, rows + BARE, 2, "inns", read(toy_rows(count=2)), alone=False)
    with pytest.raises(GuardError, match=message):
        guard.check(worse)
    assert guard.check(ALL)[""].found_after["complaints"].right == 6


def test_texts_with_no_opinion_are_enough_to_guard_against_false_alarms():
    with pytest.raises(GuardError, match="false alarms from 0 to 1"):
        Guard.of(ALL, BARE, 2, "inns", read(MARKED), alone=False).check(JUMPY)


def test_the_exact_opinions_have_five_times_the_margin():
    comparison = assess(Suggester(awful="negative", poor="negative"), MARKED, None, False, ALL).comparison
    assert comparison.found_after["triplets"].f1 == 0.8
    assert comparison.passes(4) and not comparison.passes(3.9)


def test_the_gate_shows_what_is_found_before_and_after(command, tmp_path, monkeypatch):
    def evaluate(self, rows, domain, int8, against):
        return assess(FEWER, rows, domain, int8, ALL)

    monkeypatch.setattr(Model, "evaluate", evaluate)
    said = command("eval", save_rows(tmp_path / "test.csv", MARKED), "--against", 0, "--max-drop", 2, status=1)
    assert "complaints 6 → 3 0 → 3 0 → 0 100.0% → 66.7%" in " ".join(said.out.split())
    assert "Failed: the complaints found went from 6 to 3" in said.err
