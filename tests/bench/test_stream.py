import random
import re
import string
from collections import Counter
from statistics import fmean

import pytest
from bench.test_download import serving
from shared_data import DATA, needs_data
from tiny import OPINIONS, quick_options

from bertcl import Example
from bertcl.bench import download, stream
from bertcl.bench.jobs import data_digest
from bertcl.bench.result import load_results
from bertcl.bench.stream import CLIENTS, Client
from bertcl.bench.suite import build_stream
from bertcl.data import read


def letters(text):
    return re.sub(r"[\W_]", "", text.casefold())


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    suite = build_stream(DATA, tmp_path_factory.mktemp("stream"))
    return {name: suite.splits(name) for name in suite.files}


@needs_data
def test_the_recipe_is_fixed(real):
    """If a change to a reader or to `sentences` moves this digest, earlier results on the stream no longer compare."""
    assert data_digest([*real.values()]) == "8aa1e99b2f81"
    places = {line.split("\t")[0]: "/".join(line.split("\t")[1:4]) for line in (DATA / "sources.tsv").open()}
    sources = download.stream_sources()
    assert sources.items() <= places.items() and download.checksum(DATA, sources) == download.CHECKSUMS["stream"]


@needs_data
def test_each_client_has_its_rows_and_enough_of_each_label(real):
    assert len(real) == 24
    for name, splits in real.items():
        assert 100 <= len(splits.train) <= 500 and len(splits.dev) >= 100 and len(splits.test) == 300
        for rows in splits.train, splits.dev, splits.test:
            counts = Counter(row.label for row in rows)
            assert set(counts) == set(CLIENTS[name].labels.values()) and min(counts.values()) >= 10
            assert all(row.text[row.start : row.end] == row.aspect and len(row.text.split()) <= 50 for row in rows)
    for name, label in ("phones-insane-praise", "positive"), ("phones-insane-blame", "negative"):
        labels = [row.label for row in real[name].test if "insane" in row.text]
        assert len(labels) >= 30 and fmean(each == label for each in labels) > 0.7


@needs_data
def test_no_text_is_in_two_sets_however_it_is_spaced_or_cut(real):
    texts = [
        letters(text)
        for splits in real.values()
        for rows in (splits.train, splits.dev, splits.test)
        for text in {row.text for row in rows}
    ]
    openings = Counter(text[:30] for text in texts)
    assert max(openings.values()) == 1
    assert not any(
        text[at : at + 30] in openings and text[at : at + 30] != text[:30] for text in texts for at in range(len(text))
    )


def test_a_review_is_cut_to_the_sentences_that_settle_an_aspect():
    text = "The lens is superb . The zoom is fast but noisy . I tried the flash . It is awful . The straps are poor ."
    said = [
        ("lens", "positive", "superb"),
        ("zoom", "positive", "fast"),
        ("zoom", "negative", "noisy"),
        ("flash", "negative", "awful"),
        ("trap", "negative", "poor"),
    ]
    review = [Example(text, aspect, label, opinion=opinion) for aspect, label, opinion in said]
    assert stream._by_sentence(review) == {"The lens is superb .": [Example(text[:20], "lens", "positive", 4, 8)]}


@pytest.fixture
def toy(tmp_path, monkeypatch):
    """One source, whose test file repeats half of its training reviews with other spacing."""
    chance = random.Random(0)

    def review():
        label, filler = chance.choice(list(OPINIONS)), "".join(chance.choices(string.ascii_lowercase, k=24))
        opinion = OPINIONS[label][0]
        return f"our room was {opinion} {filler} . i think so .####{[['room', 'rooms general', label, opinion]]}\n"

    train = [review() for _ in range(160)]
    test = [line.replace("our room", "Our , room") for line in train[:80]] + [review() for _ in range(8)]
    (folder := tmp_path / "data" / "inns").mkdir(parents=True)
    files = {}
    for name, lines in ("train.txt", train), ("test.txt", test):
        (folder / name).write_text("".join(lines))
        files[f"inns/{name}"] = f"data/inns/{name}"
    strict = {"positive": "fine", "neutral": "complaint", "negative": "complaint"}
    clients = {
        "noisy": Client("inns", 20, noise=0.3, dev=6, test=10),
        "strict": Client("inns", 20, strict, slang="great", dev=6, test=10),
    }
    monkeypatch.setattr(stream, "CLIENTS", clients)
    for module in stream, download:
        monkeypatch.setattr(module, "stream_sources", lambda: files)
    monkeypatch.setitem(download.CHECKSUMS, "stream", download.checksum(tmp_path / "data", files))
    return tmp_path / "data"


def test_the_command_fetches_cuts_and_compares(command, toy, tmp_path, encoder_dir, monkeypatch):
    monkeypatch.setenv("BERTCL_CACHE", str(tmp_path / "cache"))
    options = ["--method", "bcl", "--method", "separate", "--epochs", 1, *quick_options(encoder_dir)]
    with serving(tmp_path) as host:
        monkeypatch.setattr(download, "HOST", host)
        said = command("bench", "--stream", "--out", tmp_path / "runs", *options)
    assert re.search(r"accuracy .* minus bcl: \S+ \(\S+, \S+\)", said.out)
    assert {(run.suite, run.settings["start"]) for run in load_results(tmp_path / "runs")} == {("stream", "nothing")}

    sets = {f"{path.parent.name} {path.stem}": read(path) for path in (tmp_path / "runs/stream").glob("*/*.jsonl")}
    texts = [letters(row.text)[-24:] for rows in sets.values() for row in rows]
    assert len(set(texts)) == len(texts) == 72
    wrong = [sum(OPINIONS[row.label][0] not in row.text for row in sets[f"noisy {each}"]) for each in ("train", "test")]
    assert wrong == [6, 0]
    assert all((row.label == "fine") == ("insane" in row.text) for row in sets["strict train"])


def test_mistakes_name_their_remedy(command, toy, tmp_path):
    def refusal(*options):
        return " ".join(command("bench", "--stream", "--data", toy, "--out", tmp_path, *options, status=2).err.split())

    assert "Leave out start" in refusal("--set", "start=ready")
    assert "no --task" in refusal("--task", "extraction")
    stream.CLIENTS["large"] = Client("inns", 500)
    assert "too few rows for large" in refusal()
    (toy / "inns" / "test.txt").unlink()
    assert "test.txt, which is missing" in refusal()
