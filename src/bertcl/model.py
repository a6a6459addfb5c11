"""`Model`: learn, predict, evaluate, and the life of a domain."""

import os
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from bertcl import ready
from bertcl.core import arguments, presets
from bertcl.core.errors import BertclError, ModelError, require, require_torch
from bertcl.core.example import POLARITIES
from bertcl.core.paths import FilePath, expanded
from bertcl.core.results import DomainInfo, Learned, OnProgress, Purged, RevisionInfo
from bertcl.core.review import Prediction, Review, fill
from bertcl.core.scores import Assessment
from bertcl.core.settings import GUARD_MARGIN, PRUNE_KEEPS
from bertcl.data import as_examples, checks
from bertcl.data.reading import as_reviews
from bertcl.evaluation.gate import Guard, assess
from bertcl.runtime import analysis, prediction, weights
from bertcl.runtime.choice import Choice, choose
from bertcl.runtime.engine import Engine
from bertcl.store import Domain, Folder, Snapshot
from bertcl.store.describe import describe, describe_all, owners
from bertcl.store.purge import purge as purge_domain

if TYPE_CHECKING:
    from bertcl.tasks.engine import TorchEngine

_CPU = (None, "", "cpu")


class Model:
    """A folder of learned domains. Make one with `Model.create` or `Model.open`.

    Each change is saved at once as a new revision, or fails and leaves the model as it was. Threads may share a model.
    """

    def __init__(self, folder: Folder, snapshot: Snapshot, device: str | None, encoder: str | None) -> None:
        if device not in _CPU:
            require_torch(f"The device {device!r}")
            from bertcl.encoders.backbone import choose_device

            choose_device(device)
        self._folder, self._snapshot, self._device, self._encoder = folder, snapshot, device, encoder
        self._fixed = False
        self.full_precision = False
        """Whether even the ready model's weights run on torch, as learned ones do, and not as the int8 graph."""
        self._loaded: TorchEngine | None = None
        self._graph: Engine | None = None
        self._loading, self._switching = threading.Lock(), threading.Lock()

    @classmethod
    def create(
        cls,
        path: FilePath,
        preset: str = "fast",
        *,
        encoder: FilePath | None = None,
        device: str | None = None,
        **settings: Any,
    ) -> Self:
        """Make an empty model in a new folder. `encoder` is a hub name or a folder. `settings` change the preset."""
        require_torch("Learning")
        from bertcl.encoders.backbone import load_backbone
        from bertcl.tasks.engine import TorchEngine

        folder = Folder(expanded(path).absolute())
        chosen = presets.preset(preset, encoder, **settings)
        folder.require_vacant()
        start = Folder(ready.FOLDERS.get(preset, ready.FOLDER)).load()
        revision = start.stamp.encoder_revision if chosen.encoder == start.stamp.settings.encoder else None
        backbone = load_backbone(chosen, revision, device)
        is_same = backbone.fingerprint == start.stamp.encoder_fingerprint
        is_copy = is_same and preset in ready.FOLDERS and chosen.start == "nothing"
        if is_copy and not settings.keys() & {"start", "layout"}:
            return cls.create(path, preset, encoder=encoder, device=device, start="ready", **settings)
        if chosen.start == "ready" and not is_same:
            raise ModelError(
                f"The ready model was not made for the encoder {chosen.encoder!r}. Give --set start=nothing."
            )
        stamp = backbone.stamp(chosen)
        empty = Snapshot(stamp)
        if chosen.start == "ready":
            empty = Snapshot(stamp, memory=start.memory, start=start.domains[ready.DOMAIN])
        with folder.writing():
            folder.require_vacant()
            model = cls(folder, folder.commit(empty, "create"), device, None)
        model._loaded = TorchEngine(model._snapshot, backbone)
        return model

    @classmethod
    def ready(cls, preset: str = "fast", *, device: str | None = None, encoder: FilePath | None = None) -> Self:
        """A model in the package, which finds opinions in reviews with no training. It cannot be changed.

        That of the preset "accurate" reads only English, is several times slower, and needs torch.
        """
        return cls.open(ready.folder(preset), device=device, encoder=encoder)

    @classmethod
    def open(
        cls, path: FilePath, *, revision: int | None = None, device: str | None = None, encoder: FilePath | None = None
    ) -> Self:
        """Open a model, or for reading only, an earlier `revision` of it. The encoder is loaded at first use.

        If the encoder is no longer where it was, `encoder` or the variable BERTCL_ENCODER gives its new place.
        """
        folder = Folder(expanded(path).absolute())
        encoder = folder.encoder() if encoder is None else os.fspath(encoder)
        model = cls(folder, folder.load(revision), device, encoder)
        model._fixed = revision is not None
        return model

    def learn(
        self,
        domain: str,
        rows: Any,
        *,
        dev: Any = None,
        update: bool = False,
        private: bool = False,
        guard: Any = None,
        max_drop: float = GUARD_MARGIN,
        extract: bool = True,
        compare: bool = True,
        seed: int = 0,
        progress: OnProgress | None = None,
        **settings: Any,
    ) -> Learned:
        """Learn a new domain from `rows`, which is anything that `read` takes, or with `update` teach a known one more.

        Without `dev`, a tenth of the rows is held out to score and calibrate it. `extract` also learns to find its
        aspects. `compare` measures how the earlier domains' answers changed. `settings`, such as `epochs`, hold for
        this call only. A `private` domain teaches no other, and answers only when it is named. If a domain's
        scores on the rows `guard` fall by more than `max_drop` points, nothing is saved: that is a `GuardError`.
        """
        require_torch("Learning")
        from bertcl.training.domain import Request
        from bertcl.training.privacy import learn_apart

        seed, progress = arguments.seed(seed), arguments.progress(progress)
        with self._changing() as snapshot:
            chosen = snapshot.stamp.settings.for_one_domain(**settings)
            known: Sequence[str] = ()
            if update:
                _require_unpinned(snapshot, found := _find(snapshot, domain), "updated")
                table = checks.rows_for(domain, checks.read_training(rows), snapshot.domains)
                checks.check_update(table, known := snapshot.memory.tasks[found.task].labels)
            else:
                arguments.check_new_name(domain, snapshot.domains)
                checks.check_new(table := checks.read_training(rows), POLARITIES if snapshot.start else ())
            held_out = None if dev is None else checks.unseen_rows(checks.read_labelled(dev), table, known)
            before, alone = self._at(snapshot), update or private
            watch = None if guard is None else Guard.of(before, guard, max_drop, domain, table, alone)
            request = Request(domain, table, held_out, chosen, seed, extract, compare, progress)
            after, learned = learn_apart(self._torch_engine(), request, self._folder.next_revision(), private)
            learned = replace(learned, guard=watch.check(self._at(after))) if watch else learned
            self._commit(after, f"{'update' if update else 'learn'} {domain}")
        return learned

    def predict(
        self,
        items: Any,
        domain: str | Sequence[str] | None = None,
        *,
        int8: bool = False,
        min_confidence: float = 0.0,
        progress: OnProgress | None = None,
    ) -> list[Prediction]:
        """One answer for each (text, aspect) pair, dict, `Example` or row of a frame, in order.

        Without `domain`, each text's is chosen from its words, and a list names one for each item. Below
        `min_confidence` the label is "unsure".
        """
        examples, engine = as_examples(items), self._engine().reporting(arguments.progress(progress))
        texts = [example.text for example in examples]
        choices = _choices(engine, texts, domain)
        return prediction.predict(engine, examples, choices, int8, arguments.confidence(min_confidence))

    def evaluate(
        self, rows: Any, domain: str | None = None, *, int8: bool = False, against: int | None = None
    ) -> Assessment:
        """Score the answers on labelled `rows`, which is anything that `read` takes, and compare them `against` those
        of another revision. If the rows mark terms or opinions, what `analyze` finds is scored too.
        """
        exact = against is not None or self.full_precision
        other = None if against is None else self._at(self._folder.load(against, reuse=self._snapshot.memory))
        return assess(self._at(self._snapshot, exact), rows, domain, int8, other)

    def analyze(
        self,
        reviews: FilePath | Iterable[str | Review],
        domain: str | None = None,
        *,
        aspects: Sequence[str] | None = None,
        int8: bool = False,
        min_confidence: float = 0.0,
        progress: OnProgress | None = None,
    ) -> list[Review]:
        """Find and judge the opinions and aspects of reviews, or of a `Path`. With `aspects`, answer for those."""
        given, engine = as_reviews(reviews), self._engine().reporting(arguments.progress(progress))
        texts, aspects = [review.text for review in given if not review.error], arguments.aspects(aspects)
        among = engine.domains if domain is None else [_answering(engine, domain)]
        choices = _choices(engine, texts, domain, among and analysis.able_domains(engine, among, aspects or ()))
        answers = analysis.analyze(engine, texts, choices, aspects, int8, arguments.confidence(min_confidence))
        return fill(lambda _: answers, given)

    def embed(self, phrases: Iterable[str]) -> np.ndarray:
        """A vector of length one for each phrase, from the stock encoder. Phrases that mean the same lie close."""
        return self._engine().embed(arguments.texts(phrases))

    def answer(self, kind: str, inputs: Sequence[Any], domain: str, *, int8: bool = False) -> Sequence[Any]:
        """What the domain's task of one kind gives for each input. This is how a kind of your own answers."""
        engine = self._torch_engine()
        from bertcl.tasks import KINDS

        if kind not in KINDS or not engine.labels(kind, found := _find(engine.snapshot, domain)):
            raise BertclError(
                f"The domain {domain!r} has no task {kind!r}. Add it to bertcl.tasks.KINDS, and learn it."
            )
        head = engine.head(engine.task(kind, found).id, int8)
        return KINDS[kind].decode(inputs, engine.tokenizer, head) if inputs else []

    def export(self, domain: str, out: FilePath, *, int8: bool = False) -> None:
        """Write one domain to a new folder as ONNX, with its tokenizer, labels and an example without torch."""
        require("onnx", "onnx", "onnxscript", "torch", "transformers", subject="Export")
        from bertcl.export.folder import export

        engine = self._torch_engine()
        export(engine, _find(engine.snapshot, domain), expanded(out), int8)

    def pin(self, domain: str) -> None:
        """Keep the domain's answers bit-identical, whatever is learned, updated or removed later."""
        self._set_pin(domain, pinned=True)

    def unpin(self, domain: str) -> None:
        """Let the domain gain from later domains again, including those learned while it was pinned.

        A corrected, distinct or private domain stays as it is.
        """
        self._set_pin(domain, pinned=False)

    def remove(self, domain: str, *, purge: bool = False) -> Purged | None:
        """Delete what only this domain uses. What it taught the others remains, and their answers do not change.

        `purge` also takes it out of every kept revision, for good, even if it was removed before.
        """
        with self._changing() as snapshot:
            if not purge or domain in snapshot.domains:
                _require_unpinned(snapshot, _find(snapshot, domain), "removed")
                self._commit(snapshot.without([domain]), f"remove {domain}")
            purged = purge_domain(self._folder, domain) if purge else None
            self.refresh()
        return purged

    def rollback(self, to: int | None = None) -> None:
        """Undo the last change exactly, or go to the revision `to`, which may be one that was rolled back."""
        self._require_current()
        with self._folder.writing(), self._switching:
            self._snapshot = self._folder.rollback(to)

    def prune(self, keep: int = PRUNE_KEEPS) -> list[int]:
        """Delete all but `keep` revisions, for good, and return their numbers. The current one and the newest stay."""
        with self._changing():
            return self._folder.prune(keep)

    def refresh(self) -> bool:
        """Take up a revision that another process has saved, and say whether there was one."""
        with self._switching:
            if self._fixed or self._folder.is_current(self._snapshot):
                return False
            snapshot = self._folder.load(reuse=self._snapshot.memory, whole=True)
            if self._loaded or self._graph:  # If the new revision will not load, the old one stays.
                self._engine(snapshot)
            self._snapshot = snapshot
            return True

    @property
    def revision(self) -> int:
        return self._snapshot.stamp.revision

    @property
    def path(self) -> Path:
        return self._folder.path

    @property
    def digest(self) -> str | None:
        """It tells this revision from any other. A number does not, since a new model counts from zero again."""
        return self._snapshot.digest

    @property
    def settings(self) -> Mapping[str, Any]:
        """The preset's name, the encoder, and every other setting that the model was made with."""
        return self._snapshot.stamp.settings.model_dump()

    @property
    def domains(self) -> dict[str, DomainInfo]:
        """The domains by name, in the order in which they were learned."""
        return describe_all(self._snapshot)

    @property
    def names(self) -> list[str]:
        """The keys of `domains`, for which no weights are read."""
        return list(self._snapshot.domains)

    def domain(self, name: str) -> DomainInfo:
        """One domain, or an error that lists the known ones."""
        snapshot = self._snapshot
        return describe(snapshot, _find(snapshot, name), owners(snapshot))

    def history(self) -> list[RevisionInfo]:
        """The revisions that are kept, the oldest first."""
        return self._folder.history()

    def __repr__(self) -> str:
        return f"<Model {str(self._folder.path)!r}, revision {self.revision}, {len(self._snapshot.domains)} domains>"

    def _engine(self, snapshot: Snapshot | None = None) -> Engine:
        """On a CPU, the ready model's weights run as its graph, which needs no torch."""
        snapshot = snapshot or self._snapshot
        if self.full_precision or not (self._device in _CPU and weights.fits(snapshot)):
            return self._torch_engine(snapshot)
        from bertcl.runtime.graph import GraphEngine

        with self._loading:
            if self._graph is None or self._graph.snapshot is not snapshot:
                self._graph = GraphEngine(snapshot, self._encoder)
            return self._graph

    def _torch_engine(self, snapshot: Snapshot | None = None) -> "TorchEngine":
        if self._loaded is None:
            require_torch("Any model but the default ready one")
        from bertcl.encoders.backbone import same_backbone
        from bertcl.tasks.engine import TorchEngine

        with self._loading:
            snapshot = snapshot or self._snapshot
            if self._loaded is None or not self._loaded.snapshot.stamp.same_basis(snapshot.stamp):
                self._loaded = TorchEngine(snapshot, same_backbone(snapshot.stamp, self._encoder, self._device))
            elif self._loaded.snapshot is not snapshot:
                self._loaded = TorchEngine(snapshot, self._loaded.backbone)
            return self._loaded

    def _at(self, snapshot: Snapshot, full_precision: bool = True) -> "Model":
        """A model for reading only, which shares this one's encoder. Revisions are compared at one precision."""
        other = Model(self._folder, snapshot, self._device, self._encoder)
        (self._torch_engine if full_precision else self._engine)()
        other._fixed, other._loaded, other._graph = True, self._loaded, self._graph
        other.full_precision = full_precision
        return other

    def _set_pin(self, domain: str, *, pinned: bool) -> None:
        with self._changing() as snapshot:
            memory = snapshot.memory
            tasks = [memory.tasks[number] for number in _find(snapshot, domain).tasks.values()]
            if tasks[0].pinned != pinned:
                for task in tasks:
                    memory = memory.changed(task, replace(task, pinned=pinned))
                self._commit(replace(snapshot, memory=memory), f"{'pin' if pinned else 'unpin'} {domain}")

    @contextmanager
    def _changing(self) -> Iterator[Snapshot]:
        """Lock the folder, and start from its current revision, whoever saved that."""
        self._require_current()
        with self._folder.writing():
            self.refresh()
            yield self._snapshot

    def _commit(self, snapshot: Snapshot, change: str) -> None:
        with self._switching:
            self._snapshot = self._folder.commit(snapshot.following(self._snapshot), change)

    def _require_current(self) -> None:
        if self._folder.path in ready.FOLDERS.values():
            raise ModelError("The ready model cannot be changed. Learn into a new folder: that model starts from it.")
        if self._fixed:
            raise ModelError(f"Revision {self.revision} is open for reading only. Open the model without `revision`.")


