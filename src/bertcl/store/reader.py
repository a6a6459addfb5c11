"""Reading a model's folder, which takes no lock and writes nothing.

    bertcl.json               the pointer: the format, the current revision, and each manifest's checksum
    revisions/7.json          a manifest: settings, domains, tasks, and each part's checksum
    revisions/7-<sha256>.json the same, once it has been written again
    parts/<sha256>.safetensors
    README.md                 the model card
    bundled-encoder/          in a bundle only

Each manifest keeps the format that it was written in. A damaged part stops only the work that needs it.
"""

import hashlib
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from numbers import Integral
from pathlib import Path

import safetensors.numpy

from bertcl.core.errors import ModelError
from bertcl.core.locks import LOCK, MARKER
from bertcl.core.results import RevisionInfo
from bertcl.store.describe import is_damaged
from bertcl.store.files import TEMPORARY
from bertcl.store.memory import Memory
from bertcl.store.migrations import migrate
from bertcl.store.part import Arrays, Part
from bertcl.store.schema import FORMAT, Header, Manifest, Pointer
from bertcl.store.snapshot import Snapshot

POINTER = "bertcl.json"
BUNDLED_ENCODER = "bundled-encoder"
HELD_PARTS = 256
"""A revision with more parts than this reads each at its first use, and keeps this many in memory."""

_LEFT_BY_CREATE = re.compile(
    rf"{LOCK}|{MARKER}|{POINTER}{TEMPORARY}|parts|revisions|(0\.json|[0-9a-f]{{64}}\.safetensors)({TEMPORARY})?"
    r"|\.DS_Store|Thumbs\.db|desktop\.ini"  # and by a look at the folder
)


class _Damage(ModelError):
    """A file that is not as it was written. `Reader` adds what that stops, and the way back."""


@dataclass(frozen=True)
class Unread:
    """The source of a part that is still on the disk of the model in `folder`."""

    folder: Path
    read: Callable[[], Arrays]

    def __call__(self) -> Arrays:
        return self.read()


