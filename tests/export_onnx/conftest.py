import pytest
import torch
from tiny import OPINIONS, save_encoder, tiny_model, toy_rows
from typer.testing import CliRunner

import bertcl.runtime  # noqa: F401  It turns ONNX Runtime's telemetry off, before any test imports that.
from bertcl import Example
from bertcl.cli import app

AUTHORS = {"recipe": "authors", "coupling": "sentence", "squash_tasks": True}
VARIANTS = {
    "prompt on roberta, as the authors": ("roberta", {"layout": "prompt", "adapted_layers": 1} | AUTHORS),
    "cls on modernbert": ("modernbert", {"layout": "cls", "bypass": False, "adapted_layers": 1, "capsule_width": 0}),
}


@pytest.fixture(scope="session", params=VARIANTS)
def variant(request, tmp_path_factory):
    """Each shape of network, with routes of up to three tasks."""
    torch.set_num_threads(1)
    (family, settings), folder = VARIANTS[request.param], tmp_path_factory.mktemp("variant")
    encoder = save_encoder(folder / "encoder", family, layers=2)
    model = tiny_model(folder / "model", encoder, max_tokens=48, warm_start=False, epochs=3, **settings)
    for domain, labels in [("cameras", 2), ("hotels", 2), ("phones", 3)]:
        model.learn(domain, toy_rows(domain, 48, tuple(OPINIONS)[:labels]), extract=False, compare=False)
    return model


@pytest.fixture(scope="session")
def exported(model_dir, tmp_path_factory):
    """Tracing takes seconds, so tests share one export by the command."""
    out = tmp_path_factory.mktemp("exported") / "new" / "out"
    assert CliRunner().invoke(app, ["export", str(model_dir), "--domain", "hotels", "--out", str(out)]).exit_code == 0
    return out


@pytest.fixture(scope="session")
def examples():
    """32 rows of mixed length."""
    filler, twice = "i think our room was ordinary . " * 12, "the lens is great but the other lens is awful"
    awkward = [
        Example(twice, "lens"),
        Example(twice, "lens", start=32, end=36),
        Example(twice, "lens", start=1, end=3),
        Example(twice, " Other  LENS "),
        Example("the lenses : lens is poor", "lens"),
        Example("the lenses seemed poor", "lens"),
        Example("it was lovely", "zoom"),
        Example(filler + "the zoom is great . " + filler, "zoom"),
        Example(filler + "the zoom is great", "zoom"),
        Example("the zoom is great . " + filler, "zoom"),
        Example(filler + filler, "zoom"),
        Example(filler + twice, "lens", start=len(filler) + 32, end=len(filler) + 36),
        Example("the zoom " + filler, filler),
        Example("[SEP] the [MASK] flash is broken 😀", "[MASK] flash"),
        Example("包 装  很 丑 ， 效 果 好", "效果"),
        Example("bed", "bed"),
    ]
    return awkward + toy_rows("phones", 32 - len(awkward), seed=5)
