"""The library as a user meets it, with the faults that users have reported in similar tools."""

import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from statistics import fmean

import pytest
import transformers
from tiny import ASPECTS, OPINIONS, save_encoder, scores, tiny_model, toy_rows

import bertcl
from bertcl import BertclError, BertclWarning, Example, Model, ModelError
from bertcl.encoders import packed
from bertcl.encoders.int8 import has_int8


@pytest.fixture(scope="module")
def model(model_dir):
    return Model.open(model_dir)


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name != ".lock"}


def test_a_three_label_domain_follows_a_two_label_one(model):
    assert model.domain("cameras").labels == ("negative", "positive")
    assert model.domain("hotels").labels == ("negative", "neutral", "positive")
    assert model.evaluate(toy_rows("cameras", seed=1), "cameras").accuracy > 0.85
    assert model.evaluate(toy_rows("hotels", labels=tuple(OPINIONS), seed=1), "hotels").accuracy > 0.75


@pytest.mark.parametrize("domain", ["hotels", None])
def test_an_answer_does_not_depend_on_its_batch_or_position(model, domain):
    rows = [*toy_rows(count=150), Example("the pool is great and " * 20, "pool")]
    together, backwards = scores(model, domain, rows), scores(model, domain, rows[::-1])[::-1]
    for index in (0, 77, 150):
        alone = scores(model, domain, [rows[index]])[0]
        assert together[index] == pytest.approx(alone, abs=1e-5)
        assert backwards[index] == pytest.approx(alone, abs=1e-5)


@pytest.mark.parametrize("mixed_precision", [False, True])
def test_one_seed_gives_one_model_and_reloading_changes_nothing(tmp_path, encoder_dir, mixed_precision):
    answers = []
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        model = tiny_model(tmp_path / name, encoder_dir, mixed_precision=mixed_precision)
        model.learn("cameras", toy_rows(), seed=seed, epochs=1, extract=False)
        answers.append(scores(model, "cameras"))
        assert scores(Model.open(tmp_path / name), "cameras") == answers[-1]
    assert answers[0] == answers[1] != answers[2]


def test_threads_get_their_own_domains_answers(model_dir, model):
    names, fresh = ["cameras", "hotels"] * 20, Model.open(model_dir)
    expected = {name: scores(model, name) for name in names[:2]}
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda name: scores(fresh, name), names)) == [expected[name] for name in names]


def test_any_name_is_only_data(tmp_path, encoder_dir):
    names = ["encoder", "a.b", "../x", "CON", "相机 | <b>"]
    model = tiny_model(tmp_path / "inner" / "model", encoder_dir)
    for name in names:
        model.learn(name, toy_rows(count=16), epochs=1, extract=False)
    reopened = Model.open(tmp_path / "inner" / "model")
    assert [reopened.predict([("the lens", "lens")], name)[0].domain for name in reopened.domains] == names
    assert [path.name for path in (tmp_path / "inner").iterdir()] == ["model"]
    assert "<b>" not in (tmp_path / "inner" / "model" / "README.md").read_text(encoding="utf-8")


def test_an_aspect_after_600_words_is_read(model):
    late = [("and " * 600 + f"the lens is {word}", "lens") for word in ("great", "awful")]
    good, bad = scores(model, "cameras", late)
    assert abs(good["positive"] - bad["positive"]) > 1e-5


def test_a_long_text_with_many_aspects_runs_in_small_batches(model, monkeypatch):
    sizes, pack = [], packed.pack

    def spy(rows, device):
        sizes.append((batch := pack(rows, device)).ids.numel())
        return batch

    monkeypatch.setattr(packed, "pack", spy)
    text = "the lens is great and " * 230
    rows = [Example(text, "lens", start=4 + 154 * n, end=8 + 154 * n) for n in range(30)]
    assert len(text) > 5000 and len(model.predict(rows, "cameras")) == 30
    assert max(sizes) <= 1024


