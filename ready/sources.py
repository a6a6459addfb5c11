"""Which free labels help? python -m ready.sources DATA OUT

The first stage's student goes on for a short while, with each source in turn and with none, and is scored on dev sets.
It learns no vectors meanwhile.
"""

import random
import sys
from dataclasses import replace
from pathlib import Path

from bertcl import Model
from ready.build import STUDENT, Build, save
from ready.fit import fit
from ready.measure import report

_USUAL = {"corpus": 0.08, "dmaste": 0.06}
_TRIED = {"none": 0, "hotels": 0.1, "pros and cons": 0.05, "cebab": 0.1, "lexicon": 0.5}  # about 40,000 tokens of each
_RATE = 5e-4

if __name__ == "__main__":
    build = Build(data := Path(sys.argv[1]), Path(sys.argv[2]))
    backbone, folder = build.backbone(STUDENT), build.out / "tried"
    for name, passes in _TRIED.items():
        mixed = build.mixed(_USUAL | ({name: passes} if passes else {}), random.Random(0), english=False)
        reviews = [replace(each, marks=[replace(mark, meaning=()) for mark in each.marks]) for each in mixed]
        weights = fit(backbone, build.first(), reviews, _RATE, build.meanings, folder.with_suffix(".checkpoint"))
        save(backbone, STUDENT, weights, reviews, folder)
        print("with", name)
        report(Model.open(folder), data, on_dev=True)
