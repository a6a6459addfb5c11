import json
import subprocess
import sys
from importlib.metadata import version

import pytest
from typer.testing import CliRunner

from bertcl.cli import app, check, main

MESSY = """id,Sentence,Aspect Term,polarity,from,to
1,Good lens.,lens,positive,5,9
2,Good lens.,lens,negative,5,9
3,Nice grip.,grip,postive,4,8
4,#NAME?,zoom,neutral,0,4
5,Odd zoom.,zoom,conflict,4,8
"""


@pytest.fixture
def file(tmp_path):
    (tmp_path / "reviews.csv").write_text(MESSY, encoding="utf-8")
    return tmp_path / "reviews.csv"


def run(*arguments, **options):
    result = CliRunner().invoke(app, ["check", *map(str, arguments)], catch_exceptions=False, **options)
    assert result.exit_code == 0
    return result.stdout


def exit_status(monkeypatch, *arguments):
    monkeypatch.setattr(sys, "argv", ["bertcl", *map(str, arguments)])
    with pytest.raises(SystemExit) as stop:
        main()
    return stop.value.code


def test_json_counts_rows_labels_and_what_is_set_aside(file):
    report = json.loads(run(file, "--json", "--labels", "postive=positive"))
    assert (report["rows"], report["labels"]) == (3, {"negative": 1, "positive": 2})
    assert [(row["line"], row["reason"]) for row in report["set_aside"]] == [
        (5, "text is the spreadsheet error #NAME?"),
        (6, "labelled conflict"),
    ]


def test_it_shows_what_was_understood_and_warns():
    shown = run("-", input=MESSY)
    for expected in (
        "csv, utf-8",
        "aspect = Aspect Term",
        "Nice grip.",
        "1 × labelled conflict (line 6)",
        "conflicting labels: 1 (lines 2, 3)",
        "typo of 'positive'",
        "miss their aspect: 1 (line 4)",
        "Too few rows",
        "learn and eval would stop",
    ):
        assert expected in shown


def test_a_sound_file_gets_no_warning():
    rows = "".join(f"Lens {number}.,lens,{'pos' if number % 2 else 'neg'}\n" for number in range(60))
    assert json.loads(run("-", "--json", input="text,aspect,label\n" + rows))["warnings"] == []


def test_reading_options_reach_the_reader():
    options = ["--no-header", "--text-column", "2", "--aspect-column", "1", "--delimiter", ":"]
    assert json.loads(run("-", "--json", *options, input="lens:Good lens.\nzoom:Bad zoom.\n"))["rows"] == 2


def test_markup_and_escape_codes_are_shown_and_not_obeyed():
    shown = run("-", input="text,aspect,label\n[/bold] :smile: \x1b[2J,[red]lens,\x1b]0;x\x07\n")
    assert "[/bold] :smile: \\x1b[2J" in shown
    assert "[red]lens" in shown
    assert "\x1b" not in shown


def test_a_mistake_exits_with_2_and_a_message(monkeypatch, capsys, file):
    assert exit_status(monkeypatch, "check", file, "--labels", "0") == 2
    assert capsys.readouterr() == (
        "",
        "Error: --labels takes pairs such as 0=negative,1=neutral,2=positive, not '0'.\n",
    )


def test_ctrl_c_exits_with_130(monkeypatch, file):
    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(check, "read", interrupted)
    assert exit_status(monkeypatch, "check", file) == 130


def test_version(monkeypatch, capsys):
    assert exit_status(monkeypatch, "--version") == 0
    assert capsys.readouterr().out == f"bertcl {version('bertcl')}\n"


def test_it_imports_nothing_heavy_and_writes_utf8_whatever_the_locale(file, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    command = [sys.executable, "-X", "importtime", "-m", "bertcl", "check", file]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "bertcl.data" in imported
    assert not imported & {"torch", "transformers", "scipy", "pyarrow"}
    assert "×" in done.stdout


def test_a_closed_pipe_is_quiet():
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-m", "bertcl", "check", "-"], **pipes) as process:
        process.stdout.close()
        process.stdin.write(MESSY.encode())
        process.stdin.close()
        assert process.stderr.read() == b""
