"""Tables, however they were saved."""

import io
import json
import sys
import zipfile
from datetime import datetime

import pytest
import xlsxwriter

from bertcl.core.errors import DataError
from bertcl.core.example import Example
from bertcl.core.review import Review
from bertcl.data import as_examples, read, stream, stream_texts
from bertcl.data.audit import conflicts, doubts

CLEAN = (
    'text,aspect,label\n"The café’s lens is sharp, really.",lens,positive\nBad battery life.,battery life,negative\n'
)
EXAMPLES = [
    Example("The café’s lens is sharp, really.", "lens", "positive"),
    Example("Bad battery life.", "battery life", "negative"),
]
DICTS = [{"text": e.text, "aspect": e.aspect, "label": e.label} for e in EXAMPLES]
CHINESE = "文本,方面,标签\n包装很丑，效果很好,包装,负面\n包装很丑，效果很好,效果,正面\n"


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return path


def with_labels(*labels):
    return [(f"Lens number {number}.", "Lens", label) for number, label in enumerate(labels)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "gb18030"])
def test_encodings_give_the_same_examples(save, encoding):
    assert list(read(save(CLEAN.encode(encoding)))) == EXAMPLES


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-le", "gb18030"])
def test_chinese_names_labels_and_encodings(save, encoding):
    text = "包装很丑，效果很好"
    assert list(read(save(CHINESE.encode(encoding)))) == [
        Example(text, "包装", "negative"),
        Example(text, "效果", "positive"),
    ]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("A instalação é fácil e a ligação também", "cp1252"),
        ("Boa ligação", "cp1252"),
        ("Die Größe paßt", "cp1252"),
        ("배터리가 정말 오래가고 화면도 아주 선명해서 마음에 들어요", "euc-kr"),
        ("Экран очень хороший, но батарея быстро садится и это плохо для такого дорогого телефона", "cp1251"),
    ],
)
def test_a_guessed_encoding_is_right_and_is_mentioned(save, text, encoding):
    table = read(save(f"text;aspect\n{text};x\n".encode(encoding)))
    assert table[0].text == text
    assert "--encoding" in table.notes[0]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le", "utf-32"])
def test_the_only_accent_may_be_far_into_the_file(save, encoding):
    table = read(
        save(("text,aspect\n" + "A fine screen at this price.,screen\n" * 9000 + "It’s a café,it\n").encode(encoding))
    )
    assert (len(table), table[-1].text) == (9001, "It’s a café")


def test_one_nul_does_not_make_a_file_utf16(save):
    assert read(save("text,aspect\nGood\0 lens,lens\n")).encoding == "utf-8"


def test_valid_utf8_is_never_taken_for_anything_else_and_the_option_overrides_a_guess(save):
    table = read(save("text,aspect\n😍😍░▒▓ Ã©,x\n"))
    assert (table[0].text, table.encoding, table.notes) == ("😍😍░▒▓ Ã©", "utf-8", [])
    table = read(save("text,aspect\nDobrý řidič,x\n".encode("cp1250")), encoding="cp1250")
    assert (table[0].text, table.notes) == ("Dobrý řidič", [])


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n,,\n"),
        "Reviews\nExported 2024, by Ann\n\n" + CLEAN,
        CLEAN.replace("text,aspect,label", "Sentence,Aspect Term,POLARITY"),
        CLEAN.replace("positive", " POS ").replace("negative", "Neg."),
        CLEAN.replace("positive", "+").replace("negative", "-"),
        CLEAN.replace("positive", "+1").replace("negative", "-1.0"),
        CLEAN.replace("Bad battery life.,battery life", " Bad\xa0battery life. ,battery\xa0life\xa0"),
        "sep=;\ntext;aspect;label\nThe café’s lens is sharp, really.;lens;1\nBad battery life.;battery life;-1\n",
        "text\taspect\tlabel\t\nThe café’s lens is sharp, really.\tlens\tpos\nBad battery life.\tbattery life\tneg\t\t",
        'label, aspect, text\npos, lens, "The café’s lens is sharp, really."\nneg, battery life, "Bad battery life."',
        CLEAN.replace("positive\n", "positive\n\ufefftext,aspect,label\n"),
        json.dumps(DICTS),
        json.dumps(DICTS, indent=2),
        "\n\n".join(map(json.dumps, DICTS)),
        "\n".join(json.dumps(row, indent=2) for row in DICTS),
        json.dumps({"version": 1, "data": DICTS}),
        json.dumps(dict(enumerate(DICTS)), indent=4),
        json.dumps({name: [row[name] for row in DICTS] for name in DICTS[0]}),
        json.dumps({name: {index: row[name] for index, row in enumerate(DICTS)} for name in DICTS[0]}),
        json.dumps([{"text": e.text, "aspects": [{"term": e.aspect, "polarity": e.label}]} for e in EXAMPLES]),
    ],
)
def test_ways_of_saving_give_the_same_examples(save, content):
    table = read(save(content))
    assert (list(table), table.set_aside) == (EXAMPLES, [])


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode("utf-16"))))
    assert list(read("-")) == EXAMPLES


