"""The names, signatures and behaviour of the library."""

import dataclasses
import inspect
import pkgutil
import shutil
from importlib import import_module

import pytest
from tiny import toy_rows

import bertcl
from bertcl import BertclError, BertclWarning, DataError, Example, Model, ModelError, read
from bertcl.cluster import find_tables
from bertcl.report import Findings, findings_file

NAMES = {
    "bertcl": "Analysis Aspect BertclError BertclWarning DataError DomainInfo Evaluation Example Learned Model "
    "ModelError Prediction RevisionInfo read",
    "bertcl.data": "describe_reviews",
    "bertcl.pipelines": "analyze_file analyze_frame bundle evaluate_file find info open_or_create predict_file "
    "predict_frame rollback",
    "bertcl.report": "Findings findings_file",
    "bertcl.serve": "Limits create_app create_labelling_app serve serve_labelling",
    "bertcl.cluster": "connected find_tables predict_files predict_folder spread",
}
# A default of ... is one that is made for each call.
FUNCTIONS = {
    "bertcl:read": "source, **options",
    "bertcl:Model.create": "path, preset='fast', *, encoder=None, device=None, **settings",
    "bertcl:Model.open": "path, *, revision=None, device=None, encoder=None",
    "bertcl:Model.learn": "self, domain, rows, *, dev=None, update=False, extract=True, compare=True, seed=0, "
    "progress=None, **settings",
    "bertcl:Model.predict": "self, items, domain=None, *, int8=False, min_confidence=0.0",
    "bertcl:Model.evaluate": "self, rows, domain=None, *, int8=False",
    "bertcl:Model.analyze": "self, reviews, domain=None, *, aspects=None, int8=False, min_confidence=0.0",
    "bertcl:Model.export": "self, domain, out",
    "bertcl:Model.pin": "self, domain",
    "bertcl:Model.unpin": "self, domain",
    "bertcl:Model.remove": "self, domain",
    "bertcl:Model.rollback": "self, to=None",
    "bertcl:Model.domain": "self, name",
    "bertcl.report:Findings": "source='', by=None",
    "bertcl.report:Findings.add": "self, review, group=None",
    "bertcl.report:findings_file": "path, findings",
    "bertcl.serve:create_app": "model, *, token=None, limits=None, workers=2, int8=False, poll_seconds=1.0",
    "bertcl.serve:serve": "model, host='127.0.0.1', port=8000, *, token=None, limits=None, workers=2, int8=False",
    "bertcl.cluster:connected": "address",
    "bertcl.cluster:find_tables": "folder",
    "bertcl.cluster:predict_files": "model, files, domain=None, *, revision=None, int8=False, min_confidence=0.0, "
    "**reading",
    "bertcl.cluster:spread": "address, function, jobs",
}
DATACLASSES = {
    "bertcl:Example": "text, aspect, label=None, start=None, end=None, category=None",
    "bertcl:Prediction": "text, aspect, domain, label, scores, revision, flags=(), blended_with=()",
    "bertcl:Aspect": "aspect, start, end, label, scores",
    "bertcl:Analysis": "text, domain, aspects, revision, flags=()",
    "bertcl:Evaluation": "rows, accuracy, macro_f1, commonest, domains=..., unfamiliar=0",
    "bertcl:Learned": "domain, revision, rows, held_out, like, unlike, changed, seconds, extraction_seconds",
    "bertcl:DomainInfo": "name, labels, rows, held_out, pinned, extracts, categories, revision, size, draws_on, units",
    "bertcl:RevisionInfo": "number, change, time, current",
    "bertcl.serve:Limits": "body_bytes=1_000_000, items=256, queue=128, file_bytes=32_000_000, file_rows=50_000, "
    "body_seconds=60.0",
}
READ_OPTIONS = "text aspect label start end category categories labels header delimiter sheet encoding format"
TEXT = "the lens is great"


def parameters(spelled):
    return inspect.signature(eval(f"lambda {spelled}: None")).parameters


@pytest.mark.parametrize("module", NAMES)
def test_a_module_exports_its_names(module):
    found = import_module(module)
    assert set(NAMES[module].split()) <= {name for name in found.__all__ if hasattr(found, name)}