def test_two_mentions_of_one_aspect_get_their_own_answers(tmp_path, encoder_dir):
    def both(aspect, first, second):
        text = f"The {aspect} is {first} but the other {aspect} is {second}"
        labels = {word: label for label, words in OPINIONS.items() for word in words}
        places = (text.index(aspect), first), (text.rindex(aspect), second)
        return [Example(text, aspect, labels[word], start, start + len(aspect)) for start, word in places]

    pairs = [("great", "awful"), ("awful", "great"), ("poor", "lovely"), ("lovely", "poor")]
    rows = [row for aspect in ASPECTS["cameras"] for pair in pairs for row in both(aspect, *pair)]
    model = tiny_model(tmp_path, encoder_dir)
    model.learn("cameras", rows, dev=rows, epochs=60, extract=False)
    assert [answer.label for answer in model.predict(both("screen", "great", "awful"))] == ["positive", "negative"]


def test_a_cached_encoder_loads_with_no_network(tmp_path, encoder_dir, monkeypatch):
    import socket

    import huggingface_hub.constants

    repository, commit = tmp_path / "hub" / "models--some--encoder", "a" * 40
    shutil.copytree(encoder_dir, repository / "snapshots" / commit)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(commit)
    attempts = []
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(socket, "getaddrinfo", lambda *address, **_: attempts.append(address) or [])
    tiny_model(tmp_path / "model", "some/encoder").learn("cameras", toy_rows(), epochs=1, extract=False)
    (repository / "refs" / "main").write_text("b" * 40)  # The model asks for the revision that it learned with.
    assert len(scores(Model.open(tmp_path / "model"), "cameras")) == 12
    assert not attempts


