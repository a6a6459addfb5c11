import csv
import re

import pytest
from shared_data import DATA, needs_data

from corpus import marks


@pytest.fixture(scope="module")
def reviews():
    return [review for path in marks.TRADES.parent.glob("*/*.tsv") for review in marks.read(path)]


def test_a_mark_has_its_words_and_the_nearest_mention_of_its_aspect():
    review = marks.parse("harm\tOld fan, [fine]{+|} then. The fan [caught fire]{-safety|fan|Fire risk}.\tCons")
    assert (review.text, review.heading) == ("Old fan, fine then. The fan caught fire.", "Cons")
    assert [tuple(vars(mark).values()) for mark in review.marks] == [
        ((9, 13), None, "positive", None, None),
        ((28, 39), (24, 27), "negative", "safety", "Fire risk"),
    ]


@pytest.mark.parametrize("marked", ["[bad]{-|bed|Verdict}", "[bad]{-|}", "[good]{+||Verdict}", "[bad]{x|}"])
def test_a_faulty_mark_is_refused(marked):
    with pytest.raises(ValueError, match=r"aspect|problem"):
        marks.parse(f"plain\t{marked}")


def test_every_review_reads_and_none_is_repeated(reviews):
    assert len({(review.text, review.heading) for review in reviews}) == len(reviews) > 12_000


@needs_data
def test_it_holds_no_sentence_of_the_cases(reviews):
    def words(text):
        return tuple(re.findall(r"\w+", text.lower()))

    files = [path.read_text("utf-8").splitlines()[1:] for path in DATA.with_name("cases").glob("*.csv")]
    cells = {words(cell) for lines in files for row in csv.reader(lines) for cell in row if " " in cell}
    assert cells
    assert not cells & {words(review.text) for review in reviews}
