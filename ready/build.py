"""Learn the ready model: python -m ready.build DATA OUT, or `make ready`, which also installs it.

    1. The student, a small multilingual encoder, learns from the labelled reviews and the corpus.
    2. The teacher, a larger English one, learns from those and the free labels.
    3. The teacher labels English reviews that nobody has marked.
    4. The student goes on, with all of these.
    5. It ends on a mix with many of the corpus's hard reviews.

Each stage leaves a model in OUT, and a run that was stopped goes on where it was. It takes three hours on one core.
"""

import argparse
import pickle
import random
import shutil
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path

import safetensors.torch

from bertcl.core.presets import PRESETS
from bertcl.core.settings import Settings
from bertcl.data.language import identify
from bertcl.encoders.backbone import Backbone, load_backbone
from bertcl.method.adapter import Weights
from bertcl.method.words import count_words
from bertcl.ready import DOMAIN
from bertcl.store import Domain, Folder, Snapshot
from bertcl.store.memory import TRUNK, Memory, Task
from bertcl.store.part import Part
from corpus.marks import HARD, TRADES
from ready import augment, public, weak, written
from ready.distil import taught
from ready.fit import Stage, fit, untrained
from ready.losses import HEADS, PRIORS, by_head
from ready.meanings import Meanings
from ready.reviews import Review

STUDENT = PRESETS["fast"]
TEACHER = PRESETS["accurate"]

SOURCES: dict[str, Callable[[Path], Iterable[Review]]] = {
    "dmaste": public.dmaste,
    "roast": public.roast,
    "mams": public.mams,
    "named": public.named,
    "hotels": weak.hotels,
    "english hotels": weak.english_hotels,
    "pros and cons": weak.pros_and_cons,
    "points": weak.points,
    "cebab": weak.cebab,
    "lexicon": weak.lexicon,
    "skytrax": weak.skytrax,
    "banking": weak.banking,
    "sentences": weak.lone_sentences,
    "names": lambda _: written.names(),
}
_WRITTEN = {"corpus": TRADES, "hard": HARD}
_MEANINGS = {"banking": 1, "sentences": 1, "names": 1}
FIRST = Stage("first", 1.3e-3, {"corpus": 2.2, "dmaste": 1.4, "roast": 0.25, "mams": 0.3, "named": 0.04} | _MEANINGS)
TEACHING = Stage(
    "teacher",
    8e-4,
    {"corpus": 2.2, "dmaste": 1.8, "roast": 0.2, "mams": 0.1, "cebab": 0.08, "pros and cons": 0.03, "hotels": 0.4},
)
TO_LABEL = {"roast": 0.45, "skytrax": 0.4, "cebab": 0.45, "english hotels": 1, "pros and cons": 0.07, "points": 0.2}
SECOND = Stage(
    "second",
    1.1e-3,
    {"corpus": 2.2, "dmaste": 1.4, "taught": 0.75, "mams": 0.26, "named": 0.04, "hotels": 0.4, "lexicon": 0.65}
    | dict.fromkeys(_MEANINGS, 0.65),
)
LAST = Stage(
    "model",
    8e-4,
    {"hard": 3.4, "corpus": 1, "dmaste": 1, "taught": 0.4, "mams": 0.12, "named": 0.02, "hotels": 0.12, "lexicon": 0.4}
    | dict.fromkeys(_MEANINGS, 0.35),
)