def test_frames_datasets_and_lists(tmp_path):
    import datasets
    import pandas as pd
    import polars as pl

    pl.DataFrame(DICTS).write_parquet(tmp_path / "rows")
    dataset = datasets.Dataset.from_list(DICTS)
    tuples = [tuple(row.values()) for row in DICTS]
    sources = [DICTS, EXAMPLES, tuples, pd.DataFrame(DICTS), pl.DataFrame(DICTS), dataset, dataset.with_format("numpy")]
    for source in [*sources, dataset.class_encode_column("label"), [tuples[0], DICTS[1]], [DICTS[0], EXAMPLES[1]]]:
        assert list(read(source)) == as_examples(source) == EXAMPLES
    assert list(read(tmp_path / "rows")) == EXAMPLES
    gaps = pd.DataFrame({"text": ["Good lens.", None], "aspect": ["lens", "zoom"], "label": [2.0, float("nan")]})
    assert list(read(gaps.convert_dtypes())) == list(read(gaps)) == [Example("Good lens.", "lens", "2")]


def test_workbook_with_a_cover_sheet_a_title_and_numbers(tmp_path):
    rows = [[], ["Reviews"], ["id", "Text", "Aspect", "Label"], [7, "Good lens.", "lens", 1], [8, "Bad 5", 5, -1]]
    path = workbook(tmp_path / "book.xlsx", Cover=[["Made by Ann"]], Data=rows, Old=[["text", "aspect"], ["a b", "b"]])
    table = read(path)
    assert list(table) == [Example("Good lens.", "lens", "positive"), Example("Bad 5", "5", "negative")]
    assert table.lines == [4, 5]
    assert "--sheet" in table.notes[0]
    assert repr(next(stream(path)).columns["id"]) == "7"
    assert list(read(path, sheet="Old")) == [Example("a b", "b")]


