"""Reading and writing revisions.

    bertcl.json               the pointer: the format, the current revision, and each manifest's checksum
    revisions/7.json          a manifest: settings, domains, tasks, and each part's checksum
    revisions/7-<sha256>.json the same, once it has been written again
    parts/<sha256>.safetensors
    README.md                 the model card
    bundled-encoder/          in a bundle only

A change only adds files, and then replaces the pointer. So a reader needs no lock, and a crash at any moment leaves
the old model or the new one. Each manifest keeps the format that it was written in.
"""

import hashlib
import json
import logging
import os
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import lru_cache, partial
from numbers import Integral
from pathlib import Path

import safetensors.numpy
from filelock import Timeout

from bertcl.errors import ModelError
from bertcl.locks import LOCK, MARKER, if_stale, lock_of
from bertcl.method.memory import Memory
from bertcl.method.part import Arrays, Part
from bertcl.output.results import RevisionInfo
from bertcl.store.card import CARD_MARK, model_card
from bertcl.store.files import TEMPORARY, sync_folder, write_atomically
from bertcl.store.migrations import migrate
from bertcl.store.schema import FORMAT, Header, Manifest, Pointer
from bertcl.store.snapshot import Snapshot

KEPT_REVISIONS = 10
BUNDLED_ENCODER = "bundled-encoder"
HELD_PARTS = 256
"""A revision with more parts than this reads each at its first use, and keeps this many in memory."""

