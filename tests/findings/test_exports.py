"""An export with dates and stars gives the same findings however it was saved."""

from datetime import datetime, timedelta

import pandas as pd
import pytest
from opinions import analysed, embed

from bertcl.data import stream_texts
from bertcl.pipelines import find

RATED = {"The [lid] {-leaks}, sadly.": 1.5, "The [handle] is {+great}.": 5.0, "The [spout] {-rattles}.": 3.5}
KNOWN = {each.text: each for each in map(analysed, RATED)}
EXPORT = pd.DataFrame(
    {
        "posted": [datetime(2024, 9, 1, 10, 30) + timedelta(7 * number) for number in range(30)],
        "rating": list(RATED.values()) * 10,
        "shop": ["Köln", "York"] * 15,
        "review": list(KNOWN) * 10,
    }
)
SAVED = {
    "export.xlsx": lambda path: EXPORT.to_excel(path, index=False, engine="xlsxwriter"),
    "export.parquet": EXPORT.to_parquet,
    "export.json": lambda path: EXPORT.to_json(path, orient="records", date_format="iso"),
    "export.jsonl": lambda path: EXPORT.assign(posted=EXPORT.posted.map(pd.Timestamp.timestamp)).to_json(
        path, orient="records", lines=True
    ),
}


def summary(path):
    answers = [row.answered(KNOWN[row.text]) for row in stream_texts(path)]
    return find(answers, embed=embed, date="posted", stars="rating", by="shop").summary()


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    EXPORT.to_csv(path := tmp_path_factory.mktemp("export") / "export.csv", index=False)
    found = summary(path)
    assert (found["trend"]["last"], found["stars"]["mean"]) == ("2025-03-23", pytest.approx(10 / 3))
    return found


@pytest.mark.parametrize("name", SAVED)
def test_in_any_format(name, tmp_path, expected):
    SAVED[name](tmp_path / name)
    assert summary(tmp_path / name) == expected


@pytest.mark.parametrize(
    "form", ["%d.%m.%Y", "%y-%m-%d", "%m/%d/%y %I:%M %p", "%d %m %Y", "%Y%m%d%H%M", "%d-%b-%y", "%A, %B %d, %Y"]
)
def test_with_semicolons_decimal_commas_and_any_spelling_of_dates(form, tmp_path, expected):
    EXPORT.to_csv(tmp_path / "export.csv", index=False, sep=";", decimal=",", date_format=form)
    assert summary(tmp_path / "export.csv") == expected