class Reader:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._recent = lru_cache(HELD_PARTS)(partial(_read_later, path))

    def is_vacant(self) -> bool:
        """Whether a new model can go here: there is nothing, or only what an interrupted creation left."""
        return not self.path.exists() or (
            self.path.is_dir() and all(_LEFT_BY_CREATE.fullmatch(entry.name) for entry in self.path.rglob("*"))
        )

    def encoder(self) -> str | None:
        """The folder to load the encoder from, if that is not where the model was made with it."""
        bundled = self.path / BUNDLED_ENCODER
        return str(bundled) if bundled.is_dir() else os.environ.get("BERTCL_ENCODER")

    def is_current(self, snapshot: Snapshot) -> bool:
        pointer = self.pointer()
        return pointer.revisions[pointer.current] == snapshot.digest

    def pointer(self) -> Pointer:
        try:
            content = (self.path / POINTER).read_bytes()
        except (FileNotFoundError, NotADirectoryError):
            if (self.path / "revisions").is_dir() and not self.is_vacant():
                raise self._damaged(POINTER, "is missing") from None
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
        raise self._damaged(POINTER, "is not valid")

    def load(self, revision: int | None = None, reuse: Memory | None = None, *, whole: bool = False) -> Snapshot:
        """The current revision or a named one. Parts that `reuse` holds are not read again.

        A damaged part raises its error when it is used, or with `whole`, at once.
        """
        revision = revision_number(revision)
        held = {part.digest: part for part in reuse.parts.values()} if reuse else {}
        while True:
            pointer = self.pointer()
            number = pointer.current if revision is None else revision
            try:
                with self._explained(number):
                    return self._read(pointer, number, held, partial(self._opened, pointer, whole))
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

    def damage(self, revision: int | None = None) -> str | None:
        """What is wrong with a revision's files, which domains that stops, and the way back. None if it is sound."""
        pointer = self.pointer()
        number = pointer.current if revision is None else revision
        try:
            with self._explained(number):
                for digest in self._header(pointer, number).parts.values():
                    self._arrays(digest)
        except ModelError as error:
            return str(error)
        return None

    def _opened(self, pointer: Pointer, whole: bool, digest: str, parts: int) -> Part:
        """`parts` is how many the revision has."""
        if parts <= HELD_PARTS:
            try:
                return Part(self._arrays(digest), digest)
            except _Damage:
                if whole or self.pointer() != pointer:
                    raise
        return Part(Unread(self.path, partial(self._recent, digest)), digest)

    def _read(
        self, pointer: Pointer, number: int, held: dict[str | None, Part], opened: Callable[[str, int], Part]
    ) -> Snapshot:
        digests = self._header(pointer, number).parts
        for digest in digests.values():
            if digest not in held:
                held[digest] = opened(digest, len(digests))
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
            kept = listed(sorted(pointer.revisions))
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
        if checksum(content) != digest:
            raise self._damaged(path.relative_to(self.path), "does not match its checksum")
        return content

    def _part(self, digest: str) -> Path:
        return self.path / "parts" / f"{digest}.safetensors"

    def _revision(self, number: int, digest: str) -> Path:
        rewritten = self.path / "revisions" / f"{number}-{digest}.json"
        return rewritten if rewritten.exists() else rewritten.with_name(f"{number}.json")

    def _needed(self, pointer: Pointer) -> set[str]:
        return {digest for number in pointer.revisions for digest in self._header(pointer, number).parts.values()}

    def _damaged(self, file: object, fault: str) -> ModelError:
        return _Damage(f"The model in {self.path} is damaged: {file} {fault}. Restore that file from a copy.")

    @contextmanager
    def _explained(self, number: int) -> Iterator[None]:
        try:
            yield
        except _Damage as error:
            pointer, said = self.pointer(), [str(error)]
            if (sound := self._last_sound(pointer, number)) is not None:
                said.append(f"The last sound revision is {sound}.")
            if sound not in (None, pointer.current):
                said.append(f'Go back to it with `bertcl rollback "{self.path}" --to {sound}`.')
            if hit := self._domains_hit(pointer, number):
                said.append(f"Until then these domains cannot answer, though they can be removed: {listed(hit)}.")
            raise ModelError(" ".join(said)) from error

    def _last_sound(self, pointer: Pointer, number: int) -> int | None:
        @cache
        def is_sound(digest: str) -> bool:
            with suppress(_Damage):
                return bool(self._checked(self._part(digest), digest))
            return False

        for each in pointer.lineage(number):
            with suppress(ModelError):
                if all(map(is_sound, self._header(pointer, each).parts.values())):
                    return each
        return None

    def _domains_hit(self, pointer: Pointer, number: int) -> list[str]:
        arrays = lru_cache(HELD_PARTS)(self._arrays)
        with suppress(ModelError):
            snapshot = self._read(pointer, number, {}, lambda digest, _: Part(partial(arrays, digest), digest))
            return [repr(name) for name, domain in snapshot.domains.items() if is_damaged(snapshot, domain)]
        return []


def _read_later(path: Path, digest: str) -> Arrays:
    reader = Reader(path)
    try:
        return reader._arrays(digest)
    except _Damage:
        pointer = reader.pointer()
        for number in (pointer.current, *reversed(pointer.revisions)):
            with suppress(_Damage):
                if digest in reader._header(pointer, number).parts.values():
                    with reader._explained(number):
                        raise
    raise ModelError(f"The model in {path} has changed, and no longer keeps this revision. Open it again.")


def revision_number(revision: object) -> int | None:
    if isinstance(revision, Integral) or (isinstance(revision, str) and revision.isdecimal()):
        return int(revision)
    if revision is not None:
        raise ModelError(f"A revision is a whole number, and cannot be {revision!r}. `bertcl info` lists them.")
    return None


def listed(items: Iterable[object]) -> str:
    return ", ".join(map(str, items))


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
