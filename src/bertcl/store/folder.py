"""Changing a model's folder.

A change only adds files, and then replaces the pointer. So a reader needs no lock, and a crash at any moment leaves
the old model or the new one. No revision is deleted until the user prunes or purges.
"""

import re
import secrets
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from numbers import Integral
from pathlib import Path

import safetensors.numpy
from filelock import Timeout

from bertcl.core.errors import BertclError, ModelError
from bertcl.core.locks import LOCK, if_stale, lock_of
from bertcl.store.card import CARD_MARK, model_card
from bertcl.store.files import TEMPORARY, sync_folder, write_atomically
from bertcl.store.reader import POINTER, Reader, Unread, checksum, listed, revision_number
from bertcl.store.schema import Pointer
from bertcl.store.snapshot import Snapshot

_CARD = "README.md"
_OWN_FILE = re.compile(rf"(\d+(-[0-9a-f]{{64}})?\.json|[0-9a-f]{{64}}\.safetensors)({re.escape(TEMPORARY)})?")


class Folder(Reader):
    def require_vacant(self) -> None:
        if (self.path / POINTER).exists():
            raise ModelError(f"There is already a model in {self.path}. Open it, or choose another folder.")
        if not self.is_vacant():
            raise ModelError(f"{self.path} is not a model and is not an empty folder. Choose another path.")

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Hold the folder against other writers."""
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            (lock := lock_of(self.path)).acquire()
        except Timeout:
            raise ModelError(
                f"Another process is changing the model in {self.path}. Wait for it to finish, then try again."
                + if_stale(self.path)
            ) from None
        except OSError as error:
            raise self._unwritable(error) from error
        try:
            yield
        finally:
            lock.release()

    def next_revision(self) -> int:
        """A number is never used twice, even after a rollback."""
        return self.pointer().highest + 1

    def commit(self, snapshot: Snapshot, change: str) -> Snapshot:
        """Save a changed snapshot as the new current revision. Call it within `writing`."""
        old = None if self.is_vacant() else self.pointer()
        number, now = old.highest + 1 if old else 0, datetime.now(UTC).isoformat(timespec="seconds")
        snapshot = replace(snapshot, stamp=replace(snapshot.stamp, revision=number, change=change, time=now))
        with self._changing():
            digest = self._write(snapshot)
            self._switch(old.extended(number, digest) if old else _first(number, digest), snapshot)
        return replace(snapshot, digest=digest)

    def rollback(self, to: int | None = None) -> Snapshot:
        """Point at another kept revision, by default the one that the current one was made from.

        Call it within `writing`. The current one need not be readable.
        """
        pointer, to = self.pointer(), revision_number(to)
        others = sorted(pointer.revisions.keys() - {pointer.current})
        if to is None and (to := max(pointer.lineage(pointer.current)[1:], default=None)) is None:
            raise ModelError(f"There is nothing to roll back: no revision before {pointer.current} is kept.")
        if to not in others:
            remedy = f"Choose one of: {listed(others)}." if others else "No other is kept."
            raise ModelError(f"Cannot roll back to revision {to} from revision {pointer.current}. {remedy}")
        snapshot = self.load(to)
        with self._changing():
            self._switch(pointer.changed(current=to), snapshot)
        return snapshot

    def prune(self, keep: int) -> list[int]:
        """Delete all but `keep` revisions: the current one, and the newest others that can be read.

        Call it within `writing`. It returns the numbers of those that it deleted.
        """
        if not isinstance(keep, Integral) or keep < 1:
            raise BertclError(f"Cannot keep {keep!r} revisions, since the current one always stays. Give 1 or more.")
        if damage := self.damage():  # An earlier revision may be all that is left of a domain.
            raise ModelError(f"Nothing was pruned. {damage}")
        others = [each for each in reversed(self.history()) if not each.current]
        kept = [each.number for each in others if each.time][: keep - 1]  # One that cannot be read has no time.
        dropped = sorted(each.number for each in others if each.number not in kept)
        self.rewrite([], drop=dropped)
        return dropped

    def discard(self, *, learned: bool = False) -> None:
        """Delete the model's own files and no others. Without `learned`, only if it was never changed."""
        with self.writing():
            if not (learned or self.is_vacant() or self.pointer().revisions.keys() == {0}):
                return
            if (card := self.path / _CARD).exists() and CARD_MARK.encode() in card.read_bytes():
                card.unlink()
            (self.path / POINTER).unlink(missing_ok=True)
            for folder in filter(Path.is_dir, (self.path / "parts", self.path / "revisions")):
                for path in [path for path in folder.iterdir() if _OWN_FILE.fullmatch(path.name)]:
                    path.unlink()
                with suppress(OSError):
                    folder.rmdir()
        (self.path / LOCK).unlink(missing_ok=True)

    def rewrite(self, snapshots: Sequence[Snapshot], drop: Collection[int] = ()) -> None:
        """Save snapshots under the numbers that they have, all or none. A vacant folder takes one.

        Call it within `writing`. Unlike other changes, it has not succeeded until the old files and card are gone.
        """
        old = None if self.is_vacant() else self.pointer()
        with self._changing():
            written = {each.stamp.revision: self._write(each, beside=old is not None) for each in snapshots}
            if old:
                kept = {number: digest for number, digest in (old.revisions | written).items() if number not in drop}
            self._point(old.changed(revisions=kept) if old else _first(*written.popitem()))
            try:
                self._describe(self.load())
                self._sweep()
            except OSError as error:
                raise ModelError(
                    f"The model in {self.path} is whole, but old files are left in it: {error.strerror or error}. "
                    "Run this again."
                ) from error

    def _write(self, snapshot: Snapshot, beside: bool = False) -> str:
        memory, digests = snapshot.memory, {}
        for folder in ("parts", "revisions"):
            (self.path / folder).mkdir(exist_ok=True)
        for key, part in memory.parts.items():
            is_here = isinstance(part.source, Unread) and part.source.folder == self.path  # even if it is damaged
            if part.digest is None or not (is_here or self._part(part.digest).exists()):
                content = safetensors.numpy.save(part.arrays)
                part.digest = checksum(content)
                write_atomically(self._part(part.digest), content)
            digests[key] = part.digest
        content = snapshot.manifest(digests).model_dump_json().encode()
        name = f"{snapshot.stamp.revision}-{checksum(content)}" if beside else snapshot.stamp.revision
        write_atomically(self.path / "revisions" / f"{name}.json", content)
        sync_folder(self.path / "parts")
        sync_folder(self.path / "revisions")
        return checksum(content)

    def _switch(self, pointer: Pointer, snapshot: Snapshot) -> None:
        self._point(pointer)
        with suppress(OSError):  # The change has happened, and the card is only a description of it.
            self._describe(snapshot)

    def _point(self, pointer: Pointer) -> None:
        write_atomically(self.path / POINTER, pointer.model_dump_json(indent=2).encode())

    def _describe(self, snapshot: Snapshot) -> None:
        card = self.path / _CARD
        if not card.exists() or CARD_MARK.encode() in card.read_bytes():
            write_atomically(card, model_card(snapshot).encode())

    @contextmanager
    def _changing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise self._unwritable(error) from error
        finally:
            with suppress(OSError, ModelError):  # What is not swept now will be after the next change.
                self._sweep()

    def _sweep(self) -> None:
        """Delete the files that no kept revision needs, once the pointer that drops them is safely on the disk."""
        sync_folder(self.path)
        pointer = self.pointer()
        needed = {self._revision(*each) for each in pointer.revisions.items()} | {
            *map(self._part, self._needed(pointer))
        }
        for path in [*(self.path / "parts").iterdir(), *(self.path / "revisions").iterdir()]:
            if path not in needed and _OWN_FILE.fullmatch(path.name):
                path.unlink()

    def _unwritable(self, error: OSError) -> ModelError:
        return ModelError(
            f"The model in {self.path} could not be changed, and is as it was: {error.strerror or error}. "
            "Check that the folder is writable and that its disk has room."
        )


def _first(number: int, digest: str) -> Pointer:
    return Pointer(current=number, revisions={number: digest}, identity=secrets.token_hex(16))
