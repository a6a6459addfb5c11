"""One revision of a model, sent to workers that cannot see its folder."""

import os
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from bertcl.model import Model
from bertcl.store import Folder, Snapshot
from bertcl.store.part import Part


@dataclass(frozen=True)
class ModelCopy:
    path: Path
    snapshot: Snapshot
    encoder_files: dict[str, bytes]
    """The encoder, if it is a folder here. One with a hub name comes from each worker's own cache, or the hub."""

    @classmethod
    def pack(cls, path: str | os.PathLike[str], revision: int | None) -> Self:
        folder = Folder(Path(path).absolute())
        snapshot = folder.load(revision)
        encoder = Path(folder.encoder() or snapshot.stamp.settings.encoder)
        weights = [*encoder.glob("*.safetensors")] or [*encoder.glob("*.bin")]
        others = [file for pattern in ("*.json", "*.txt", "*.model") for file in encoder.glob(pattern)]
        parts = {key: Part(part.arrays, part.digest) for key, part in snapshot.memory.parts.items()}
        snapshot = replace(snapshot, memory=snapshot.memory.with_parts(parts))  # A large model has not read them yet.
        return cls(folder.path, snapshot, {file.name: file.read_bytes() for file in weights + others})

    def unpack(self) -> Model:
        """The model, which from here on reads no file."""
        if not self.encoder_files:
            return Model(Folder(self.path), self.snapshot, "cpu", os.environ.get("BERTCL_ENCODER"))
        with tempfile.TemporaryDirectory(prefix="bertcl-", ignore_cleanup_errors=True) as encoder:
            for name, content in self.encoder_files.items():
                Path(encoder, name).write_bytes(content)
            model = Model(Folder(self.path), self.snapshot, "cpu", encoder)
            model.predict([])  # This loads the encoder, while its files are there.
            return model
