import random

from bertcl import Example
from bertcl.tasks.augment import contrasts


def test_a_contrast_keeps_its_own_aspect_and_label():
    good, bad = Example("屏幕很好", "屏幕", "positive"), Example("屏幕很差", "屏幕", "negative")
    joined = contrasts([good, bad] * 10, 1.0, random.Random(0))
    assert {row.text for row in joined} == {"屏幕很好，屏幕很差", "屏幕很差，屏幕很好"}
    assert {(row.text[row.start : row.end + 2], row.label) for row in joined} == {
        (r.text, r.label) for r in (good, bad)
    }
