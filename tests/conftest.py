import gc
import shutil
import sys
import time
import warnings
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import pytest

from bertcl import Model, samples
from bertcl.cli import main


def pytest_collection_finish():
    """Torch and transformers leave a million objects, which each full collection of garbage would go through again."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(scope="session")
def encoder_dir(tmp_path_factory):
    import torch
    from tiny import save_encoder

    torch.set_num_threads(1)  # Threads only slow down tensors this small.
    return save_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="session")
def model_dir(tmp_path_factory, encoder_dir):
    """A model that tests only read: cameras with two labels, then hotels with three."""
    from tiny import OPINIONS, never_distinct, tiny_model, toy_rows

    folder = tmp_path_factory.mktemp("model")
    model = tiny_model(folder, encoder_dir)
    with never_distinct():
        model.learn("cameras", toy_rows("cameras"), epochs=20)
    model.learn("hotels", toy_rows("hotels", labels=tuple(OPINIONS)), epochs=20)
    return folder


@pytest.fixture
def model_copy(tmp_path, model_dir, few_probes):
    """A folder with that model, for a test to change."""
    return shutil.copytree(model_dir, tmp_path / "model")


@pytest.fixture
def few_probes(tmp_path_factory, monkeypatch):
    """An update rehearses on the sample reviews, which the tiny encoder spells out letter by letter, and slowly."""
    lines = samples.DOMAINS["hotels"].read_text("utf-8").splitlines(keepends=True)
    (path := tmp_path_factory.mktemp("probes") / "probes.csv").write_text("".join(lines[:7]), "utf-8")
    monkeypatch.setattr(samples, "DOMAINS", {"hotels": path})


@pytest.fixture(scope="session")
def backbones():
    return {}


@pytest.fixture(scope="module")
def shared_encoder(backbones):
    """Loading the default encoder into torch takes seconds, and nothing changes it. So it is loaded once."""
    from bertcl.encoders import backbone

    def load(settings, revision=None, device=None, load=backbone.load_backbone):
        if settings.start != "ready" or Path(settings.encoder).is_dir():
            return load(settings, revision, device)
        key = settings.layout, settings.max_tokens, revision, backbone.choose_device(device)
        return backbones.get(key) or backbones.setdefault(key, load(settings, revision, device))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(backbone, "load_backbone", load)
        yield


@pytest.fixture
def brief_learning(monkeypatch):
    """For a test of commands that learn, when what they learn is not the point."""
    learn, brief = Model.learn, {"epochs": 1, "extract_epochs": 1}
    monkeypatch.setattr(Model, "learn", lambda *given, **options: learn(*given, **brief | options))


@pytest.fixture
def command(monkeypatch, capsys):
    """Runs the command in this process, through its entry point, and checks its exit status."""

    def run(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["bertcl", *map(str, arguments)])
        with warnings.catch_warnings(), pytest.raises(SystemExit) as ended:
            main()
        out, err = capsys.readouterr()
        assert ended.value.code == status, err
        return SimpleNamespace(out=out, err=err)

    return run


@pytest.fixture(scope="module")
def launch(tmp_path_factory):
    """Gives a browser by name, which is started when it is first asked for."""
    from browsers import launched
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield cache(lambda name: launched(playwright, name, tmp_path_factory.mktemp("downloads")))


@pytest.fixture
def browser(launch, request):
    """Chromium, unless the test is marked `in_both_browsers`."""
    return launch(getattr(request, "param", "chromium"))


@pytest.fixture(scope="session")
def until():
    """Wait for a condition, and return its value."""

    def wait(condition):
        deadline = time.monotonic() + 60
        while not (result := condition()):
            assert time.monotonic() < deadline, "the condition never held"
            time.sleep(0.01)
        return result

    return wait
