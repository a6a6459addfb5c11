import pytest

from bertcl.core.example import Example
from bertcl.data import locate
from bertcl.data.spans import is_named


@pytest.mark.parametrize(
    ("text", "aspect", "offsets", "expected"),
    [
        ("lens and lens", "lens", (9, 13), (9, 13)),
        ("lens and lens", "lens", (8, 12), (9, 13)),
        ("lens and lens", "lens", (9, None), (9, 13)),
        ("lens", "lens", (0, 99), (0, 4)),
        ("The price of ice", "ICE", (None, None), (13, 16)),
        ("Two lenses", "lens", (None, None), (4, 8)),
        ("İyi 😀 Battery-life", " battery ", (None, None), (6, 13)),
        ("C++ (new)", "c++ (new)", (None, None), (0, 9)),
        ("包装很丑，效果很好", "效 果", (None, None), (5, 7)),
        ("包 装 很 丑 ， 效 果 很 好", "效果", (None, None), (10, 13)),
        ("Excellent design.", "processor", (None, None), None),
        ("Excellent design.", "", (0, 0), None),
    ],
)
def test_locate(text, aspect, offsets, expected):
    assert locate(Example(text, aspect, None, *offsets)) == expected


@pytest.mark.parametrize(
    ("text", "aspect", "expected"),
    [
        ("A spacious room", "spa", False),
        ("A fair price", "ice", False),
        ("Nobody cares", "car", False),
        ("La habitación", "habita", False),
        ("A spacious spa", "spa", True),
        ("Two lenses, three cars", "lens", True),
        ("Two lenses, three cars", "car", True),
        ("The staff's manner", "staff", True),
        ("Lovely bed😍", "bed", True),
        ("128GB is plenty", "gb", True),
        ("Fast processorREAD MORE", "processor", True),
        ("包装很丑，效果很好", "效果", True),
        ("这个wifi很慢", "wifi", True),
        ("배터리가 오래가요", "배터리", True),
        ("อาหารอร่อยมาก", "อาหาร", True),
    ],
)
def test_an_aspect_is_named_only_by_words_of_its_own(text, aspect, expected):
    assert is_named(Example(text, aspect)) == expected