def test_an_error_cell_of_a_newer_excel_costs_only_its_row(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "old.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["text", "", "Good lens."])
        sheet.write_column("B1", ["aspect", "zoom", "lens"])
        sheet.write_formula("A2", "=A1", None, "#N/A")
    with zipfile.ZipFile(tmp_path / "old.xlsx") as old, zipfile.ZipFile(tmp_path / "new.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"#N/A", b"#SPILL!"))
    table = read(tmp_path / "new.xlsx")
    assert (list(table), [row.line for row in table.set_aside]) == ([Example("Good lens.", "lens")], [2])


def test_quoted_line_breaks_and_stray_spaces_keep_the_offsets_right(save):
    path = save('text,aspect,from,to\r\n"  Good.\r\nSharp lens ",lens,15,19\r\n  Sharp lens,lens,6,10\r\n')
    assert list(read(path)) == [
        Example("Good.\nSharp lens", "lens", None, 12, 16),
        Example("Sharp lens", "lens", None, 6, 10),
    ]
    assert read(path).lines == [2, 4]
    assert next(stream(path)).example == Example("  Good.\r\nSharp lens ", "lens", None, 15, 19)


def test_setfit_ordinal_picks_the_occurrence():
    (example,) = read([{"text": "lens and lens", "span": "lens", "label": "neutral", "ordinal": 1}])
    assert (example.start, example.end) == (9, 13)


@pytest.mark.parametrize("delimiter", ",\t")
def test_a_stray_quote_does_not_swallow_the_rows_after_it(save, delimiter):
    texts = ['"Great lens', "Fine lens", '"So-called" lens', 'A 5" lens']
    content = "text,aspect,label\n" + "".join(f"{text},lens,pos\n" for text in texts)
    assert [example.text for example in read(save(content.replace(",", delimiter)))] == texts


def test_quotes_that_happen_to_pair_across_tsv_rows(save):
    assert len(read(save('text\taspect\n"Great lens\tlens\nThe screen is 5"\tscreen\n'))) == 2


def test_a_short_row_keeps_its_quoted_delimiter(save):
    assert list(read(save('text,aspect,label\n"Sharp, small lens",lens\n'))) == [Example("Sharp, small lens", "lens")]


def test_each_unused_row_is_accounted_for(save):
    rows = [
        "Good lens.,lens,pos",
        ",lens,pos",
        "#NAME?,lens,neg",
        "Odd.,lens,conflict",
        "Hi.,,",
        "Hm.,,pos",
        "Ok.,lens,",
    ]
    path = save("\n".join(["text,aspect,label", *rows, "Good, cheap lens,lens,pos"]))
    table = read(path)
    assert (len(table), table.bare) == (1, ["Hi."])
    assert [(row.line, row.reason[:20], row.broken) for row in table.set_aside] == [
        (3, "empty text", True),
        (4, "text is the spreadsh", True),
        (5, "labelled conflict", False),
        (7, "empty aspect", True),
        (8, "no label", False),
        (9, "more cells than the ", True),
    ]
    assert [row.line for row in stream(path)] == list(range(2, 10))
    assert [row.line for row in stream(path) if row.example] == [2, 5, 8]


def test_a_bad_json_line_costs_only_itself(save):
    good = json.dumps(DICTS[0])
    path = save("\n".join(['{"text": "cut', good, "[1]", '{"text": "\\ud83d", "aspect": "a"}', "{}", good]))
    assert [bool(row.example) for row in stream(path)] == [False, True, False, False, False, True]


def test_a_json_key_that_first_appears_late_is_still_read():
    rows = [{"text": "Good lens.", "aspect": "lens"}] * 600 + [DICTS[1]]
    assert read(rows).labelled() == [EXAMPLES[1]]


def test_a_json_array_longer_than_one_chunk(save):
    assert list(read(save(json.dumps(DICTS * 3000)))) == EXAMPLES * 3000


def test_learning_stops_above_five_percent_broken_but_not_for_conflict():
    good, broken = with_labels(*["pos"] * 19), [("", "lens", "pos")]
    assert len(read(good + broken).labelled()) == len(read(good + with_labels(*["conflict"] * 9)).labelled()) == 19
    with pytest.raises(DataError, match=r"(?s)2 of the 21 rows.*empty text \(lines 20, 21\)"):
        read(good + broken * 2).labelled()
    with pytest.raises(DataError, match="No row"):
        read(with_labels(None)).labelled()


@pytest.mark.parametrize("numbers", [(0, 1, 2), (0, 1), (-1, 1, 2)])
def test_other_numbers_are_never_guessed_to_be_polarities(numbers):
    table = read(with_labels(*numbers))
    assert [example.label for example in table] == list(map(str, numbers))
    assert "--labels" in table.notes[0]


def test_a_mapping_names_the_numbers():
    table = read(with_labels(0, 1.0, "2"), labels={0: "neg", 1: "neutral", 2: "positive"})
    assert ([example.label for example in table], table.notes) == (["negative", "neutral", "positive"], [])


def test_other_label_sets_are_kept_and_only_typos_are_noted():
    assert read(with_labels("Bug", "1 star", "2 star", "very negative", "negative")).notes == []
    (note,) = read(with_labels("positive", "postive")).notes
    assert '--labels "postive=positive"' in note


def test_a_table_with_no_header_names_the_options_that_read_it(save):
    path = save("positive\tlens\t5:9\tGood lens, really.\nnegative\tzoom\t4:8\tBad zoom.\n")
    with pytest.raises(
        DataError, match="--no-header --text-column 4 --aspect-column 2 --label-column 1 --start-column 3"
    ):
        read(path)
    assert read(path, text=4, aspect="2", label=1, start=3)[0] == Example(
        "Good lens, really.", "lens", "positive", 5, 9
    )


def test_unknown_columns_can_be_named_or_numbered(save):
    path = save(CLEAN.replace("text,aspect,label", "Said,About,Verdict"))
    assert list(read(path, text="said", aspect="About", label="verdict")) == EXAMPLES
    assert list(read(path, text=1, aspect=2, label=3)) == EXAMPLES


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("review,comment,aspect\na,b,c", {}, "could both be the text.*--text-column"),
        ("text,aspect,label,label\na,b,c,d", {}, "could both be the label"),
        ("text,thing,verdict\nGood lens.,lens,positive", {}, "--aspect-column"),
        ("said,about\nGood lens.,lens", {}, "'said', 'about'.*--text-column"),
        (CLEAN, {"label": "stars"}, "--label-column is 'stars', but the columns are 'text'"),
        (CLEAN, {"encoding": "klingon"}, "no encoding 'klingon'"),
        (CLEAN, {"format": "yaml"}, "--format takes"),
        (CLEAN, {"delimiter": "::"}, "--delimiter takes"),
        (" \n", {}, "is empty"),
        ('[{"text": "a", "aspect": "a"}, {"text": ', {}, "item 2"),
        (b"\x1f\x8b\x08\x00", {}, "compressed"),
        (b"PK\x03\x04 cut short", {}, "damaged"),
        (b"PAR1 cut short", {}, "damaged"),
        (b"%PDF-1.4\n1 0 obj", {}, "a PDF"),
        (rb"{\rtf1\ansi Good lens.}", {}, "RTF"),
        ("Good lens .####lens is good\n", {}, "neither a list of tuples"),
        (b"\x7fELF" + bytes(40), {}, "not text"),
    ],
)
def test_a_refusal_names_the_file_and_the_cause(save, content, options, message):
    with pytest.raises(DataError, match=f"reviews.*{message}"):
        read(save(content), **options)