@pytest.mark.parametrize(("name", "spelled"), (FUNCTIONS | DATACLASSES).items(), ids=[*FUNCTIONS, *DATACLASSES])
def test_every_old_call_still_binds(name, spelled):
    signature = inspect.signature(pkgutil.resolve_name(name))
    now, then = signature.parameters, parameters(spelled)
    named = [old for old in then.values() if old.kind != old.VAR_KEYWORD]
    placed = [old.name for old in named if old.kind == old.POSITIONAL_OR_KEYWORD]
    assert [new.name for new in now.values() if new.kind == new.POSITIONAL_OR_KEYWORD][: len(placed)] == placed
    signature.bind(**{old.name: None for old in named if old.default is old.empty})
    signature.bind(**dict.fromkeys(then))
    defaults = {old.name: old.default for old in named if old.default not in (old.empty, ...)}
    assert {key: now[key].default for key in defaults} == defaults


@pytest.mark.parametrize("name", DATACLASSES)
def test_a_dataclass_keeps_its_fields(name):
    fields = {field.name for field in dataclasses.fields(pkgutil.resolve_name(name))}
    assert set(parameters(DATACLASSES[name])) <= fields


def test_mistakes_raise_the_same_classes(shop, tmp_path):
    assert issubclass(DataError, BertclError) and issubclass(ModelError, BertclError)
    with pytest.raises(DataError):
        read(tmp_path / "missing.csv")
    with pytest.raises(ModelError):
        Model.open(tmp_path / "missing")
    with pytest.raises(BertclError):
        Model.open(shop).predict([(TEXT, "lens")], "missing")
    with pytest.warns(BertclWarning):
        Model.open(shop).evaluate([*toy_rows(count=4), Example(TEXT, "lens", "neutral")], "cameras")


def test_reading(labelled):
    table = read(labelled, **dict.fromkeys(READ_OPTIONS.split()))
    assert len(table) == 24 and isinstance(table[0], Example)


def test_folders(tmp_path):
    (folder := tmp_path / "cameras").mkdir()
    train, test = folder / "train.csv", folder / "test.csv"
    for path in (train, test):
        path.write_text(f"text,aspect\n{TEXT},lens\n")
    assert find_tables(tmp_path) == ([test, train], [])


def test_answers(shop, labelled):
    model = Model.open(shop, device="cpu")
    items = [(TEXT, "lens"), {"text": TEXT, "aspect": "lens"}, Example(TEXT, "lens")]
    for (answer,) in (model.predict([item], domain="cameras") for item in items):
        assert isinstance(answer, bertcl.Prediction)
        assert (answer.text, answer.aspect, answer.domain, answer.revision) == (TEXT, "lens", "cameras", 2)
        assert answer.label == max(answer.scores, key=answer.scores.get)
    (doubt,) = model.predict([(TEXT, "zoom")], "cameras", min_confidence=1.0)
    assert (doubt.label, doubt.flags) == ("unsure", ("aspect not in text",))
    assert model.evaluate(labelled, "cameras").domains == {"cameras": 24}
    (review,) = model.analyze(TEXT, "cameras", aspects=["optics"])
    assert [(each.aspect, each.start, each.confidence > 0) for each in review.aspects] == [("optics", None, True)]


def test_the_life_of_a_model(shop, labelled, tmp_path):
    folder, steps = shutil.copytree(shop, tmp_path / "model"), []
    model, reader = Model.open(folder), Model.open(folder)
    learned = model.learn("more", read(labelled), epochs=1, extract=False, progress=lambda *step: steps.append(step))
    assert isinstance(learned, bertcl.Learned) and isinstance(learned.held_out, bertcl.Evaluation)
    assert {len(step) for step in steps} == {3}
    assert reader.refresh() and reader.revision == learned.revision == 3
    model.pin("more")
    assert isinstance(model.domain("more"), bertcl.DomainInfo) and model.domains["more"].pinned
    model.unpin("more")
    model.remove("more")
    assert list(model.domains) == ["cameras", "hotels"]
    model.rollback(to=3)
    assert [each.change for each in model.history() if each.current] == ["learn more"]
    assert list(Model.open(folder, revision=1).domains) == ["cameras"]
    assert model.settings["preset"] == "fast"


def test_findings(shop, tmp_path):
    reviews = [row.text for row in toy_rows(count=12, seed=4)]
    with findings_file(tmp_path / "page.html", findings := Findings(by="month")):
        for analysis in Model.open(shop).analyze(reviews, "cameras"):
            findings.add(analysis, "May")
    summary = findings.summary()
    assert (summary["groups"]["month"][0]["group"], findings.reviews, summary["is_polar"]) == ("May", 12, True)
    assert summary["topics"][0]["topic"] in (tmp_path / "page.html").read_text(encoding="utf-8")
