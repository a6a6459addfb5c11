"""What the findings show of a user's text."""

import json
import zipfile
from types import SimpleNamespace

import pytest
from opinions import answers, embed, findings

from bertcl import Analysis
from bertcl.report import findings_file
from bertcl.report.files import summary_file
from bertcl.report.quotes import Shown
from bertcl.serve.reports import write_report
from bertcl.serve.schemas import ReportOptions

PERSONAL = {
    "[e-mail]": ["ann.o'neil+x@mail.example.co.uk", "jörg@beispiel.de", "ann&#64;example.com", "ann [at] example.com"],
    "[phone number]": [
        *("+44 7700 900123", "07700 900123", "(415) 555-0132", "415.555.0132", "555-0132", "+1 (555) 123-4567"),
        *("06 12 34 56 78", "030/12345678", "9876543210", "0049 171 1234567", "+44 (0)20 7946 0958", "98765 43210"),
        *("４１５-５５５-０１３２", "415-555-\u200e0132", "01.23.45.67.89", "1-800-555-0199"),
    ],
    "[card number]": ["4111 1111 1111 1111", "4111111111111111", "3782-822463-10005", "1234 5678 9012 3456"],
    "[account number]": ["GB82 WEST 1234 5698 7654 32", "de89370400440532013000", "BE68 5390 0754 7034"],
}
REVIEWS = [
    ("[ann@example.com] {-never got 4111 1111 1111 1111 back}.", {"who": "ann@example.com"}),
    ("I said {-ring 07700} 900123 about the [lid], Zelda.", {"who": "bob@example.com"}),
] * 2


def outputs(found, folder):
    """The text of each kind of output."""
    with (
        findings_file(folder / "f.html", found),
        findings_file(folder / "f.csv", found),
        findings_file(folder / "f.xlsx", found),
        summary_file(folder / "f.json", found),
    ):
        pass
    with zipfile.ZipFile(folder / "f.xlsx") as book:
        sheets = "".join(book.read(name).decode() for name in book.namelist())
    return [*((folder / f"f.{kind}").read_text(encoding="utf-8") for kind in ("html", "csv", "json")), sheets]


@pytest.mark.parametrize(("mask", "data"), [(mask, each) for mask, its in PERSONAL.items() for each in its])
def test_personal_data_is_masked(mask, data):
    assert Shown(f"Rude, so {data} and then gone.", False).text == f"Rude, so {mask} and then gone."


def test_what_a_number_is_said_to_be_and_what_stands_beside_it():
    text = "Sort code 20-45-77, account no. 31926819. Card 4111 1111 1111 1111 12/27. Call 91234567 now (07700 900123)."
    assert Shown(text, False).text == (
        "Sort code [account number], account no. [account number]. Card [card number]/27. "
        "Call [phone number] now ([phone number])."
    )


@pytest.mark.parametrize(
    "text",
    [
        "On 2021-03-14 10:30 and 14.03.2021, from 2019-2021, open 10.30-11.30.",
        "It cost 1,299.99, or 1.250.000, or 25 000 000, or 500-1000, or +1 000 000.",
        "Order number 4155550132, model 16/32/64/128, version 10.15.7, 1920x1080, 32000000000 bytes, 12.345678 MB/s.",
        "Rated 5 5 4 5 5 3 5 5 4 by @ann, 5@2.50.",
    ],
)
def test_other_numbers_are_kept(text):
    assert Shown(text, False).text == text


def test_no_output_holds_personal_data_unless_it_is_asked_for(tmp_path):
    masked = findings(REVIEWS, by="who", source="ann@example.com.csv")
    for text in outputs(masked, tmp_path):
        assert not any(each in text for each in ("example.com", "4111", "07700", "900123")) and "[card number]" in text
    assert [each["group"] for each in masked.summary()["groups"]["who"]] == ["[e-mail]", "[e-mail] 2"]
    (tmp_path / "kept").mkdir()
    assert all("ann@example.com" in each for each in outputs(findings(REVIEWS, keep_personal=True), tmp_path / "kept"))


@pytest.mark.parametrize("form", ["findings", "summary"])
def test_the_server_masks_too(form):
    rows = answers(REVIEWS)

    def report(**options):
        lines = (json.dumps(each.to_json()).encode() for each in rows)
        return write_report(
            SimpleNamespace(embed=embed), rows, lines, ReportOptions(kind="reviews", form=form, **options)
        )

    assert (
        b"4111" not in report() and b"4111" in report(keep_personal=True) and b"never got" not in report(quotes=False)
    )


def test_without_quotes_there_are_figures_alone(tmp_path):
    found = findings(REVIEWS * 3, quotes=False)
    for text in outputs(found, tmp_path):
        assert "lid" in text and not any(each in text for each in ("Zelda", "never got", "ring ["))
    assert found.summary()["complaining"] == 12


def test_no_text_can_reorder_a_page(tmp_path):
    odd = "a\u202e\u2067\u200f\x1b\x00\x9b&#8238;b"
    reviews = [(f"The [l{odd}] {{-leaks {odd}}}.", {odd: odd})] * 20 + [("Fine.", {odd: "York"})] * 20
    found = findings(reviews, by=odd, source=odd)
    page, *_ = outputs(found, tmp_path)
    notebook = Analysis(odd, odd, (), 1)._repr_html_()
    assert not set("\u202e\u2067\u200f\x1b\x00\x9b") & set(page + notebook + "".join(found.summary()["headlines"]))
    assert ", ab stands out" in page