def test_a_missing_file_a_folder_and_a_mistyped_option(tmp_path):
    with pytest.raises(DataError, match=r"Cannot read .*missing"):
        read(tmp_path / "missing")
    with pytest.raises(DataError, match="folder"):
        read(tmp_path)
    with pytest.raises(TypeError, match="txet"):
        read(DICTS, txet="text")


def test_a_sheet_with_a_column_per_category(save):
    table = read(save("id,text,delivery,price,smell\n1,Late but cheap.,neg,pos,\n2,Hello.,,not mentioned,\n"))
    expected = [
        Example("Late but cheap.", "delivery", "negative", category="delivery"),
        Example("Late but cheap.", "price", "positive", category="price"),
    ]
    assert (list(table), table.categories, table.bare) == (expected, expected, ["Hello."])
    assert read(save("text,price\nCheap.,good\n"), categories=["price"])[0].label == "good"


def test_a_category_stands_in_for_a_missing_aspect(save):
    expected = [Example("Tasty.", "food quality", "positive", category="food quality")]
    assert list(read(save("text,category,polarity\nTasty.,FOOD#QUALITY,pos\n"))) == expected
    assert list(read(save("text,target,category,polarity\nTasty.,NULL,FOOD#QUALITY,pos\n"))) == expected


@pytest.mark.parametrize(
    ("name", "content", "columns"),
    [
        ("a.txt", "Review, after a month: good.\n\n  Bad, slow, loud. \n", {}),
        ("a.csv", "review\nReview, after a month: good.\n  Bad, slow, loud. \n", {}),
        ("a.csv", 'id,Review\n1,"Review, after a month: good."\n2,"  Bad, slow, loud. "\n', {"id": "1"}),
        ("a.json", '["Review, after a month: good.", "  Bad, slow, loud. "]', {}),
    ],
)
def test_whole_reviews_stream_unaltered(save, name, content, columns):
    rows = list(stream_texts(save(content, name)))
    assert rows == [Review("Review, after a month: good."), Review("  Bad, slow, loud. ")]
    assert rows[0].columns == columns


