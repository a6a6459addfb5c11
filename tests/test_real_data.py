"""The default preset on real reviews, and the package as it is shipped."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from shared_data import DATA, needs_data

from bertcl import Model
from bertcl.bench.suite import open_suite


@needs_data
@pytest.mark.usefixtures("shared_encoder")
def test_real_domains_beat_the_commonest_label(tmp_path):
    suite, model = open_suite(DATA / "asc19"), Model.create(tmp_path)
    names = ["Bing9domains_Nokia6600", "Bing9domains_HitachiRouter"]
    domains = [suite.splits(name, max_rows=112) for name in names]
    for domain in domains:
        model.learn(domain.name, domain.train, dev=domain.dev[:16], extract=False, compare=False, epochs=1)
    for domain in domains:
        scored = model.evaluate(domain.test, domain.name)
        assert scored.accuracy > scored.commonest + 0.05, (domain.name, scored)
    text = "The screen is great but the other screen is awful"
    first, second = model.predict([{"text": text, "aspect": "screen", "start": at, "end": at + 6} for at in (4, 34)])
    assert first.scores["positive"] > second.scores["positive"]


def test_a_wheel_has_every_file_and_answers_outside_the_checkout(tmp_path):
    root = Path(__file__).parents[1]
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=root, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    sources = {path.relative_to(root / "src") for path in (root / "src").rglob("*.*") if path.suffix != ".pyc"}
    assert [path for path in sources if not (tmp_path / "site" / path).exists()] == []
    script = "import bertcl.cli as cli; assert 'site' in cli.__file__.split('bertcl')[-2]; cli.main()"
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site"), "OMP_NUM_THREADS": "1"}
    (tmp_path / "mine.csv").write_text("review\nThe strap is flimsy.\nLovely screen. The strap is terrible.\n")
    command = [sys.executable, "-c", script, "analyze", "mine.csv"]
    assert "strap" in subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).lower()
