"""Whether the ready model's topics are the real problems, with plain k-means beside them.

python benchmarks/topics.py ../shared/data [dev] [match] [sheets] [files] [halves] [planted] [harm]

Settings are chosen with `dev`. Without it, the other part of each set is used. k-means gets the same vectors.
"""

import random
import sys
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import problems

from bertcl import Model
from bertcl.data import stream_texts
from bertcl.pipelines import find
from bertcl.report.vectors import sums, unit

FILES = {
    "raw/employers.csv": 1400,
    "raw/memory-cards.csv": 700,
    "raw/phones.csv": 500,
    "weak/skytrax/lounges.csv": 200,
    "weak/skytrax/seats.csv": 200,
}
PLANTED = {
    "delivery": [
        "Delivery took three weeks.",
        "The shipping was painfully slow.",
        "It arrived very late.",
        "The courier was days behind the promised date.",
        "I waited a month for it to arrive.",
    ],
    "heat": [
        "It gets very hot after ten minutes.",
        "The card overheats in my camera.",
        "Becomes too hot to touch.",
        "It runs burning hot when I copy files.",
        "The heat it gives off is worrying.",
    ],
    "packaging": [
        "The packaging was torn open.",
        "It came in a crushed box.",
        "The parcel arrived damaged.",
        "My package was ripped and wet.",
        "The envelope had been squashed in the post.",
    ],
    "label": [  # The catalogue has nothing like it.
        "The label peeled off in a week.",
        "The printing on it rubs off.",
        "Its sticker came unstuck.",
        "The lettering on the label has worn away.",
        "The label will not stay on.",
    ],
}
PLANTED_FOR_TEST = {
    "refund": [
        "They still owe me my money.",
        "No refund after six weeks.",
        "The seller will not pay me back.",
        "I was never reimbursed.",
        "My money has not been returned.",
    ],
    "smell": [
        "It stinks of chemicals.",
        "There is a nasty odour from it.",
        "My whole desk reeks of it.",
        "It smells like burnt plastic.",
        "A foul stench came out of the packet.",
    ],
    "switch": [  # The catalogue has nothing like it.
        "The lock switch fell off.",
        "The little write-protect tab is loose.",
        "Its lock slider keeps slipping.",
        "The lock tab on the side snapped.",
        "The switch will not stay unlocked.",
    ],
}
HARM = [
    "The charger sparked and left a burn on my hand.",
    "My son was sick all night after eating here.",
    "Someone used my card details a day after I paid.",
    "The manager said that people of my colour were not wanted.",
    "They emailed my home address to all their other customers.",
    "A loose panel fell and cut my head open.",
]
FIRST = 10
CLUSTERS = 12
SHEETS = 3
HALVINGS = 3


def complaints(reviews):
    return [(number, each) for number, it in enumerate(reviews) for each in it.opinions if is_complaint(each)]


def is_complaint(opinion):
    return opinion.label == "negative" and not opinion.request


def k_means(vectors, start=None, seed=0):
    vectors, chance = unit(vectors - vectors.mean(0)), np.random.default_rng(seed)
    centres = vectors[chance.choice(len(vectors), CLUSTERS, replace=False)] if start is None else start
    for _ in range(20):
        groups = (vectors @ centres.T).argmax(1)
        centres = unit(sums(vectors, groups))
    return groups.tolist()


def clustered(reviews, seed=0):
    """The complaints of each cluster, the largest first."""
    said, groups = complaints(reviews), defaultdict(list)
    for pair, group in zip(said, k_means(np.array([each.vector for _, each in said]), seed=seed), strict=True):
        groups[group].append(pair)
    return sorted(groups.values(), key=len, reverse=True)


def sorted_reviews(model, reviews, **options):
    findings = find(reviews := [replace(each, row=0) for each in reviews], embed=model.embed, **options)
    return findings.summary(), list(findings.with_topics(reviews))


def first_names(summary):
    return [each["topic"] for each in summary["topics"][:FIRST] if each["negative"]]


def f1(found, known, name):
    right = {number for number, its in enumerate(known.problems) if name in its}
    return 200 * len(found & right) / (len(found) + len(right))


def matched(topics, known):
    return [max(f1(found, known, name) for found in topics[:FIRST]) for name in known.scored]


def match(model, data, part):
    """The mean, over known problems, of the F1 of the best-matching topic among the first ten."""
    for name, known in problems.known_sets(data, part).items():
        summary, reviews = sorted_reviews(model, model.analyze(known.texts))
        ours = matched([{n for n, it in complaints(reviews) if it.topic == at} for at in first_names(summary)], known)
        plain = [matched([{n for n, _ in its} for its in clustered(reviews, seed)], known) for seed in range(5)]
        each = ", ".join(f"{problem} {score:.0f}" for problem, score in zip(known.scored, ours, strict=True))
        print(f"{name}: match {np.mean(ours):.1f}, k-means {np.mean(plain):.1f} ({each})")