_POINTER, _CARD = "bertcl.json", "README.md"
_OWN_FILE = re.compile(rf"(\d+(-[0-9a-f]{{64}})?\.json|[0-9a-f]{{64}}\.safetensors)({re.escape(TEMPORARY)})?")
_LEFT_BY_CREATE = re.compile(
    rf"{LOCK}|{MARKER}|{_POINTER}{TEMPORARY}|parts|revisions|(0\.json|[0-9a-f]{{64}}\.safetensors)({TEMPORARY})?"
    r"|\.DS_Store|Thumbs\.db|desktop\.ini"  # and by a look at the folder
)


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._recent = lru_cache(HELD_PARTS)(partial(_read_later, path))

    def is_vacant(self) -> bool:
        """Whether a new model can go here: there is nothing, or only what an interrupted creation left."""
        return not self.path.exists() or (
            self.path.is_dir() and all(_LEFT_BY_CREATE.fullmatch(entry.name) for entry in self.path.rglob("*"))
        )

    def require_vacant(self) -> None:
        if (self.path / _POINTER).exists():
            raise ModelError(f"There is already a model in {self.path}. Open it, or choose another folder.")
        if not self.is_vacant():
            raise ModelError(f"{self.path} is not a model and is not an empty folder. Choose another path.")

    def encoder(self) -> str | None:
        """The folder to load the encoder from, if that is not where the model was made with it."""
        bundled = self.path / BUNDLED_ENCODER
        return str(bundled) if bundled.is_dir() else os.environ.get("BERTCL_ENCODER")

    def is_current(self, snapshot: Snapshot) -> bool:
        pointer = self.pointer()
        return pointer.revisions[pointer.current] == snapshot.digest

    def pointer(self) -> Pointer:
        try:
            content = (self.path / _POINTER).read_bytes()
        except (FileNotFoundError, NotADirectoryError):
            if (self.path / "revisions").is_dir() and not self.is_vacant():
                raise self._damaged(_POINTER, "is missing") from None
            if self.is_vacant():
                remedy = "Check the path, or make one with `learn`."
            elif self.path.is_dir():
                remedy = "It holds other files. Check the path, or for a new model name a new or empty folder."
            else:
                remedy = "That is a file, and a model is a folder."
            raise ModelError(f"There is no model in {self.path}. {remedy}") from None
        try:
            if (version := json.loads(content)["format"]) in range(1, FORMAT + 1):
                pointer = Pointer.model_validate_json(content)
                if pointer.current in pointer.revisions:
                    return pointer
            newer = version > FORMAT
        except (ValueError, KeyError, TypeError):
            newer = False
        if newer:
            raise ModelError(
                f"The model in {self.path} has format {version}, and this bertcl reads format {FORMAT}. "
                "Upgrade bertcl to open it."
            )
        raise self._damaged(_POINTER, "is not valid")

    def load(self, revision: int | None = None, reuse: Memory | None = None) -> Snapshot:
        """The current revision or a named one. Parts that `reuse` holds are not read again."""
        revision = _number(revision)
        held = {part.digest: part for part in reuse.parts.values()} if reuse else {}
        while True:
            pointer = self.pointer()
            try:
                return self._read(pointer, pointer.current if revision is None else revision, held)
            except ModelError:
                # A writer may have deleted an old file while it was being read. The pointer has then changed.
                if self.pointer() == pointer:
                    raise

    def history(self) -> list[RevisionInfo]:
        pointer, revisions = self.pointer(), []
        for number in sorted(pointer.revisions):
            try:
                stamp = self._header(pointer, number).stamp
                revisions.append(RevisionInfo(number, stamp.change, stamp.time, number == pointer.current))
            except ModelError:
                revisions.append(RevisionInfo(number, "(cannot be read)", "", number == pointer.current))
        return revisions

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
        return max(self.pointer().revisions) + 1

    def commit(self, snapshot: Snapshot, change: str) -> Snapshot:
        """Save a changed snapshot as the new current revision. Call it within `writing`."""
        first = self.is_vacant()
        kept = {} if first else self.pointer().lineage(KEPT_REVISIONS - 1)
        number = 0 if first else self.next_revision()
        dropped = [] if first else [n for n in sorted(self.pointer().revisions) if n > max(kept)]
        now = datetime.now(UTC).isoformat(timespec="seconds")
        snapshot = replace(snapshot, stamp=replace(snapshot.stamp, revision=number, change=change, time=now))
        with self._changing():
            digest = self._write(snapshot)
            self._switch(Pointer(current=number, revisions=kept | {number: digest}), snapshot)
        if dropped:
            logging.getLogger("bertcl").warning(
                "The revisions that were rolled back are now gone: %s.", _listed(dropped)
            )
        return replace(snapshot, digest=digest)

    def rollback(self, to: int | None = None) -> Snapshot:
        """Point at another kept revision, by default the one before. Call it within `writing`.

        The current one need not be readable.
        """
        pointer, to = self.pointer(), _number(to)
        others = sorted(pointer.revisions.keys() - {pointer.current})
        if to is None and (to := max((n for n in others if n < pointer.current), default=None)) is None:
            raise ModelError(f"There is nothing to roll back: no revision before {pointer.current} is kept.")
        if to not in others:
            remedy = f"Choose one of: {_listed(others)}." if others else "No other is kept."
            raise ModelError(f"Cannot roll back to revision {to} from revision {pointer.current}. {remedy}")
        snapshot = self.load(to)
        with self._changing():
            self._switch(pointer.model_copy(update={"current": to}), snapshot)
        return snapshot

    def discard(self, *, learned: bool = False) -> None:
        """Delete the model's own files and no others. Without `learned`, only if it was never changed."""
        with self.writing():
            if not (learned or self.is_vacant() or self.pointer().revisions.keys() == {0}):
                return
            if (card := self.path / _CARD).exists() and CARD_MARK.encode() in card.read_bytes():
                card.unlink()
            (self.path / _POINTER).unlink(missing_ok=True)
            for folder in filter(Path.is_dir, (self.path / "parts", self.path / "revisions")):
                for path in [path for path in folder.iterdir() if _OWN_FILE.fullmatch(path.name)]:
                    path.unlink()
                with suppress(OSError):
                    folder.rmdir()
        (self.path / LOCK).unlink(missing_ok=True)

    def rewrite(self, snapshots: Sequence[Snapshot], current: int, drop: Collection[int] = ()) -> None:
        """Save snapshots under the numbers that they have, all or none. Call it within `writing`.

        Unlike other changes, it has not succeeded until the old files and the old card are gone.
        """
        kept = {} if self.is_vacant() else self.pointer().revisions
        with self._changing():
            written = {each.stamp.revision: self._write(each, beside=each.stamp.revision in kept) for each in snapshots}
            revisions = {number: digest for number, digest in (kept | written).items() if number not in drop}
            self._point(Pointer(current=current, revisions=revisions))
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
            if part.digest is None or not self._part(part.digest).exists():
                content = safetensors.numpy.save(part.arrays)
                part.digest = _digest(content)
                write_atomically(self._part(part.digest), content)
            digests[key] = part.digest
        content = snapshot.manifest(digests).model_dump_json().encode()
        name = f"{snapshot.stamp.revision}-{_digest(content)}" if beside else snapshot.stamp.revision
        write_atomically(self.path / "revisions" / f"{name}.json", content)
        sync_folder(self.path / "parts")
        sync_folder(self.path / "revisions")
        return _digest(content)

    def _switch(self, pointer: Pointer, snapshot: Snapshot) -> None:
        self._point(pointer)
        with suppress(OSError):  # The change has happened, and the card is only a description of it.
            self._describe(snapshot)

    def _point(self, pointer: Pointer) -> None:
        write_atomically(self.path / _POINTER, pointer.model_dump_json(indent=2).encode())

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

    def _needed(self, pointer: Pointer) -> set[str]:
        return {digest for number in pointer.revisions for digest in self._header(pointer, number).parts.values()}

    def _read(self, pointer: Pointer, number: int, held: dict[str | None, Part]) -> Snapshot:
        digests = self._header(pointer, number).parts
        for digest in digests.values():
            if digest not in held:
                source = partial(self._recent, digest) if len(digests) > HELD_PARTS else self._arrays(digest)
                held[digest] = Part(source, digest)
        manifest = json.loads(self._manifest(pointer, number))
        migrate(manifest, parts := {key: held[digest] for key, digest in digests.items()})
        with self._understood():
            return Snapshot.of(Manifest.model_validate(manifest), parts, pointer.revisions[number])

    def _arrays(self, digest: str) -> Arrays:
        return safetensors.numpy.load(self._checked(self._part(digest), digest))

    def _header(self, pointer: Pointer, number: int) -> Header:
        content = self._manifest(pointer, number)
        with self._understood():
            return Header.model_validate_json(content)

    def _manifest(self, pointer: Pointer, number: int) -> bytes:
        if number not in pointer.revisions:
            kept = _listed(sorted(pointer.revisions))
            raise ModelError(f"The model in {self.path} has no revision {number}. It keeps these: {kept}.")
        return self._checked(self._revision(number, pointer.revisions[number]), pointer.revisions[number])

    @contextmanager
    def _understood(self) -> Iterator[None]:
        try:
            yield
        except ValueError:  # The checksum was right, so this is how it was written.
            raise ModelError(f"A newer bertcl wrote the model in {self.path}. Upgrade bertcl to open it.") from None

    def _checked(self, path: Path, digest: str) -> bytes:
        try:
            content = path.read_bytes()
        except OSError as error:
            raise self._damaged(path.relative_to(self.path), f"cannot be read ({error.strerror})") from error
        if _digest(content) != digest:
            raise self._damaged(path.relative_to(self.path), "does not match its checksum")
        return content

    def _part(self, digest: str) -> Path:
        return self.path / "parts" / f"{digest}.safetensors"

    def _revision(self, number: int, digest: str) -> Path:
        rewritten = self.path / "revisions" / f"{number}-{digest}.json"
        return rewritten if rewritten.exists() else rewritten.with_name(f"{number}.json")

    def _damaged(self, file: object, fault: str) -> ModelError:
        return ModelError(
            f"The model in {self.path} is damaged: {file} {fault}. Restore that file from a copy."
            + ("" if file == _POINTER else " Or go back to before it was written, with `bertcl rollback --to N`.")
        )

    def _unwritable(self, error: OSError) -> ModelError:
        return ModelError(
            f"The model in {self.path} could not be changed, and is as it was: {error.strerror or error}. "
            "Check that the folder is writable and that its disk has room."
        )


def _read_later(path: Path, digest: str) -> Arrays:
    folder = Folder(path)
    if not folder._part(digest).exists() and digest not in folder._needed(folder.pointer()):
        raise ModelError(f"The model in {path} has changed, and no longer keeps this revision. Open it again.")
    return folder._arrays(digest)


def _number(revision: object) -> int | None:
    if isinstance(revision, Integral) or (isinstance(revision, str) and revision.isdecimal()):
        return int(revision)
    if revision is not None:
        raise ModelError(f"A revision is a whole number, and cannot be {revision!r}. `bertcl info` lists them.")
    return None


def _listed(numbers: list[int]) -> str:
    return ", ".join(map(str, numbers))


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
