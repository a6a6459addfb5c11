"""Past a stated limit a file is refused, and nothing in a file is ever run."""

import zipfile

import pytest
import xlsxwriter

from bertcl.core.errors import DataError
from bertcl.data import limits, read


def test_a_long_text_is_read_up_to_the_limit(save):
    table = read(save(f"text,aspect\n{'a' * limits.TEXT},a\n{'a' * (limits.TEXT + 1)},a\n"))
    assert len(table) == 1
    assert "limit" in table.set_aside[0].reason


@pytest.mark.parametrize(
    "template", ["text,aspect\n%s,a", '[{"text": "%s"}]', '<sentences><sentence id="%s"/></sentences>', "##a\n##%s"]
)
def test_an_endless_line_is_refused(save, monkeypatch, template):
    monkeypatch.setattr(limits, "LINE", 300_000)
    with pytest.raises(DataError, match="limit of 300,000"):
        read(save(template % ("a" * 900_000)))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("<sentences>" + "<a>" * 100, "nested deeper"),
        ('<!DOCTYPE s [<!ENTITY a "aaaa">]><sentences><sentence><text>&a;</text></sentence></sentences>', "entities"),
        ('<!DOCTYPE s [<!ENTITY a SYSTEM "other.txt">]><sentences>&a;</sentences>', "entities"),
        ("[" * 100_000, "too deep"),
        ('{"a":' * 100_000, "not valid JSON"),
        ("text,aspect\n" + 'a","b\n' * 20_000, "quotes do not pair up"),
    ],
    ids=["xml-depth", "entity", "external-entity", "json-array-depth", "json-object-depth", "quotes"],
)
def test_pathological_files_are_refused(save, content, message):
    with pytest.raises(DataError, match=message):
        read(save(content))


def test_tuple_lines_are_not_code(save, tmp_path):
    trace = tmp_path / "ran"
    lists = [
        f"[open({str(trace)!r}, 'w')]",
        "[" * 5000 + "]" * 5000,
        "[" + "-" * 50_000 + "1]",
        "[" + "1," * 60_000 + "]",
    ]
    table = read(save("".join(f"a####{items}\n" for items in lists)))
    assert len(table.set_aside) == 4
    assert not trace.exists()


def test_a_workbook_that_unpacks_too_far(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "WORKBOOK", 1_000_000)
    with zipfile.ZipFile(tmp_path / "book.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", bytes(1_000_001))
    with pytest.raises(DataError, match="unpacks to more"):
        read(tmp_path / "book.xlsx")


def test_a_workbook_with_one_cell_in_the_far_corner(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row("A1", ["text", "aspect"])
        sheet.write("XFD1048576", "stray")
    with pytest.raises(DataError, match="1,048,576 rows and 16,384 columns"):
        read(tmp_path / "book.xlsx")


@pytest.mark.parametrize(
    "cell",
    [f"[open({'x'!r}, 'w')]", "[" * 5000 + "]" * 5000, "[" + "'a'," * 30_000 + "]"],
    ids=["code", "deep", "long"],
)
def test_a_list_in_a_cell_is_bounded_and_is_not_code(save, cell):
    good = "A lens;['lens']\n"
    table = read(save(f"text;aspects\n{good * 2}A lens;{cell}\n"))
    assert (len(table), [row.line for row in table.set_aside]) == (2, [4])


@pytest.mark.parametrize(
    ("start", "line"),
    [("", "lens O\n"), ("", "T1\tPositive 0 1\ta\n"), ("a####a=O\n" * 2, "a"), ("[ASP]a[ASP]\n" * 2, "a")],
    ids=["conll", "brat", "word-tags", "inline"],
)
def test_an_endless_sentence_or_document_is_refused(save, monkeypatch, start, line):
    monkeypatch.setattr(limits, "LINE", 3000)
    with pytest.raises(DataError, match="limit of 3,000"):
        read(save(start + line * 4000))


def test_spans_cannot_multiply_a_text():
    text = "a" * (limits.SPANS + 1)
    table = read([{"text": text, "label": spans} for spans in ([[0, 1, "pos"]] * len(text), [[0, len(text), "pos"]])])
    assert [row.reason[-9:] for row in table.set_aside] == ["of 10,000", "far apart"]


def test_a_json_object_that_must_be_read_whole_has_a_limit(save, monkeypatch):
    path = save('{\n"1": {"sentence": "' + "good lens " * 50_000 + '",\n"term": "lens", "polarity": "positive"}\n}')
    assert len(read(path)) == 1
    monkeypatch.setattr(limits, "JSON_DOCUMENT", 400)
    with pytest.raises(DataError, match="limit of 400"):
        read(path)
