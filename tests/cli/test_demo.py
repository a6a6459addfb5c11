import pytest
from typer.testing import CliRunner

from bertcl import BertclError, Model, read, samples
from bertcl.cli import app, demo


def run(*arguments):
    result = CliRunner().invoke(app, ["demo", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0
    return result.stdout


@pytest.mark.filterwarnings("ignore:.*cannot read much of this text")
@pytest.mark.usefixtures("brief_learning")
def test_it_learns_in_turn_and_names_its_page_and_leaves_what_was_there(encoder_dir, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    out = tmp_path / "bertcl-demo"
    (out / "model").mkdir(parents=True)
    (out / "model" / "notes.txt").write_text("mine")
    (out / "findings-2.html").write_text("mine too")

    printed = run("--encoder", encoder_dir)

    assert list(Model.open(out / "model-3").domains) == list(samples.DOMAINS)
    assert "model-written and model-labelled" in printed and "before" in printed
    assert printed.endswith(f"{out / 'findings-3.html'}\n")
    assert "40 reviews" in (out / "findings-3.html").read_text(encoding="utf-8")
    assert (out / "model" / "notes.txt").read_text() == "mine"
    assert (out / "findings-2.html").read_text() == "mine too"


def test_a_failure_leaves_no_half_made_model(tmp_path):
    (tmp_path / "empty").mkdir()
    with pytest.raises(BertclError, match="encoder"):
        run("--out", tmp_path / "demo", "--encoder", tmp_path / "empty")
    assert not any((tmp_path / "demo").iterdir())


def test_a_file_cannot_be_the_folder(tmp_path):
    (tmp_path / "file").write_text("mine")
    with pytest.raises(BertclError, match="--out"):
        run("--out", tmp_path / "file")


def test_the_fresh_sentences_are_not_among_the_samples():
    taught = {example.text for file in samples.DOMAINS.values() for example in read(file)}
    assert taught.isdisjoint(text for text, _ in demo._FRESH)