def _choices(
    engine: Engine, texts: Sequence[str], named: str | Sequence[str] | None, among: Sequence[Domain] = ()
) -> list[Choice]:
    each = list(named) if isinstance(named, list | tuple) else None
    found = [_answering(engine, name).name for name in (each if each is not None else [named] * (named is not None))]
    names = found * len(texts) if each is None else found
    if named is not None and len(names) != len(texts):
        raise BertclError(f"There are {len(names):,} domains for {len(texts):,} items. Name one, or one for each.")
    if named is None and (domains := engine.snapshot.domains) and all(each.private for each in domains.values()):
        raise BertclError(
            "Every domain of the model is private, and answers only when named. Give --domain with one of: "
            + ", ".join([*map(repr, domains), *(f"{each.name!r} (the ready model)" for each in engine.domains)])
            + "."
        )
    if not (engine.domains or engine.snapshot.domains):
        raise ModelError("The model has no domain yet. Teach it one with `learn`.")
    engine.warn_if_unreadable(texts)
    return choose(engine, texts, among or engine.domains) if named is None else [Choice({n: 1.0}) for n in names]


def _answering(engine: Engine, name: object) -> Domain:
    """Until a model has a shared domain, the ready model answers to its own name in it."""
    return next((each for each in engine.domains[:1] if each.name == name), None) or _find(engine.snapshot, name)


def _find(snapshot: Snapshot, name: object) -> Domain:
    if not isinstance(name, str) or name not in snapshot.domains:
        known = ", ".join(map(repr, snapshot.domains))
        remedy = f"It knows: {known}." if known else "It has none yet: teach it one with `learn`."
        raise BertclError(f"The model has no domain {name!r}. {remedy}")
    return snapshot.domains[name]


def _require_unpinned(snapshot: Snapshot, domain: Domain, verb: str) -> None:
    if snapshot.memory.tasks[domain.task].pinned:
        raise BertclError(f"The domain {domain.name!r} is pinned, so it cannot be {verb}. Run `unpin` on it first.")
