"""Which free labels help? python -m ready.sources DATA OUT

The first stage's student goes on for a short while, with each source in turn and with none, and is scored on dev sets.
"""

import sys
from pathlib import Path

from bertcl import Model
from ready.build import STUDENT, Build
from ready.fit import Stage
from ready.measure import report

_USUAL = {"corpus": 0.3, "dmaste": 0.2}
_TRIED = {"none": 0, "hotels": 0.2, "pros and cons": 0.1, "cebab": 0.2, "lexicon": 1}  # about 75,000 tokens of each

if __name__ == "__main__":
    build = Build(data := Path(sys.argv[1]), Path(sys.argv[2]))
    for name, passes in _TRIED.items():
        stage = Stage(f"with {name}", 4e-4, _USUAL | ({name: passes} if passes else {}))
        build.learn(STUDENT, stage, build.first)
        print(stage.name)
        report(Model.open(build.out / stage.name), data, on_dev=True)