class Build:
    def __init__(self, data: Path, out: Path, scale: float = 1.0) -> None:
        """`scale` multiplies the passes."""
        out.mkdir(parents=True, exist_ok=True)
        self.out, self.scale, self.meanings = out, scale, Meanings(out)
        self.source = cache(lambda name: self._taught() if name == "taught" else list(SOURCES[name](data)))
        self.backbone = cache(lambda settings: load_backbone(settings, device="cpu"))

    def first(self) -> Weights:
        return self.learn(STUDENT, FIRST, lambda: untrained(self.backbone(STUDENT), layers=8, rank=32))

    def teacher(self) -> Weights:
        return self.learn(TEACHER, TEACHING, lambda: untrained(self.backbone(TEACHER), layers=6, rank=16))

    def second(self) -> Weights:
        return self.learn(STUDENT, SECOND, self.first)

    def model(self) -> Weights:
        return self.learn(STUDENT, LAST, self.second)

    def learn(self, settings: Settings, stage: Stage, start: Callable[[], Weights]) -> Weights:
        if not (file := self.out / f"{stage.name}.safetensors").exists():
            backbone, weights = self.backbone(settings), start()
            reviews = list(self.mixed(stage.passes, random.Random(stage.name), english=settings is TEACHER))
            print(f"{stage.name}: {len(reviews)} reviews", flush=True)
            weights = fit(backbone, weights, reviews, stage.rate, self.meanings, self.out / f"{stage.name}.checkpoint")
            save(backbone, settings, weights, reviews, self.out / stage.name)
            safetensors.torch.save_file(weights, file)
        return safetensors.torch.load_file(file)

    def _taught(self) -> list[Review]:
        if not (file := self.out / "taught.pickle").exists():
            weights, reviews = self.teacher(), list(self.mixed(TO_LABEL, random.Random(0), english=True))
            file.write_bytes(pickle.dumps(taught(self.backbone(TEACHER), weights, reviews)))
        return pickle.loads(file.read_bytes())

    def mixed(self, passes: dict[str, float], chance: random.Random, english: bool) -> Iterator[Review]:
        for name, count in passes.items():
            whole, share = divmod(self.scale * count, 1)
            for part in [*[1.0] * int(whole), share]:
                reviews = self._once(name, chance)
                chosen = chance.sample(reviews, int(part * len(reviews)))
                yield from (each for each in chosen if not english or identify(each.text) == "en")

    def _once(self, name: str, chance: random.Random) -> list[Review]:
        if name in _WRITTEN:
            return list(augment.composed(_corpus(_WRITTEN[name]), self._once("dmaste", chance), chance))
        reviews = list(augment.as_people_write(self.source(name), chance))
        return list(augment.side_by_side(reviews, chance)) if name == "taught" else reviews


_corpus = cache(written.written)


def save(backbone: Backbone, settings: Settings, weights: Weights, reviews: list[Review], path: Path) -> None:
    """Each head becomes a task with no adapter."""
    heads = {key: by_head(weights[key], 0) for key in ("head_weight", "head_bias")}
    memory = Memory().with_parts({TRUNK: Part.of({name: t for name, t in weights.items() if name not in heads})})
    kinds = {kind: number for number, kind in enumerate(HEADS) if kind != "aside"}
    texts = [review.text for review in reviews if review.stretches]
    for kind, number in kinds.items():
        offsets = tuple(PRIORS.tolist()) if kind == "polarity" else (0.0,) * len(HEADS[kind])
        task = Task(
            id=number, labels=HEADS[kind], offsets=offsets, route=(), coupling=(), lenders=(), evidence=len(texts)
        )
        own = Part.of({key: its[kind] for key, its in heads.items()})
        memory = memory.with_task(task).with_parts({task.key("own"): own})
    counts = count_words([tokens.ids for tokens in backbone.tokenizer.split(texts)])
    domain = Domain(name=DOMAIN, tasks=kinds, family=0, rows=len(texts), terms=True)
    memory = memory.with_parts({"words/0": Part.of({"counts": counts})})
    shutil.rmtree(path, ignore_errors=True)
    with (folder := Folder(path)).writing():
        folder.commit(Snapshot(backbone.stamp(settings), {domain.name: domain}, memory), "create")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder of public files")
    parser.add_argument("out", type=Path)
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the passes over the data")
    parser.add_argument("--until", choices=["first", "teacher", "second", "model"], default="model")
    arguments = parser.parse_args()
    getattr(Build(arguments.data, arguments.out, arguments.scale), arguments.until)()
