import csv
import json
import os
import random
import shutil
import zipfile
from datetime import UTC, date, datetime

import pyarrow.parquet as pq
import pytest
from python_calamine import CalamineWorkbook

from bertcl.core.errors import DataError
from bertcl.core.formulas import defuse, restore
from bertcl.data import stream
from bertcl.output.files import Outputs, new_folder, open_output
from bertcl.output.protected import require_own_names

SUFFIXES = [".csv", ".tsv", ".xlsx", ".jsonl", ".json", ".parquet"]
TEXTS = ["=1+1", "+ good", "-bad", "@home", "\t=1", "'=1", "{=1}", "<r>x</r>", "https://example.com", "包装很丑", "007"]
TEXTS += ["Nice room;=1+1;x", "a;'=b", "a\n-2+3"]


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


def test_a_workbook_keeps_dates_and_long_ids(tmp_path):
    cells = {"day": date(2024, 3, 1), "id": 12345678901234567, "n": 3}
    (row,) = stream(write(tmp_path / "out.xlsx", [{"text": "a", "aspect": "a", **cells}]))
    assert row.columns == cells | {"id": "12345678901234567"}


@pytest.mark.parametrize("text", ["word " * 7000, "😀" * 20_000], ids=["letters", "emoji"])
def test_what_is_too_long_for_a_workbook_goes_on_in_further_columns_and_sheets(tmp_path, monkeypatch, text):
    monkeypatch.setattr("bertcl.output.writers._SHEET_ROWS", 2)
    path = write(tmp_path / "out.xlsx", [{"text": each, "id": n} for n, each in enumerate(["a", "b", text])])
    book = CalamineWorkbook.from_path(path)
    (heading, *short), (again, (start, number, *rest)) = (
        book.get_sheet_by_name(n).to_python() for n in book.sheet_names
    )
    assert heading == again and heading[:3] == ["text", "id", "text (part 2)"]
    assert [row[:3] for row in short] == [["a", 0, ""], ["b", 1, ""]]
    assert (start + "".join(rest), number) == (text, 2)


@pytest.mark.parametrize("suffix", [".csv", ".tsv"])
@pytest.mark.parametrize("delimiter", ",;|\t")
def test_no_formula_appears_wherever_a_spreadsheet_splits_the_lines(tmp_path, suffix, delimiter):
    formulas = ["=1+1", " =A1", '"=1+1"', "+1+1", "-2+3", "@SUM(A1)", "-cmd|'/c calc'!A0"]
    texts = [f"Nice room{split}{formula}{split}x" for split in ",;|\t\n" for formula in formulas]
    path = write(tmp_path / f"out{suffix}", [{"id": 1, "text": text} for text in texts])
    with path.open(encoding="utf-8-sig", newline="") as file:
        cells = [cell for row in csv.reader(file, delimiter=delimiter) for cell in row]
    assert [cell for cell in cells if cell.lstrip(' "').startswith(tuple("=+-@"))] == []


def test_a_list_in_a_review_is_quoted_and_not_changed(tmp_path):
    path = write(tmp_path / "out.csv", [{"text": "Pros:\n- pay (mostly), -5 stars"}, {"text": "a;b"}, {"text": ""}])
    assert path.read_bytes().decode("utf-8-sig") == 'text\r\n"Pros:\n- pay (mostly), -5 stars"\r\n"a;b"\r\n""\r\n'


def test_any_cell_is_restored():
    chance = random.Random(0)
    cells = ["".join(chance.choices("'\" ,;|\t\n=+-@(a1", k=chance.randrange(8))) for _ in range(20_000)]
    assert [cell for cell in cells if restore(defuse(cell)) != cell] == []


@pytest.fixture(params=["attributes", "no attributes"])
def any_system(request, monkeypatch):
    if request.param == "no attributes":
        for name in ("setxattr", "getxattr"):
            monkeypatch.delattr(os, name, raising=False)


@pytest.mark.usefixtures("any_system")
def test_only_an_unedited_output_or_an_empty_file_is_replaced(tmp_path):
    (path := tmp_path / "old" / "out.jsonl").parent.mkdir()
    path.touch()
    for number in range(3):
        write(path, [{"n": number}])
    path = path.parent.rename(tmp_path / "moved") / path.name
    before = write(path, [{"n": 3}]).stat()
    path.write_text('{"n": 4}\n')
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    with pytest.raises(DataError, match=r"has been edited.*delete it first"), open_output(path):
        pytest.fail("the work started")
    assert path.read_text() == '{"n": 4}\n'


@pytest.mark.parametrize("edited", ["a.csv", "b.csv"])
def test_an_output_that_is_saved_during_the_work_is_kept_and_costs_no_other(tmp_path, edited):
    with pytest.raises(DataError, match="has been edited"), Outputs() as outputs:
        for name in ("a.csv", "b.csv"):
            outputs.enter_context(open_output(tmp_path / name)).write({"text": "new"})
        (tmp_path / edited).write_text("mine")
    assert sorted(path.read_text("utf-8-sig") for path in tmp_path.glob("*.csv")) == ["mine", "text\nnew\n"]


def test_a_killed_runs_draft_is_removed_and_a_living_ones_is_not(tmp_path):
    with open_output(tmp_path / "living.csv") as writer:
        (living,) = tmp_path.glob("*.partial")
        shutil.copytree(living, tmp_path / ".bertcl-killed.partial")
        write(tmp_path / "next.csv", [])
        assert list(tmp_path.glob("*.partial")) == [living]
        writer.write({"text": "a"})
    assert (tmp_path / "living.csv").read_text("utf-8-sig") == "text\na\n"


@pytest.mark.skipif(os.name != "posix", reason="Windows has no modes")
@pytest.mark.parametrize("mode", [0o700, 0o770])
def test_a_file_or_folder_that_is_replaced_keeps_its_mode_and_group(tmp_path, mode):
    (folder := tmp_path / "folder").mkdir()
    file, group = write(tmp_path / "out.csv", []), 1 if os.getuid() == 0 else os.getgroups()[-1]
    for path in (folder, file):
        os.chown(path, -1, group)
        path.chmod(mode)
    with new_folder(folder) as draft:
        assert draft.stat().st_mode & 0o777 == mode
        (draft / "a").touch()
    write(file, [{"text": "a"}])
    assert {(path.stat().st_mode & 0o777, path.stat().st_gid) for path in (folder, file)} == {(mode, group)}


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
    with pytest.raises(DataError, match=message), open_output(*require_own_names([tmp_path / name], source, None, "-")):
        pytest.fail("the work started")
