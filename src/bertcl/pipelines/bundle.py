"""A model and its encoder as one folder, for a machine with no network."""

from dataclasses import replace

from bertcl import ready
from bertcl.output.files import FilePath, new_folder
from bertcl.paths import expanded
from bertcl.pipelines.rows import log


def bundle(path: FilePath | None, out: FilePath, *, revision: int | None = None) -> None:
    """Write one revision of the model in `path`, or else the ready model, to the new folder `out`."""
    from bertcl.backbone import save_encoder
    from bertcl.model import Model
    from bertcl.store import Folder
    from bertcl.store.folder import BUNDLED_ENCODER

    source = Folder(expanded(path).absolute() if path else ready.FOLDER)
    snapshot = source.load(revision)
    if source.path == ready.FOLDER:  # As a new model has it, so that domains learned in the bundle start from it.
        snapshot = replace(snapshot, domains={}, start=snapshot.domains[ready.DOMAIN])
    stamp, elsewhere = snapshot.stamp, source.encoder()
    with new_folder(expanded(out)) as partial:
        Folder(partial).rewrite([snapshot], stamp.revision)
        name, version = (
            (str(expanded(elsewhere)), None) if elsewhere else (stamp.settings.encoder, stamp.encoder_revision)
        )
        save_encoder(name, version, partial / BUNDLED_ENCODER)
        Model.open(partial, device="cpu").embed([])  # This loads the copy, and checks its fingerprint.
    if private := [name for name, domain in snapshot.domains.items() if domain.private]:
        log.info(
            f"It holds the private domains {', '.join(map(repr, private))}. Before you hand it to anyone else, "
            "run `bertcl remove --purge` on it for each."
        )
