import shutil

import pytest

from bertcl import Model, ModelError
from bertcl.core.presets import preset
from bertcl.encoders.backbone import load_backbone
from bertcl.store import Folder


def test_an_encoder_that_was_cached_by_its_commit_starts_a_model_offline(tmp_path, encoder_dir, monkeypatch):
    shutil.copytree(encoder_dir, tmp_path / "hub" / "models--shop--tiny" / "snapshots" / (commit := "a" * 40))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    Model.create(tmp_path / "model", encoder="shop/tiny")
    assert Folder(tmp_path / "model").load().stamp.encoder_revision == commit
    with pytest.raises(ModelError, match="could not be loaded"):
        load_backbone(preset("fast", "shop/tiny"), revision="b" * 40)
