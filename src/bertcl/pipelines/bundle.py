"""A model and its encoder as one folder, for a machine with no network."""

from collections.abc import Collection
from dataclasses import replace

from bertcl import ready
from bertcl.core.errors import BertclError, log
from bertcl.core.paths import expanded
from bertcl.output.files import FilePath, new_folder


def bundle(path: FilePath | None, out: FilePath, *, revision: int | None = None, private: Collection[str] = ()) -> None:
    """Write one revision of the model in `path`, or else the ready model, to the new folder `out`.

    Of its private domains, only those that `private` names are in it.
    """
    from bertcl.encoders.backbone import save_encoder
    from bertcl.model import Model
    from bertcl.store import Folder
    from bertcl.store.reader import BUNDLED_ENCODER

    source = Folder(expanded(path).absolute() if path else ready.FOLDER)
    snapshot = source.load(revision)
    if source.path in ready.FOLDERS.values():  # As a new model has it, so that the bundle's domains start from it.
        snapshot = replace(snapshot, domains={}, start=snapshot.domains[ready.DOMAIN])
    hidden = [name for name, domain in snapshot.domains.items() if domain.private]
    asked = {private} if isinstance(private, str) else set(private)
    if unknown := asked - set(hidden):
        known = ", ".join(map(repr, hidden)) or "none"
        raise BertclError(f"The model has no private domain {min(unknown)!r}. Its private domains are: {known}.")
    left_out = [name for name in hidden if name not in asked]
    stamp, elsewhere = replace(snapshot.stamp, change="bundle"), source.encoder()  # The change may name one of them.
    snapshot = replace(snapshot.without(left_out), stamp=stamp)
    if left_out and not (snapshot.domains or snapshot.start):
        raise BertclError("Every domain of the model is private. Name those to bundle with --private DOMAIN.")
    with new_folder(expanded(out)) as partial:
        Folder(partial).rewrite([snapshot])
        name, version = (
            (str(expanded(elsewhere)), None) if elsewhere else (stamp.settings.encoder, stamp.encoder_revision)
        )
        save_encoder(name, version, partial / BUNDLED_ENCODER)
        Model.open(partial, device="cpu").embed([])  # This loads the copy, and checks its fingerprint.
    if left_out:
        log.info(f"Left out the private domains {', '.join(map(repr, left_out))}. --private DOMAIN puts one in.")
