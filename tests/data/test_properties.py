"""What is written in any format reads back equal, and no bytes at all give a traceback."""

import csv
import io
import json
from dataclasses import asdict, replace
from pathlib import Path
from xml.sax.saxutils import escape, quoteattr

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bertcl.core.errors import DataError
from bertcl.core.example import POLARITIES, Example
from bertcl.data import describe_reviews, read, stream, stream_texts
from bertcl.data.audit import audit
from bertcl.output.files import open_output

CASES = [path.read_bytes() for path in sorted((Path(__file__).parent / "cases").iterdir())]

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=20)

words = st.text(st.sampled_from("abcXYZ019éñ包装好😀'\",;|&<>=+-\\/.{[#"), min_size=1, max_size=6).filter(
    lambda w: "##" not in w
)


@st.composite
def examples(draw):
    before, after = draw(st.lists(words, max_size=3)), draw(st.lists(words, max_size=3))
    aspect = " ".join(draw(st.lists(st.text("abé包", min_size=1, max_size=4), min_size=1, max_size=3)))
    start = sum(len(word) + 1 for word in before)
    text = " ".join([*before, aspect, *after])
    return Example(text, aspect, draw(st.sampled_from(POLARITIES)), start, start + len(aspect))


tables = st.lists(examples(), min_size=1, max_size=5)


def as_csv(rows, delimiter=","):
    file = io.StringIO()
    header = ["text", "aspect", "label", "start", "end"]
    csv.writer(file, delimiter=delimiter).writerows([header, *([getattr(e, name) for name in header] for e in rows)])
    return file.getvalue()


def as_semeval(rows):
    sentences = (
        f"<sentence><text>{escape(e.text)}</text><aspectTerms><aspectTerm term={quoteattr(e.aspect)} "
        f'polarity="{e.label}" from="{e.start}" to="{e.end}"/></aspectTerms></sentence>\n'
        for e in rows
    )
    return f"<sentences>\n{''.join(sentences)}</sentences>"


def as_tuples(rows):
    def indexes(e):
        return list(range(e.text.count(" ", 0, e.start), e.text.count(" ", 0, e.end) + 1))

    return "".join(f"{e.text}####{[(indexes(e), [-1], e.label[:3].upper())]}\n" for e in rows)


WRITERS = {
    "csv": as_csv,
    "semicolons": lambda rows: as_csv(rows, ";"),
    "tsv": lambda rows: as_csv(rows, "\t"),
    "json": lambda rows: json.dumps([asdict(e) for e in rows], indent=1),
    "jsonl": lambda rows: "\n".join(json.dumps(asdict(e), ensure_ascii=False) for e in rows),
    "semeval": as_semeval,
    "placeholder": lambda rows: "".join(
        f"{e.text[: e.start]}$T${e.text[e.end :]}\n{e.aspect}\n{e.label}\n" for e in rows
    ),
    "tuples": as_tuples,
}


def as_hu_liu(rows):
    return "".join(f"{e.aspect}[{'+' if e.label == 'positive' else '-'}2]##{e.text}\n" for e in rows)


@pytest.mark.parametrize("name", WRITERS)
@seeded
@given(rows=tables, encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_text_formats_read_back_equal(save, name, rows, encoding):
    assert list(read(save(WRITERS[name](rows).encode(encoding)))) == rows


@seeded
@given(tables)
def test_hu_liu_reads_back_equal(save, rows):
    rows = [replace(e, label=e.label.replace("neutral", "negative"), start=None, end=None) for e in rows]
    assert list(read(save(as_hu_liu(rows)))) == rows


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".jsonl", ".parquet"])
@seeded
@given(rows=tables)
def test_our_own_output_reads_back_equal(save, suffix, rows):
    path = save("", f"out{suffix}")
    with open_output(path) as writer:
        for row in rows:
            writer.write(asdict(row))
    assert list(read(path)) == rows


@st.composite
def damaged_files(draw):
    written = st.builds(
        lambda write, rows: write(rows).encode(), st.sampled_from([*WRITERS.values(), as_hu_liu]), tables
    )
    content = bytearray(draw(written | st.sampled_from(CASES)))
    for _ in range(draw(st.integers(1, 4))):
        at = draw(st.integers(0, len(content)))
        content[at : at + draw(st.integers(0, 8))] = draw(st.binary(max_size=4))
    return bytes(content)


@settings(seeded, max_examples=300)
@given(st.binary(max_size=200) | damaged_files())
def test_any_bytes_give_examples_or_a_clear_error(save, content):
    path = save(content)
    try:
        assert all(row.text.strip() or row.error for row in stream_texts(path))
        describe_reviews(path)
        assert all(bool(row.example) != bool(row.error) for row in stream(path))
        table = read(path)
    except DataError as error:
        assert str(error).startswith(str(path))
    else:
        assert all(example.text and example.aspect for example in table)
        assert all(audit(table))
