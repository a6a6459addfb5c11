"""Exports that could be misread in silence: each is read rightly, or refused with the flag that reads it."""

import json
import logging
from pathlib import Path

import pytest
import xlsxwriter
from opendocument import save_ods

from bertcl.core.errors import DataError
from bertcl.data import describe_reviews, read, stream, stream_texts
from bertcl.data.folders import find_tables
from bertcl.data.reading import as_reviews
from bertcl.pipelines import analyze_file
from bertcl.pipelines.runner import Spool
from bertcl.report.quotes import Shown
from bertcl.report.reviews import _term

EXPORTS = Path(__file__).parent / "exports"
REVIEWS = ["The bed was firm and the shower was hot.", "Nice view, but the lift broke.", "Nobody answered the phone."]
LATE = "The parcel came nine days late."


def texts(source, **options):
    return [row.text for row in stream_texts(source, **options) if not row.error]


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return path


@pytest.mark.parametrize("sound", ["The room wasn’t clean.", "Très bon café, chambre étroite.", "房间很干净，床很舒服"])
@pytest.mark.parametrize("copies", [1, 3000])
def test_a_stray_byte_stops_the_reading_and_under_the_option_costs_one_character(save, sound, copies):
    path = save(f"text\n{f'{sound}{chr(10)}' * copies}".encode() + b"Nice caf\xe9 here.\n", "a.csv")
    with pytest.raises(DataError, match="--encoding utf-8"):
        texts(path)
    assert texts(path, encoding="utf-8") == [sound] * copies + ["Nice caf\ufffd here."]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Obsługa była bardzo miła, ale pokój był brudny i głośny przez całą noc.", "cp1250"),
        ("Oda çok küçüktü ve kahvaltı soğuktu, ayrıca çalışanlar ilgisizdi.", "cp1254"),
        ("It wasn’t clean, and “breakfast” cost £9½ – or €11.", "cp1252"),
        ("Half a star, or ½ of one, for this café.", "cp1252"),
    ],
)
def test_latin_code_pages_are_told_apart(save, text, encoding):
    assert texts(save(f'id,text\n1,"{text}"\n'.encode(encoding))) == [text]


def test_every_sheet_of_reviews_is_read_and_no_other(tmp_path):
    path = workbook(
        tmp_path / "year.xlsx",
        Totals=[["Month", "Reviews"], ["January", 2], ["February", 1]],
        January=[["Stars", "Review"], [5, REVIEWS[0]], [3, REVIEWS[1]]],
        February=[["February's guests"], ["Comment", "Stars"], [REVIEWS[2], 1]],
        March=[["Stars", "Review"], [4, "Fine"]],
        April=[["Stars", "Review"]],
        Notes=[["Who", "What"], ["Ann", "Check the totals before the meeting"]],
    )
    rows = [(row.text, row.columns["sheet"], row.columns["Stars"]) for row in stream_texts(path)]
    assert rows == [*zip([*REVIEWS, "Fine"], ["January", "January", "February", "March"], [5, 3, 1, 4], strict=True)]
    assert texts(path, sheet="February") == REVIEWS[2:]


def test_a_test_sheet_is_never_learned_with_its_training_sheet(tmp_path):
    rows = [["text", "aspect", "label"], [REVIEWS[0], "bed", "positive"]]
    with pytest.raises(DataError, match="--sheet"):
        read(workbook(tmp_path / "splits.xlsx", Train=rows, Test=rows))