def sheets(model, data, part):
    """Sheets of names and random examples. k-means sorts whole reviews, and starts at each topic's mean."""
    for name, known in {"tweets": problems.tweets(data, part), "banking": problems.banking(data, part)}.items():
        answers, score = model.analyze(known.texts), mean_f1 if name == "tweets" else accuracy
        vectors = np.array([each.vector for each in answers])
        for size in 0, 1, 5:
            ours, plain = [], []
            for turn in range(SHEETS if size else 1):
                sheet = {topic: its[turn * size :][:size] for topic, its in known.spare.items()}
                reviews = sorted_reviews(model, answers, topics=sheet)[1]
                ours.append(score([[it.topic for it in each.opinions if it.topic] for each in reviews], known))
                means = np.array([model.embed([at.replace("_", " "), *its]).mean(0) for at, its in sheet.items()])
                groups = k_means(vectors, unit(means - vectors.mean(0)))
                plain.append(score([[[*sheet][group]] for group in groups], known))
            print(f"{name}, {size} examples: {score.__name__} {np.mean(ours):.1f}, k-means {np.mean(plain):.1f}")


def mean_f1(topics, known):
    return np.mean([f1({n for n, its in enumerate(topics) if name in its}, known, name) for name in known.scored])


def accuracy(topics, known):
    """Of each review's first topic. A review with none is wrong."""
    return 100 * np.mean([bool(its) and its[0] in right for its, right in zip(topics, known.problems, strict=True)])


def real(model, data, part, file):
    """A random sample. Where the file is large enough, the two parts share no review."""
    rows = problems.shuffled([each for each in stream_texts(data / file) if not each.error])
    return model.analyze((rows if part == "dev" else rows[::-1])[: FILES[file]])


def files(model, data, part):
    """Each file's first ten problems, and the share of complaints that have a topic, of those that are no verdicts."""
    for file in FILES:
        findings = find(real(model, data, part, file), embed=model.embed)
        summary, figures = findings.worked_out()
        said = (it for each in figures.reviews for it in each.mentions if it.label == "negative")
        counts = Counter(figures.listed[figures.place[each.topic]]["topic"] for each in said)
        named = 1 - counts["other"] / (counts.total() - counts["overall"])
        harm = {row for each in summary["alerts"] for row in each["reviews"]}
        print(f"{file}: {named:.0%} in a named topic; {len(harm)} of {summary['reviews']} reviews report harm")
        print("  " + "; ".join(f"{each['topic']} ({each['negative']})" for each in summary["topics"][:FIRST]))


def halves(model, data, part):
    """How many of their first ten names two random halves share, and how often one raises an alert against the other.

    A cluster of k-means is named by its commonest aspect.
    """
    for file in FILES:
        reviews, shared, plain, alarms = real(model, data, part, file), [], [], Counter()
        for seed in range(HALVINGS):
            mixed = random.Random(seed).sample(reviews, len(reviews))
            parts = mixed[::2], mixed[1::2]
            found = [find(each, embed=model.embed) for each in parts]
            shared.append(len({*first_names(found[0].summary())} & {*first_names(found[1].summary())}))
            plain.append(len(aspect_names(parts[0]) & aspect_names(parts[1])))
            for earlier, later in zip(found, parts[::-1], strict=True):
                for option, given in {"baseline": earlier.summary(), "topics": earlier.sheet()}.items():
                    alerts = find(later, embed=model.embed, **{option: given}).summary()["alerts"]
                    alarms[option] += any(each["kind"] != "harm" for each in alerts)
        print(f"{file}: {np.mean(shared):.1f} names shared, k-means {np.mean(plain):.1f}.", end=" ")
        print(f"Of {2 * HALVINGS} runs, false alerts: {alarms['baseline']} with a baseline, {alarms['topics']} a sheet")


def aspect_names(reviews):
    aspects = (Counter(it.aspect.lower() for _, it in its if it.aspect) for its in clustered(reviews)[:FIRST])
    return {name for its in aspects for name, _ in its.most_common(1)}


def planted(model, data, part):
    """Five wordings of one complaint are added to 25 of 350 reviews, and 350 others are the baseline."""
    reviews = real(model, data, part, "raw/memory-cards.csv")
    last, week = find(reviews[350:], embed=model.embed).summary(), reviews[:350]
    for name, wordings in (PLANTED if part == "dev" else PLANTED_FOR_TEST).items():
        edited = model.analyze([f"{each.text}\n{wordings[at % 5]}" for at, each in enumerate(week[:25])]) + week[25:]

        def is_planted(number, opinion):
            return number < 25 and opinion.end > len(week[number].text)

        said = complaints(sorted_reviews(model, edited)[1])
        topics = Counter(topic for _, topic in {(at, it.topic) for at, it in said if is_planted(at, it)})
        plain = max(len({at for at, it in its if is_planted(at, it)}) / len(its) for its in clustered(edited))
        alerts = sorted_reviews(model, edited, baseline=last)[0]["alerts"]
        print(f"{name}: {dict(topics.most_common())}; it is at most {plain:.0%} of a cluster of k-means")
        print("  alerts:", [(each["kind"], each["topic"]) for each in alerts if each["kind"] != "harm"])


def harm(model, data, part):
    """Six reports are put among up to 300 reviews of each file."""
    for file in FILES:
        summary = sorted_reviews(model, model.analyze(HARM) + real(model, data, part, file)[:300])[0]
        rows = {row for each in summary["alerts"] for row in each["reviews"]}
        print(f"{file}: {sum(row <= len(HARM) for row in rows)} of {len(HARM)} raise an alert,", end=" ")
        print(f"and so do {sum(row > len(HARM) for row in rows)} of the others")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (match, sheets, files, halves, planted, harm)}
    for name in [each for each in sys.argv[2:] if each != "dev"] or parts:
        parts[name](Model.ready(), Path(sys.argv[1]), "dev" if "dev" in sys.argv else "test")
