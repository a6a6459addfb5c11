"""Does a first lesson hold, and what does it cost elsewhere?

python benchmarks/lessons.py DATA [--trades airlines hotels]

A new domain learns 16 complaints from one trade of the corpus, all of which the ready model misses, and nothing else.
It is then asked for those, for near-copies of them, and for the triplets of 80 dev reviews of groceries.
"""

import argparse
import runpy
import tempfile
from itertools import islice
from pathlib import Path

from bertcl import Example, Model, read

CORPUS = runpy.run_path(str(Path(__file__).parents[1] / "corpus" / "marks.py"))
TAUGHT, OTHERS = 16, 80


def complains(model, texts, domain=None):
    return [any(each.label == "negative" for each in review.opinions) for review in model.analyze(texts, domain)]


def missed(trade):
    events = [each for each in CORPUS["read"](CORPUS["TRADES"] / f"{trade}.tsv") if each.kind == "event"]
    events = [each for each in events if each.text.isascii() and len(each.marks) == 1]
    for review, found in zip(events, complains(Model.ready(), [each.text for each in events]), strict=True):
        if not found:
            text, (mark,) = review.text, review.marks
            aspect = text[slice(*mark.aspect)] if mark.aspect else ""
            yield Example(text, aspect, "negative", *(mark.aspect or ()), opinion=text[slice(*mark.span)])


def main(data, trades):
    rows = read(data / "dmaste/grocery/dev.txt").labelled()
    texts = set(list(dict.fromkeys(row.text for row in rows))[:OTHERS])
    others = [row for row in rows if row.text in texts]

    def scores(model, domain):
        found = model.evaluate(others, domain).found
        return ", ".join(f"{name} F1 {100 * found[name].f1:.1f}" for name in ("triplets", "complaints"))

    print(f"the ready model: groceries: {scores(Model.ready(), None)}")
    for trade in trades:
        lesson = list(islice(missed(trade), TAUGHT))
        with tempfile.TemporaryDirectory() as folder:
            (model := Model.create(folder)).learn(trade, lesson)
            taught = sum(complains(model, [row.text for row in lesson], trade))
            copies = sum(complains(model, [f"Last week {row.text[0].lower()}{row.text[1:]}" for row in lesson], trade))
            print(f"{trade}: {taught} of {len(lesson)} found, {copies} near-copies; groceries: {scores(model, trade)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--trades", nargs="+", default=["airlines", "hotels"])
    main(**vars(parser.parse_args()))