def test_a_merged_cell_belongs_to_each_of_its_rows(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.merge_range("B2:C2", "Our shops")
        sheet.write_row("B3", ["Shop", "Review"])
        sheet.merge_range("B4:B6", "Leeds")
        sheet.write_column("C4", [REVIEWS[0], "", REVIEWS[1], REVIEWS[2]])
    assert [row.columns["Shop"] for row in stream_texts(tmp_path / "book.xlsx")] == ["Leeds", "Leeds", ""]


def test_an_opendocument_sheet_is_read(tmp_path):
    save_ods(tmp_path / "upload", ["review", *REVIEWS])
    assert (texts(tmp_path / "upload"), describe_reviews(tmp_path / "upload").format) == (REVIEWS, "ods")


@pytest.mark.parametrize(("header", "above"), [("feedback,store", 31), ("feedback,store", 1), ("said,store", 31)])
def test_a_row_of_known_words_under_other_rows_is_no_header(save, header, above):
    said = [f"Till number {number} had a long queue" for number in range(above)]
    rows = [header, *(f"{text},Walmart" for text in said), "Comment,Target", f"{LATE},Costco"]
    assert texts(save("\n".join(rows), "a.csv")) == [*said, "Comment", LATE]


@pytest.mark.parametrize("name", ["a.csv", "a.txt"])
@pytest.mark.parametrize("options", [{}, {"text": 1}, {"text": "column 1"}])
@pytest.mark.parametrize("first", ["Excellent", "Why so slow?", "Great content", "Nice, clean room", "Loud. " * 40])
def test_plain_reviews_never_lose_the_first(save, name, options, first):
    assert texts(save("\n".join([first, *REVIEWS]), name), **options) == [first, *REVIEWS]


@pytest.mark.parametrize("heading", ["Customer feedback", "guest_words", "What could we improve?"])
def test_a_lone_heading_is_no_review(save, heading):
    assert [text.removeprefix("Cons: ") for text in texts(save("\n".join([heading, *REVIEWS]), "a.csv"))] == REVIEWS


@pytest.mark.parametrize("name", ["a.csv", "a.txt"])
def test_a_table_with_no_header_offers_columns_that_read_all_of_it(save, name):
    said = ["The lid rattles " * 20, "Too loud", "Fine"]
    path = save("".join(f"{who}\t{text}\n" for who, text in zip(("Ann", "Bo", "Cy"), said, strict=True)), name)
    with pytest.raises(DataError, match="--no-header --text-column 2") as refusal:
        texts(path)
    assert texts(path, text=refusal.value.columns[1]) == said


def test_rows_that_are_passed_over_still_count(save):
    path = save(f"id,text\n1,{REVIEWS[0]}\nid,text\n2,{LATE}\n,\n\n3,{REVIEWS[2]}\n", "a.csv")
    assert [review.row for review in stream_texts(path)] == [1, 3, 6]


def test_a_file_is_parsed_once_and_its_last_notes_are_told(save, caplog):
    calls = []

    def counted(source, **options):
        calls.append(source)
        return stream_texts(source, **options)

    caplog.set_level(logging.INFO, "bertcl")
    total = (rows := Spool()).read(counted, EXPORTS / "same-review-id-repeated.csv", {})
    assert (len([*rows, *rows]), total, rows.usable, len(calls)) == (120, 60, 49, 1)
    assert "11 × a second copy" in caplog.text


def test_a_folders_later_files_tell_their_notes_and_rows_keep_their_numbers(tmp_path, model_dir, caplog):
    (folder := tmp_path / "in").mkdir()
    (folder / "a.csv").write_text(f"id,text\n1,{LATE}\nid,text\n2,{LATE}\n")
    (folder / "b.csv").write_bytes("id,text\n3,The café wasn’t clean.\n".encode("cp1252"))
    caplog.set_level(logging.INFO, "bertcl")
    analyze_file(model_dir, folder, out=tmp_path / "out.csv")
    assert "b.csv: it was read as cp1252" in caplog.text
    written = stream_texts(tmp_path / "out.csv", text="text", every_row=True)
    assert {row.columns["review_number"] for row in written} == {"1", "3", "4"}


def test_spaces_after_the_commas_of_a_table_with_unknown_headings_are_dropped(save):
    assert texts(save(f'nr, Said\n1, "{REVIEWS[1]}"\n2, {LATE}\n', "a.csv")) == [REVIEWS[1], LATE]


def test_a_path_given_to_a_model_tells_its_notes(caplog):
    caplog.set_level(logging.INFO, "bertcl")
    assert sum(not each.error for each in as_reviews(EXPORTS / "company-rows-in-thread.csv")) == 3
    assert "3 × written by the company" in caplog.text


@pytest.mark.parametrize("column", ["term", "topic", "feature", "target"])
def test_a_column_that_no_text_holds_is_not_the_aspect(save, column):
    rows = [f'Title {n},"{text}",Autumn 202{n}' for n, text in enumerate(REVIEWS)]
    path = save("\n".join([f"title,review,{column}", *rows]), "a.csv")
    info = describe_reviews(path)
    assert (info.has_aspects, info.text_columns) == (False, ("title", "review"))
    with pytest.raises(DataError, match=f'-column "{column}"'):
        next(stream(path))
    assert next(stream(path, aspect=column)).aspect == "Autumn 2020"


def test_a_queue_named_like_an_aspect_leaves_reviews_whole(save):
    assert not describe_reviews(save(f"text,topic\n{LATE},Delivery\n{REVIEWS[2]},Support\n")).has_aspects


def test_a_review_that_is_exported_again_counts_once(save):
    path = EXPORTS / "same-review-id-repeated.csv"
    assert (len(texts(path)), len(texts(path, every_row=True))) == (49, 60)
    assert texts(save("review_id,text,likes\n7,Good,1\n7,Good,2\n8,Good,1\n")) == ["Good"] * 2
    assert texts(save("product_id,text\n7,Good\n7,Good\n")) == ["Good"] * 2
    assert texts(save("id,text,by\n7,Good,Ann\n7,Good,Bo\n7,Good,Bo\n")) == ["Good"] * 2


def test_a_title_that_is_cut_from_the_body_is_dropped():
    rows = list(stream_texts(EXPORTS / "title-cut-with-ellipsis.csv"))
    assert [row.text == row.columns["review_text"] for row in rows] == [True] * 4 + [False]


def test_a_verdict_is_no_part_of_a_review():
    assert describe_reviews(EXPORTS / "verdict-column.csv").text_columns == ("ReviewText",)


def test_the_companys_prose_is_read_only_when_it_is_named():
    with pytest.raises(DataError, match=r'company.*--text-column "Resolution"'):
        texts(EXPORTS / "agent-resolution.csv")
    assert texts(EXPORTS / "agent-resolution.csv", text="Resolution")[0].startswith("We sent")


def test_the_companys_rows_are_left_out(save, command):
    rows = stream_texts(EXPORTS / "company-rows-in-thread.csv")
    assert [row.error for row in rows] == [None, "written by the company"] * 3
    assert texts(save(f"author_type,text\nCustomer,{LATE}\nAgent,Sorry about that.\n")) == [LATE]
    assert texts(save(f"role,text\nEngineer,{LATE}\nAgent,Poor pay.\n")) == [LATE, "Poor pay."]
    shown = command("check", "--reviews", EXPORTS / "company-rows-in-thread.csv", "--every-row", "--json")
    assert json.loads(shown.out)["empty"] == 0


def test_a_handle_is_no_topic():
    shown = Shown("@ExampleCoHelp slow router", keep_personal=False)
    assert [_term(shown, place) for place in ((0, 14), (8, 14), (20, 26))] == ["", "", "router"]


def test_a_reply_inside_a_review_is_set_beside_it():
    rows = list(stream_texts(EXPORTS / "reply-inside-the-text.csv"))
    assert [row.text for row in rows] == ["The soup was delicious.", "The steak was tough.", "Nice terrace."]
    assert rows[2].columns["review_reply"].endswith("that evening.")


@pytest.mark.parametrize(
    ("after", "is_reply"),
    [
        (" Response from the owner 2 weeks ago Sorry!", True),
        ("\nReply from Acme Ltd\nSorry!", True),
        ("\n\nDeveloper Response: Sorry!", True),
        (" Owner's reply (May 2025): Sorry!", True),
        (" Response from the owner was rude.", False),
        (" I got this response from the owner: go away.", False),
    ],
)
def test_only_a_sites_own_heading_starts_a_reply(after, is_reply):
    assert texts([{"text": LATE + after}]) == [LATE if is_reply else LATE + after]


def test_reviews_that_are_listed_in_a_cell_are_refused():
    nested = [{"about": LATE, "reviews": [{"text": text} for text in REVIEWS]}]
    for source in EXPORTS / "reviews-listed-in-a-cell.csv", nested:
        with pytest.raises(DataError, match="are lists"):
            texts(source)


def test_a_column_of_numbers_shows_a_table_though_its_commas_have_spaces(save):
    content = f'Who, Score, Said\nR1, 6, {LATE}\nR2, 7,"{REVIEWS[1]}"\nR3, 5, {REVIEWS[2]}\n'
    assert texts(save(content, "a.csv")) == [LATE, *REVIEWS[1:3]]


def test_sound_utf_8_is_never_called_damaged(save):
    assert texts(save(f"id,text\n1,\x1b[32m{LATE}\x1b[0m\n", "a.csv")) == [f"\x1b[32m{LATE}\x1b[0m"]


def test_a_folder_of_json_files_is_read_but_not_json_beside_tables(tmp_path):
    (first := tmp_path / "may.json").touch()
    assert find_tables(tmp_path) == ([first], [])
    (second := tmp_path / "june.ods").touch()
    assert find_tables(tmp_path) == ([second], [first])
