"""How good is the ready model, and what do a few labels add?

python benchmarks/ready.py DATA [--only opinions,int8,topics,labels,televisions,triplets] [--on-dev]

It scores products that the model never learned from, or with --on-dev their dev files. `python -m ready.measure` scores
complaints of other kinds.
"""

import argparse
import random
import tempfile
from pathlib import Path

from bertcl import Example, Model, read
from bertcl.data.spans import locate_term
from bertcl.evaluation.metrics import found_scores, overlap, score

NEW_PRODUCTS = ("book", "grocery")
RESTAURANT_TOPICS = ["food", "service", "price", "ambience"]


def given_aspects(rows):
    """One row for each aspect that a review names and each label that it is given."""
    named = (Example(row.text, row.aspect, row.label, row.start, row.end) for row in rows if locate_term(row))
    return list(dict.fromkeys(named))


def accuracy(model, rows):
    return score([row.label for row in rows], [answer.label for answer in model.predict(rows)])


def opinions(model, data, files):
    rows = [row for file in files for row in read(file)]
    analyses = model.analyze(list(dict.fromkeys(row.text for row in rows)))
    for name, its in found_scores(rows, analyses).items():
        print(f"{name}: precision {its.precision:.1%}, recall {its.recall:.1%}, F1 {its.f1:.1%} of {its.gold}")
    given = accuracy(model, given_aspects(rows))
    print(f"given aspects: accuracy {given.accuracy:.1%} of {given.rows}; commonest label {given.commonest:.1%}")
    found = [(each.text, aspect) for each in analyses for aspect in each.aspects]
    answers = model.predict([Example(text, its.aspect, None, its.start, its.end) for text, its in found])
    agreeing = sum(its.label == answer.label for (_, its), answer in zip(found, answers, strict=True))
    print(f"predict agrees with analyze on {agreeing} of {len(found)} aspects")


def int8(model, data, files):
    """The graph, which is what answers, beside the same weights in torch and float32."""
    exact = Model.ready(device="cpu")
    exact.full_precision = True
    rows = [row for file in files for row in read(file)]
    texts = list(dict.fromkeys(row.text for row in rows))
    answers = [each.analyze(texts) for each in (model, exact)]
    rounded, unrounded = (found_scores(rows, analyses) for analyses in answers)
    for name, its in rounded.items():
        print(f"{name}: F1 {its.f1:.2%} in int8, {unrounded[name].f1:.2%} in float32")
    ours, theirs = ({(a.text, o.start, o.end): o for a in analyses for o in a.opinions} for analyses in answers)
    gaps = [abs(ours[key].scores["negative"] - theirs[key].scores["negative"]) for key in ours.keys() & theirs]
    print(f"{len(texts)} reviews. int8 finds {len(gaps)} of float32's {len(theirs)} opinions, among its {len(ours)}.")
    print(f"Their chance of negative moves by {sum(gaps) / len(gaps):.4f} on average, and {max(gaps):.3f} at most.")


def topics(model, data, files):
    table = read(data / "formats" / "semeval" / "restaurant_test_2014.xml")
    gold = {text: set() for text in (*table.bare, *(row.text for row in table))}
    for row in table.categories:
        gold.setdefault(row.text, set()).update({row.aspect} & {*RESTAURANT_TOPICS})
    analyses = model.analyze(list(gold), aspects=RESTAURANT_TOPICS)
    its = overlap(gold.values(), [[a.aspect for a in each.aspects if a.label != "not mentioned"] for each in analyses])
    claimed = (its.found - its.right) / (len(gold) * len(RESTAURANT_TOPICS) - its.gold)
    print(f"mentioned: F1 {its.f1:.1%}, recall {its.recall:.1%}; claimed in {claimed:.1%} of those that lack it")


def labels(model, data, files):
    for product in NEW_PRODUCTS:
        train, test = (given_aspects(read(data / "dmaste" / product / name)) for name in ("dev.txt", "test.txt"))
        _with_few_rows(model, product, train, test)


def televisions(model, data, files):
    train, test = (read(data / "mixed" / "television" / f"{name}.seg").labelled() for name in ("train", "test"))
    _with_few_rows(model, "televisions", train, test)


def triplets(model, data, files):
    """Not the ready model: the preset `accurate` learns each set from nothing, as the published systems do."""
    for folder in sorted(path for path in (data / "triplets").iterdir() if path.is_dir()):
        train, test = (next(folder.glob(f"{name}*")) for name in ("train", "dev" if "dev" in files[0].name else "test"))
        with tempfile.TemporaryDirectory() as scratch:
            (new := Model.create(scratch, "accurate", start="nothing")).learn(folder.name, train)
            print(f"{folder.name}: triplet F1 {new.evaluate(test).found['triplets'].f1:.1%}", flush=True)


def _with_few_rows(model, name, train, test):
    print(f"{name}, no rows: accuracy {accuracy(model, test).accuracy:.1%} of {len(test)}")
    for count in (50, 200):
        with tempfile.TemporaryDirectory() as folder:
            (new := Model.create(folder)).learn(name, random.Random(0).sample(train, count), extract=False)
            print(f"{name}, {count} rows: accuracy {accuracy(new, test).accuracy:.1%}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", default="opinions,int8,topics,labels,televisions")
    parser.add_argument("--on-dev", action="store_true")
    arguments = parser.parse_args()
    split = "dev.txt" if arguments.on_dev else "test.txt"
    for part in arguments.only.split(","):
        print(f"\n{part}", flush=True)
        globals()[part](
            Model.ready(), arguments.data, [arguments.data / "dmaste" / each / split for each in NEW_PRODUCTS]
        )
