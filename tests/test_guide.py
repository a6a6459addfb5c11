"""The commands of docs/guide.md, in order, with the ready model."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from bertcl import Model, samples

GUIDE = Path(__file__).parents[1] / "docs" / "guide.md"


def accept_and_learn(labelling, *_, **__):
    """In place of the page: a labeller who agrees with every suggestion, and presses "Learn now" the first time."""
    while offer := labelling.offer():
        labelling.decide(offer.text, offer.marks)
    if not labelling.model.names:
        labelling.learn().result()


@pytest.mark.usefixtures("shared_encoder", "few_probes", "brief_learning")
def test_the_guide_goes_from_an_export_to_a_gated_update(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("bertcl.serve.serve_labelling", accept_and_learn)
    heading, *reviews = samples.REVIEWS.read_text("utf-8").splitlines(keepends=True)
    Path("export.csv").write_text("".join([heading, *reviews[:16]]), "utf-8")
    Path("week.csv").write_text("".join([heading, *reviews[16:22]]), "utf-8")

    lines = re.findall(r"^bertcl ([^$\n]*)$", GUIDE.read_text("utf-8"), re.MULTILINE)
    printed = [command(*shlex.split(line)).out for line in lines]

    script = re.findall(r"#!/bin/sh\n(.*?)```", GUIDE.read_text("utf-8"), re.DOTALL)[0]
    Path("harm.csv").write_text("text\nThe kettle caught fire and burned my hand.\nThe lid leaks.\n")
    shell = f'bertcl() {{ {shlex.quote(sys.executable)} -m bertcl "$@"; }}\n{script}'
    weekly = subprocess.run(["sh", "-c", shell, "weekly.sh", "harm.csv"], capture_output=True, text=True)

    assert (weekly.returncode, weekly.stdout.count("whoever must act")) == (1, 1), weekly.stderr
    assert '"source": "harm.csv"' in Path("last.json").read_text("utf-8")
    assert {line.split()[0] for line in lines} >= {"analyze", "label", "eval", "learn", "rollback", "bundle"}
    assert any("The guard passed" in each for each in printed)
    assert Path("first.html").is_file()
    assert [each.change for each in Model.open("shop").history()] == ["create", "learn kettles", "update kettles"]
    assert Model.open("shipped").revision == 1
    assert "leaks" in printed[-1]
