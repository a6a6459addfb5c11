"""Rows made from other rows, to teach what the given ones cannot."""

import math
import random
import re
from collections.abc import Sequence
from dataclasses import replace

from bertcl.core.example import Example
from bertcl.data import locate
from bertcl.data.prose import UNSPACED

_VARIATIONS, _SPLICES = 150, 300


def contrasts(examples: Sequence[Example], share: float, rng: random.Random) -> list[Example]:
    """Texts joined to one with another label. Where each text has one opinion, the aspect could else be ignored."""
    rivals = {label: [row for row in examples if row.label != label] for label in {row.label for row in examples}}
    joined = []
    for example in rng.sample(examples, round(share * len(examples))):
        other, place = rng.choice(rivals[example.label]), locate(example)
        if place and other.text != example.text:
            comma = "，" if re.match(f"[{UNSPACED}]", example.text) else ", "
            before, after = rng.choice([(other.text + comma, ""), ("", comma + other.text)])
            start, end = (len(before) + edge for edge in place)
            joined.append(replace(example, text=before + example.text + after, start=start, end=end))
    return joined


def variations(examples: Sequence[Example], probes: Sequence[Example], rng: random.Random) -> list[Example]:
    """Probes with the domain's aspects in place of their own, so that no aspect gets tied to its corrected label."""
    varied = []
    for probe in rng.sample(probes, min(len(probes), _VARIATIONS)):
        if place := locate(probe):
            aspect = rng.choice(examples).aspect
            text = probe.text[: place[0]] + aspect + probe.text[place[1] :]
            varied.append(Example(text, aspect, start=place[0], end=place[0] + len(aspect)))
    return varied


def splices(examples: Sequence[Example], rng: random.Random) -> list[Example]:
    """Pieces of the new texts joined at random, so that the domain's own words do not become a sign of a correction."""

    def piece(text: str) -> list[str]:
        words = text.split() if " " in text else list(text)
        length = min(12, math.ceil(len(words) / 3))
        start = rng.randint(0, len(words) - length)
        return words[start : start + length]

    spliced = []
    for _ in range(min(_SPLICES, 10 * (len(examples) - 1))):
        words = [word for example in rng.choices(examples, k=3) for word in piece(example.text)]
        spliced.append(Example(" ".join(words), max(rng.choices(words, k=3), key=len)))
    return spliced