@pytest.mark.parametrize(
    "bad", [("", "lens"), ("Good.", " "), ("Good.",), "Good.", (5, "lens"), {"text": "Good."}, None]
)
def test_as_examples_names_the_bad_item(bad):
    for before in ([], [("Good lens.", "lens")], DICTS):
        with pytest.raises(DataError, match=f"Item {len(before) + 1} "):
            as_examples([*before, bad])


def test_as_examples_leaves_the_text_alone_and_wants_a_list():
    assert as_examples([(" Good lens. ", "lens")]) == [Example(" Good lens. ", "lens")]
    assert as_examples([]) == []
    with pytest.raises(DataError, match="Put it in a list"):
        as_examples(DICTS[0])


def test_a_second_column_of_labels_is_mentioned(save):
    table = read(save("text,aspect,sentiment,label\nGood lens.,lens,positive,good\n"))
    assert table[0].label == "good"
    assert "not 'sentiment'" in table.notes[0]


@pytest.mark.parametrize(
    "content",
    [
        '[["label", "text", "aspect"], ["positive", "Sharp lens", "lens"]]',
        '{"columns": ["label", "text", "aspect"], "index": [0], "data": [["positive", "Sharp lens", "lens"]]}',
        "text,aspect,label\nSharp lens,lens,positive\nA lens,lens,N/A\n",
        "text,aspect,label,note\nSharp lens,lens,positive,\nGreat lens, really,lens,positive,\n,,,\n",
    ],
)
def test_no_stray_cell_becomes_a_label(tmp_path, content):
    (tmp_path / "rows").write_text(content)
    assert list(read(tmp_path / "rows")) == [Example("Sharp lens", "lens", "positive")]


def test_a_start_column_is_enough():
    (example,) = read([{"text": "lens and lens", "aspect": "lens", "start": 9}])
    assert (example.start, example.end) == (9, 13)


def test_a_number_that_no_date_can_hold_names_its_row(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row("A1", ["text", "aspect", "when"])
        sheet.write_row("A2", ["Good lens.", "lens"])
        sheet.write_number("C2", -1e15, book.add_format({"num_format": "yyyy-mm-dd"}))
    with pytest.raises(DataError, match=r"row 2 .* formatted as a date"):
        read(tmp_path / "book.xlsx")


def test_parquet_times_in_nanoseconds_need_no_pandas(tmp_path):
    import pyarrow as pa
    import pyarrow.parquet as pq

    when = pa.array([86_400 * 10**9 + 1001], pa.timestamp("ns"))
    pq.write_table(pa.table({"text": ["Good lens."], "when": when}), tmp_path / "rows")
    cell = next(stream_texts(tmp_path / "rows")).columns["when"]
    assert (type(cell), cell) == (datetime, datetime(1970, 1, 2, microsecond=1))


def test_what_pandas_makes_of_gaps_offsets_and_an_index():
    import pandas as pd

    for row in ({"text": pd.NA, "aspect": "lens"}, (pd.NA, "lens"), (float("nan"), "lens")):
        assert next(stream([row])).error == "empty text"
    (example,) = as_examples([Example("A lens", "lens", None, 2.0, 6.0)])
    assert (repr(example.start), repr(example.end)) == ("2", "6")
    assert as_examples([Example("A lens", "lens", None, float("nan"), pd.NA)]) == [Example("A lens", "lens")]
    assert as_examples(pd.DataFrame(DICTS).set_index("text")) == EXAMPLES
    with pytest.raises(DataError, match="a list of columns"):
        read(DICTS, categories="delivery,price")


def test_two_labels_for_one_text_and_aspect_are_named_with_their_rows():
    rows = [("Good lens.", "lens", "pos"), ("Bad zoom.", "zoom", "neg"), ("good  lens.", "Lens", "neg")]
    (warning,) = conflicts(read(rows))
    assert warning in doubts(read(rows))
    assert "'lens' in 'Good lens.': 'positive' on line 1, 'negative' on line 3" in warning
    text = "A sharp but heavy lens"
    both = [Example(text, "lens", "positive", opinion="sharp"), Example(text, "lens", "negative", opinion="heavy")]
    assert conflicts(read(both)) == []
