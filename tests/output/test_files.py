import csv
import json
import zipfile
from datetime import UTC, date, datetime

import pyarrow.parquet as pq
import pytest

from bertcl.data import open_output, stream
from bertcl.errors import DataError

SUFFIXES = [".csv", ".tsv", ".xlsx", ".jsonl", ".json", ".parquet"]
TEXTS = ["=1+1", "+ good", "-bad", "@home", "\t=1", "'=1", "{=1}", "<r>x</r>", "https://example.com", "包装很丑", "007"]


def write(path, rows, **options):
    with open_output(path, **options) as writer:
        for row in rows:
            writer.write(row)
    return path


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_text_reads_back_as_it_was(tmp_path, suffix):
    path = write(tmp_path / f"out{suffix}", [{"text": text, "aspect": "a"} for text in TEXTS])
    assert [row.text for row in stream(path)] == TEXTS
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_column_that_first_appears_late_is_kept(tmp_path, suffix):
    path = write(tmp_path / f"out{suffix}", [{"text": "a", "aspect": "a"}, {"text": "b", "aspect": "b", "id": "x"}])
    assert list(stream(path))[1].columns == {"id": "x"}


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_no_rows_still_make_a_file(tmp_path, suffix):
    assert write(tmp_path / f"out{suffix}", [], columns=["text", "aspect"]).is_file()


def test_csv_opens_in_excel_with_no_live_formula(tmp_path):
    path = write(tmp_path / "out.csv", [{"=name": cell} for cell in ("=1+1", "@a", "-2+3", " =1", "-1", -1e-9, "丑")])
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    cells = [cell for (cell,) in csv.reader(path.read_text(encoding="utf-8-sig").splitlines())]
    assert cells == ["'=name", "'=1+1", "'@a", "'-2+3", "' =1", "-1", "-1e-09", "丑"]


def test_a_workbook_has_no_formula_or_link(tmp_path):
    with zipfile.ZipFile(write(tmp_path / "out.xlsx", [{"text": text} for text in TEXTS])) as archive:
        sheet = archive.read("xl/worksheets/sheet1.xml")
    assert b"=1+1" in sheet
    assert b"</f>" not in sheet
    assert b"hyperlink" not in sheet


def test_a_workbook_keeps_dates_and_long_ids_and_refuses_to_cut_a_text(tmp_path):
    cells = {"day": date(2024, 3, 1), "id": 12345678901234567, "n": 3}
    (row,) = stream(write(tmp_path / "out.xlsx", [{"text": "a", "aspect": "a", **cells}]))
    assert row.columns == cells | {"id": "12345678901234567"}
    with pytest.raises(DataError, match="does not fit"):
        write(tmp_path / "out.xlsx", [{"text": "a" * 40_000}])


def test_parquet_types_fit_every_row(tmp_path):
    moment = datetime(2024, 3, 1, 12, 30)
    rows = [
        {"late": None, "mixed": 1, "number": 1, "when": moment, "zoned": moment.replace(tzinfo=UTC), "huge": 2**70},
        {"late": 0.5, "mixed": "a", "number": 2.5, "when": ""},
    ]
    assert pq.read_table(write(tmp_path / "out.parquet", rows)).to_pydict() == {
        "late": [None, 0.5],
        "mixed": ["1", "a"],
        "number": [1.0, 2.5],
        "when": [moment, None],
        "zoned": [moment.replace(tzinfo=UTC), None],
        "huge": [str(2**70), None],
    }


def test_json_lines_are_strict_and_hold_no_raw_control_character(tmp_path):
    line = write(tmp_path / "out.jsonl", [{"a": float("nan"), "b": "\x1b\x9b\u2028丑"}]).read_text(encoding="utf-8")
    assert json.loads(line) == {"a": None, "b": "\x1b\x9b\u2028丑"}
    assert line.rstrip("\n").isprintable()


def test_an_interruption_leaves_the_old_file_and_nothing_else(tmp_path):
    path = write(tmp_path / "out.jsonl", [{"old": 1}])
    with pytest.raises(KeyboardInterrupt), open_output(path) as writer:
        writer.write({"new": 2})
        raise KeyboardInterrupt
    assert json.loads(path.read_text(encoding="utf-8")) == {"old": 1}
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("in.csv", "also the input"),
        ("linked.csv", "also the input"),
        ("missing/out.csv", "does not exist"),
        ("folder.csv", "is a folder"),
        ("out.doc", r"\.csv"),
    ],
)
def test_a_bad_path_is_refused_on_entry(tmp_path, name, message):
    source = write(tmp_path / "in.csv", [{"text": "a"}])
    (tmp_path / "linked.csv").hardlink_to(source)
    (tmp_path / "folder.csv").mkdir()
    with pytest.raises(DataError, match=message), open_output(tmp_path / name, inputs=[source, None, "-"]):
        pytest.fail("the work started")
