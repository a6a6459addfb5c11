"""What we assume of shells, spreadsheets and file systems."""

import errno
import json
import math
import os
import stat
import subprocess
import sys
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import typer.core
from output.test_files import write
from tiny import save_rows, toy_rows

from bertcl import DataError, Model, ModelError
from bertcl.cluster import find_tables
from bertcl.data import stream
from bertcl.output.writers import write_workbook
from bertcl.store import Folder

posix_only = pytest.mark.skipif(os.name != "posix", reason="it simulates a POSIX system's faults")


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("learn . rows.csv --domain x", "holds other files"),
        ("learn typo rows.csv --domain hotels --update", "no model in typo to update"),
        ("learn rows.csv model --domain x", "Did you mean model rows.csv"),
        ("predict rows.csv model", "comes before FILE"),
        ("analyze rows.csv model", "comes before FILE"),
        ("eval rows.csv model", "comes before FILE"),
        ("info rows.csv", "That is a file"),
        ("rollback typo", "no model in typo"),
        ("rollback model --to 2", "from revision 2. Choose one of: 0, 1"),
    ],
)
def test_the_message_names_the_cause(command, tmp_path, model_copy, monkeypatch, typed, message):
    monkeypatch.chdir(tmp_path)
    save_rows(tmp_path / "rows.csv", toy_rows())
    assert message in command(*typed.split(), status=2).err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["model", "rows.csv"]


def test_a_revision_may_be_a_numeral(model_copy):
    assert Model.open(model_copy, revision="1").revision == 1
    with pytest.raises(ModelError, match="cannot be 'last'"):
        Model.open(model_copy).rollback("last")


