import pytest

from bertcl.data import Example, locate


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
