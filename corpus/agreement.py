"""How far does a blind second reading agree with the corpus's marks? Run it to print the figures."""

from collections import Counter
from collections.abc import Callable, Sequence

from marks import TRADES, Mark, Marked, read

Pairs = Sequence[tuple[Marked, Marked]]


def pairs() -> Pairs:
    first = {(review.text, review.heading): review for path in TRADES.glob("*.tsv") for review in read(path)}
    return [(first[review.text, review.heading], review) for review in read(TRADES.with_name("second-reading.tsv"))]


def on_reviews(readings: Pairs, holds: Callable[[Mark], object]) -> str:
    """Whether a review has such a mark: the share that agree, and Cohen's kappa."""
    counts = Counter(tuple(any(map(holds, each.marks)) for each in pair) for pair in readings)
    agreed = (counts[True, True] + counts[False, False]) / len(readings)
    first, second = (sum(n for says, n in counts.items() if says[side]) / len(readings) for side in (0, 1))
    chance = first * second + (1 - first) * (1 - second)
    return f"{agreed:.1%}, kappa {(agreed - chance) / (1 - chance):.2f}"


def on_marks(readings: Pairs, same: Callable[[Mark, Mark], bool]) -> str:
    """The share of both readings' marks that the other reading has too, which is an F1."""
    sides = [(one.marks, other.marks) for pair in readings for one, other in (pair, pair[::-1])]
    found = [any(same(mark, other) for other in others) for marks, others in sides for mark in marks]
    return f"F1 {sum(found) / len(found):.1%}"


def overlap(one: Mark, other: Mark) -> bool:
    return one.label == other.label and one.span[0] < other.span[1] and other.span[0] < one.span[1]


if __name__ == "__main__":
    both = pairs()
    print(f"{len(both)} reviews")
    for label in "negative", "positive", "request":
        print(f"holds a {label} mark:", on_reviews(both, lambda mark, label=label: mark.label == label))
    print("reports harm:", on_reviews(both, lambda mark: mark.harm))
    print("overlapping words, same label:", on_marks(both, overlap))
    print(
        "same words, aspect and label:",
        on_marks(both, lambda a, b: (a.span, a.aspect, a.label) == (b.span, b.aspect, b.label)),
    )