def test_a_tilde_that_no_shell_expanded(command, tmp_path, model_copy, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    save_rows(tmp_path / "rows.csv", toy_rows(count=3))
    command("analyze", "~/model", "~/rows.csv", "--out=~/out.csv")
    assert len(list(stream("~/out.csv"))) >= 3
    assert "also the input" in command("eval", "~/model", "~/rows.csv", "--wrong=~/rows.csv", status=2).err


def test_on_windows_a_text_is_not_expanded(command, model_dir, monkeypatch):
    class Windows:
        name = "nt"

        def __getattr__(self, name):
            return getattr(os, name)

    monkeypatch.setattr(typer.core, "os", Windows())
    monkeypatch.setenv("PRICE", "1")
    said = command("predict", model_dir, "--text", "lens at $PRICE", "--aspect", "lens", "--json")
    assert json.loads(said.out)["text"] == "lens at $PRICE"


@pytest.mark.parametrize("row", [{"x" * 40_000: 1}, dict.fromkeys(map(str, range(16_385)))], ids=["heading", "columns"])
def test_a_workbook_refuses_a_heading_that_it_would_cut(tmp_path, row):
    with pytest.raises(DataError, match="does not fit"):
        write(tmp_path / "out.xlsx", [row])
    with pytest.raises(DataError, match="does not fit"):
        write_workbook(tmp_path / "findings.xlsx", {"topics": (list(row), [row])})
    assert not list(tmp_path.iterdir())


def test_a_workbook_keeps_the_first_days_of_1900_and_a_full_cell(tmp_path):
    cells = {"day": date(1900, 1, 1), "moment": datetime(1900, 1, 1, 12), "march": date(1900, 3, 1)}
    (row,) = stream(write(tmp_path / "out.xlsx", [{"text": "😀" * 16_383, "aspect": "a", **cells}]))
    assert (len(row.text), row.columns) == (16_383, cells | {"day": "1900-01-01", "moment": "1900-01-01 12:00:00"})


FULL_DISK = """
import gc, resource, signal, sys
from bertcl.output.files import open_output
from bertcl.core.errors import DataError
import xlsxwriter
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
for rows, room in (1, 100), (1, 2000), (2000, 50_000), (2000, 1000):
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, resource.getrlimit(resource.RLIMIT_FSIZE)[1]))
    try:
        with open_output(sys.argv[1]) as writer:
            writer.write_all({"n": n} for n in range(rows))
    except DataError as error:
        print(error)
    gc.collect()
"""


@posix_only
def test_a_workbook_with_no_room(tmp_path):
    done = subprocess.run([sys.executable, "-c", FULL_DISK, tmp_path / "out.xlsx"], capture_output=True, text=True)
    assert (done.stdout.count("Cannot write"), done.stderr, list(tmp_path.iterdir())) == (4, "", [])


def test_columns_pass_through_from_parquet_to_parquet(command, tmp_path, model_dir):
    passed = {
        "price": [Decimal("1.10"), Decimal("1234.50"), None],
        "when": [datetime(2024, month, 1, tzinfo=ZoneInfo("Europe/Paris")) for month in (1, 7, 9)],
        "raw": [b"\xff\x00", b"", None],
        "ratio": [math.inf, -math.inf, 0.5],
        "hour": [time(1, 2), None, None],
        "wait": [timedelta(days=2), None, None],
        "tags": [["a"], [], None],
        "shop": [{"id": 1}, {"id": 2}, None],
    }
    given = pa.table({"text": ["the lens is great"] * 3, "aspect": ["lens"] * 3} | passed)
    pq.write_table(given, source := tmp_path / "in.parquet")
    command("predict", model_dir, source, "--out", out := tmp_path / "out.parquet")
    assert pq.read_table(out, columns=list(passed)).equals(pq.read_table(source, columns=list(passed)))


def test_parquet_takes_cells_of_no_one_type_as_text(tmp_path):
    rows = [{"a": [1], "b": {}, "c": "\ud800", "d": date(2024, 1, 2)}, {"a": ["x"], "d": datetime(2024, 1, 2, 3)}]
    assert pq.read_table(write(tmp_path / "out.parquet", rows)).to_pydict() == {
        "a": ["[1]", '["x"]'],
        "b": ["{}", None],
        "c": ["\ufffd", None],
        "d": [datetime(2024, 1, 2), datetime(2024, 1, 2, 3)],
    }


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".jsonl"])
def test_infinities_and_bytes_survive_in_other_formats(tmp_path, suffix):
    (row,) = stream(write(tmp_path / f"out{suffix}", [{"text": "a", "aspect": "a", "x": -math.inf, "raw": b"\xff"}]))
    assert (float(row.columns["x"]), row.columns["raw"]) == (-math.inf, "/w==")


@posix_only
def test_a_folder_that_cannot_be_synced_can_be_changed(model_copy, monkeypatch):
    def sync(descriptor):
        if stat.S_ISDIR(os.fstat(descriptor).st_mode):
            raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(os, "fsync", sync)
    Model.open(model_copy).pin("hotels")
    assert Model.open(model_copy).domain("hotels").pinned


@posix_only
@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOLCK])
def test_without_flock_there_is_still_one_writer_at_a_time(model_copy, monkeypatch, code):
    def flock(*_):
        raise OSError(code, os.strerror(code))

    (model_copy / ".lock").write_bytes(b"")
    monkeypatch.setattr("fcntl.flock", flock)
    model = Model.open(model_copy)
    model.pin("hotels")
    with Folder(model_copy).writing(), pytest.raises(ModelError, match=r"Another process.*delete .*\.writer"):
        model.pin("cameras")
    model.pin("cameras")
    assert model.revision == 4


@posix_only
def test_a_folder_is_read_whole_and_once_whatever_links_and_workbooks_it_has(tmp_path):
    (tmp_path / "may").mkdir()
    tables = [write(tmp_path / "may" / name, [{"text": "a"}]) for name in ("a.csv", "b.xlsx", "c.jsonl")]
    (tmp_path / "may" / "~$b.xlsx").touch()
    (tmp_path / "latest").symlink_to("may")
    (tmp_path / "newest.csv").symlink_to("may/a.csv")
    assert find_tables(tmp_path) == (tables, [])