def test_an_encoder_that_cannot_be_downloaded(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(ModelError, match=r"(?s)could not be loaded or downloaded.*--encoder"):
        Model.create(tmp_path / "model", encoder="no-such/encoder")
    assert not (tmp_path / "model").exists()


def test_other_architectures_are_refused(tmp_path):
    transformers.GPT2Config().save_pretrained(tmp_path / "gpt")
    with pytest.raises(ModelError, match=r"'gpt2'.*not supported.*bidirectional"):
        Model.create(tmp_path / "model", encoder=tmp_path / "gpt")


def test_a_different_encoder_is_refused_and_a_moved_one_is_not(tmp_path, model_dir, encoder_dir, model, monkeypatch):
    with pytest.raises(ModelError, match="other weights"):
        scores(Model.open(model_dir, encoder=save_encoder(tmp_path / "other", seed=1)), "cameras")
    monkeypatch.setenv("BERTCL_ENCODER", str(shutil.copytree(encoder_dir, tmp_path / "moved")))
    assert scores(Model.open(model_dir), "cameras") == scores(model, "cameras")


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda m: m.predict([("a", "a")], "camera"), "no domain 'camera'. It knows: 'cameras', 'hotels'"),
        (lambda m: m.learn("hotels", toy_rows()), "already has a domain 'hotels'.*--update"),
        (lambda m: m.learn("new", toy_rows(), update=True), "no domain 'new'"),
        (lambda m: m.learn(" ", toy_rows()), "cannot name a domain"),
        (lambda m: m.learn("new", toy_rows(labels=["positive"])), "has the label 'positive'.*another label"),
        (lambda m: m.learn("new", [{"aspect": "lens", "label": "positive"}]), "text"),
        (lambda m: m.learn("new", []), "(?i)empty|no row"),
        (lambda m: m.learn("new", toy_rows(), learning_rate=1e30), "not finite.*lower learning rate"),
        (lambda m: m.learn("new", toy_rows(), epochs=0), "epochs cannot be 0"),
        (lambda m: m.learn("new", toy_rows(), epoch=2), "no setting 'epoch'"),
        (lambda m: m.learn("new", toy_rows(), capsule_width=9), "capsule_width 8, which cannot change"),
        (lambda m: m.evaluate([("a", "a", "yes")], "hotels"), "labels yes.*--labels"),
        (lambda m: m.learn("hotels", [("a", "a", "1")], update=True), "labels 1.*--labels"),
        (lambda m: m.learn("new", toy_rows(), dev=[("a", "a", "yes")]), "labels yes.*--labels"),
        (lambda m: m.learn("new", toy_rows(), seed=None), "seed cannot be None"),
        (lambda m: m.predict([("a", "a")], min_confidence=80), "from 0 to 1"),
        (lambda m: m.analyze({"text": ["a"]}), "the column of texts"),
        (lambda m: m.analyze([3]), "Review 1 is"),
        (lambda m: m.analyze("a", "hotels", aspects=["price"]), "no category 'price'"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(model_copy, mistake, message):
    model, before = Model.open(model_copy), files(model_copy)
    with pytest.raises(BertclError, match=message):
        mistake(model)
    assert files(model_copy) == before
    assert (model.revision, list(model.domains)) == (2, ["cameras", "hotels"])


def test_create_never_writes_among_other_files(tmp_path, model_dir, encoder_dir):
    (tmp_path / "notes.txt").write_text("mine")
    for folder, message in ((tmp_path, "not an empty folder"), (model_dir, "already a model")):
        with pytest.raises(ModelError, match=message):
            tiny_model(folder, encoder_dir)


def test_without_a_domain_the_words_choose_one(model):
    answers = model.predict([("the zoom is great", "zoom"), ("the pool is poor", "pool"), ("x y z q j v w", "x")])
    assert [answer.domain for answer in answers[:2]] == ["cameras", "hotels"]
    assert [answer.flags for answer in answers] == [(), (), ("unlike every known domain",)]
    assert all(sum(answer.scores.values()) == pytest.approx(1) for answer in answers)


def test_doubt_is_shown(model):
    (answer,) = model.predict([("the lens is great", "flash")], "cameras", min_confidence=1.0)
    assert (answer.label, answer.flags, answer.revision) == ("unsure", ("aspect not in text",), 2)


def test_offsets_that_miss_find_the_nearest_mention_and_are_flagged(model):
    text = "The screen is great but the other screen is awful"
    right, inclusive = model.predict([Example(text, "screen", start=34, end=end) for end in (40, 39)], "cameras")
    assert inclusive.scores == pytest.approx(right.scores, abs=1e-5)
    assert (right.flags, inclusive.flags) == ((), ("offsets miss the aspect",))
    assert "only the start of the text was read" in model.predict([("and " * 200, "lens")], "cameras")[0].flags


def test_nothing_is_dropped_or_miscounted_without_a_warning(model):
    with pytest.warns(BertclWarning) as caught:
        model.evaluate([*toy_rows(), ("", "lens", "positive"), ("the lens", "lens", "bad")], "cameras")
    assert ["Set aside 1 of" in str(caught[0].message), "cannot answer bad" in str(caught[1].message)] == [True, True]


def test_training_rows_are_not_scored_as_dev_rows(model_copy):
    with pytest.warns(BertclWarning, match="96 of the 96 dev rows are training rows"):
        learned = Model.open(model_copy).learn("new", toy_rows(), dev=toy_rows(), epochs=1, extract=False)
    assert learned.held_out is None


def test_text_that_the_encoder_cannot_read_names_the_multilingual_preset(model):
    with pytest.warns(BertclWarning, match="multilingual"):
        model.predict([("экран очень хороший но батарея совсем плохая", "экран")], "cameras")


def test_analyze_gives_offsets_in_the_whole_review(model):
    review = "😀 today.\n" + "the zoom is superb. " * 60 + "the flash is awful"
    long, empty = model.analyze([review, ""], "cameras")
    assert all(review[each.start : each.end] == each.aspect for each in long.aspects)
    assert [each.aspect for each in long.aspects].count("zoom") == 60
    assert (long.aspects[-1].aspect, long.aspects[-1].label) == ("flash", "negative")
    assert (empty.text, empty.aspects) == ("", ())


def test_categories_are_learned_and_updated(tmp_path, encoder_dir):
    def filed(domain, category):
        return [replace(row, aspect=category, category=category) for row in toy_rows(domain, count=64)]

    def ask(*categories):
        (analysis,) = model.analyze("the zoom is awful", aspects=categories)
        assert all(sum(each.scores.values()) == pytest.approx(1) for each in analysis.aspects)
        return [each.label for each in analysis.aspects]

    model = tiny_model(tmp_path, encoder_dir)
    model.learn("all", filed("cameras", "x prices") + filed("hotels", "y"), epochs=15, extract_epochs=15)
    assert ask("Price", "y") == ["negative", "not mentioned"]
    model.learn("all", filed("phones", "z")[:8], update=True)
    assert model.domain("all").categories == ("x prices", "y", "z")
    assert ask("price", "y") == ["negative", "not mentioned"]


def test_categories_are_learned_from_long_reviews(tmp_path, encoder_dir):
    rows = [
        Example("and " * 130 + row.text, name, row.label, category=name)
        for name in ("cameras", "hotels")
        for row in toy_rows(name, count=16)
    ]
    model = tiny_model(tmp_path, encoder_dir)
    model.learn("all", rows, epochs=1, extract_epochs=30)
    assert (
        sum(
            each.aspects[0].label != "not mentioned"
            for each in model.analyze([r.text for r in rows[:16]], aspects=["cameras"])
        )
        > 8
    )
    with pytest.raises(BertclError, match=r"no terms.*--aspects"):
        model.analyze("the lens is great")


def test_an_update_with_categories_keeps_the_terms(model_copy):
    model = Model.open(model_copy)
    sheet = [replace(row, aspect="quality", category="quality") for row in toy_rows(count=30)]
    model.learn("cameras", sheet, update=True, epochs=2)
    rows = toy_rows(count=20, seed=3)
    found = model.analyze([row.text for row in rows], "cameras")
    assert sum(row.aspect in [a.aspect for a in each.aspects] for row, each in zip(rows, found, strict=True)) >= 16


def test_the_folder_holds_no_training_text(model_dir):
    assert not any(b"superb" in content for content in files(model_dir).values())


def test_the_public_names_exist_and_reading_needs_no_torch():
    assert all(getattr(bertcl, name) for name in bertcl.__all__)
    subprocess.run([sys.executable, "-c", "import sys, bertcl; sys.exit('torch' in sys.modules)"], check=True)


def test_int8_is_close_to_the_exact_answers_and_the_same_in_every_thread(model):
    rows = toy_rows(count=200)
    exact, rounded = ([each.scores["positive"] for each in model.predict(rows, int8=fast)] for fast in (False, True))
    assert has_int8() == (exact != rounded)
    assert fmean(abs(a - b) for a, b in zip(exact, rounded, strict=True)) < 0.01
    assert [each > 0.5 for each in rounded] == [each > 0.5 for each in exact]
    with ThreadPoolExecutor(3) as pool:
        answers = list(pool.map(lambda _: model.predict(rows, int8=True), range(3)))
    assert [[each.scores["positive"] for each in its] for its in answers] == [rounded] * 3


@pytest.mark.parametrize("family", ["mpnet", "modernbert"])
def test_an_encoder_of_another_family_learns_and_answers(tmp_path, family):
    tiny_model(tmp_path / "model", save_encoder(tmp_path / "encoder", family)).learn("cameras", toy_rows(), epochs=12)
    model = Model.open(tmp_path / "model")
    assert model.evaluate(toy_rows(seed=1)).accuracy > 0.8
    assert [aspect.aspect for aspect in model.analyze("the lens is great")[0].aspects] == ["lens"]


@pytest.mark.parametrize("family", ["bert", "mpnet"])
def test_rows_of_several_domains_share_a_pass_and_get_their_own_answers(tmp_path, family, monkeypatch):
    model = tiny_model(tmp_path / "model", save_encoder(tmp_path / "encoder", family))
    for name, labels in (("cameras", ("negative", "positive")), ("hotels", ("negative", "neutral", "positive"))):
        model.learn(name, toy_rows(name, 48, labels), epochs=2, extract=False)
    rows, names, passes = toy_rows(count=9, seed=3), ["hotels", "cameras", "hotels"] * 3, []
    alone = [model.predict([row], name)[0].scores for row, name in zip(rows, names, strict=True)]
    together = model.predict(rows, names, progress=lambda *report: passes.append(report))
    assert len(passes) == 1
    for answer, expected in zip(together, alone, strict=True):
        assert answer.scores == pytest.approx(expected, abs=1e-5)
