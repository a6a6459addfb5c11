import json
from dataclasses import replace
from datetime import date, datetime
from pathlib import Path

import opinions
import pytest
from python_calamine import CalamineWorkbook
from shared_data import DATA, needs_data

from bertcl import Model, read
from bertcl.data import stream_texts
from bertcl.serve import Limits

CASES = Path(__file__).parents[1] / "data" / "cases"
EXPECTED = json.loads((CASES / "expected.json").read_bytes())
SEMEVAL = """<sentences><sentence><text>lens and lens</text><aspectTerms>
<aspectTerm term="lens" polarity="positive" from="9" to="13"/></aspectTerms></sentence></sentences>"""


def upload(client, content, **options):
    return client.post("/v1/read", content=content, params=options).json()


@pytest.mark.parametrize("kind", ["csv", "tsv", "xlsx", "json", "jsonl", "parquet"])
def test_what_is_written_reads_back(client, tmp_path, kind):
    sheet = {"format": kind, "columns": ["text", "aspect", "shop"], "rows": [["=1+1, “好” lens", "lens", "@north"]]}
    content = client.post("/v1/write", json=sheet).content
    (tmp_path / "file").write_bytes(content)
    assert [example.text for example in read(tmp_path / "file")] == ["=1+1, “好” lens"]
    found = upload(client, content)
    assert (found["kind"], found["columns"]) == ("aspects", ["shop"])
    assert [[row["text"], row["aspect"], *row["cells"]] for row in found["rows"]] == sheet["rows"]


def test_a_csv_cell_is_never_a_formula(client):
    response = client.post("/v1/write", json={"columns": ["=a", "n"], "rows": [["=SUM(A1)", -1.5]]})
    assert response.content.decode("utf-8-sig") == "'=a,n\r\n'=SUM(A1),-1.5\r\n"


def test_an_annotated_file_keeps_its_offsets(client):
    (row,) = upload(client, SEMEVAL)["rows"]
    assert row["item"] == {"text": "lens and lens", "aspect": "lens", "start": 9, "end": 13}


@pytest.mark.parametrize("content", ["id,review\n1,the lens is great\n", "text,aspect\nthe lens is great,\n"])
def test_a_file_without_aspects_is_whole_reviews(client, content):
    found = upload(client, content)
    assert (found["kind"], [row["text"] for row in found["rows"]]) == ("reviews", ["the lens is great"])


def test_a_bad_row_keeps_its_place_and_a_long_id_its_digits(client):
    lines = [r'{"text": "\ud83d", "aspect": "a", "id": NaN}', '{"text": "b", "aspect": "b", "id": 9007199254740993}']
    bad, good = upload(client, "\n".join(lines))["rows"]
    assert bad["item"] is None
    assert "half of a Unicode character" in bad["error"]
    assert good["cells"] == ["9007199254740993"]


def test_an_error_names_the_users_file_and_its_columns_and_an_option_mends_it(client):
    content = "a,b,c\n1,good,lens\n"
    refusal = upload(client, content, name="../my export.csv", header=True)
    assert (refusal["detail"].split(": ")[0], refusal["columns"]) == ("../my export.csv", ["a", "b", "c"])
    assert upload(client, content, text=["b", "c"])["rows"][0]["text"] == "good\nlens"


def test_a_long_heading_can_be_chosen_and_a_bad_option_is_not_blamed_on_json(client):
    question = "How was your stay " * 20 + "today?"
    assert upload(client, f"id,{question}\n1,good\n", text=question, header=True)["rows"][0]["text"] == "good"
    assert "JSON" not in upload(client, "text\ngood\n", header="perhaps")["detail"]


def test_limits_on_rows_and_on_one_text(start, model):
    client = start(model, limits=Limits(file_rows=2, body_bytes=100))
    assert "more than 2 rows" in upload(client, "text,aspect\na,a\nb,b\nc,c\n")["detail"]
    short, long = upload(client, f"id,text\n1,short\n2,{'long ' * 30}\n")["rows"]
    assert short["error"] is None
    assert "too long" in long["error"]


def test_a_long_number_is_written_with_all_its_digits(client):
    rows = [["a", "a", 2**62 + 1], ["b", "b", 0.5]]
    written = client.post("/v1/write", json={"format": "parquet", "columns": ["text", "aspect", "id"], "rows": rows})
    assert upload(client, written.content)["rows"][0]["cells"] == [str(2**62 + 1)]


@pytest.mark.parametrize("name", EXPECTED)
def test_each_case_is_read_as_the_library_reads_it(client, name):
    paths = [CASES / name, *[CASES / "brat.txt"] * (name == "brat.ann")]
    found = client.post("/v1/read", params={"name": name}, files=[("files", p.read_bytes()) for p in paths]).json()
    if rows := EXPECTED[name].get("rows"):
        assert found["kind"] == "aspects"
        items = [row["item"] for row in found["rows"] if row["item"]]
        assert [[item["text"], item["aspect"]] for item in items] == [row[:2] for row in rows]
    else:
        assert found["kind"] == "reviews"
        assert [row["text"] for row in found["rows"]] == [row.text for row in stream_texts(paths[0])]


@needs_data
@pytest.mark.parametrize("name", ["employers.csv", "memory-cards.csv", "phones.csv"])
def test_a_real_export_is_read_whole(client, name):
    found = upload(client, (path := DATA / "raw" / name).read_bytes(), name=name)
    assert found["kind"] == "reviews"
    assert [row["text"] for row in found["rows"]] == [row.text for row in stream_texts(path)]


def report(client, content, form, given=(), **options):
    """Read, answer and write a file of reviews, as the page does."""
    items = [row["item"] for row in upload(client, content)["rows"]]
    answers = client.post("/v1/analyze", json={"items": list(filter(None, items)), "vectors": True}).json()
    analyses = (each | {"vectors": its} for each, its in zip(answers["analyses"], answers["vectors"], strict=True))
    lines = "".join(json.dumps(item and next(analyses)) + "\n" for item in items)
    files = {"files": content.encode(), "answers": lines.encode()} | dict(given)
    return client.post("/v1/report", params={"kind": "reviews", "form": form} | options, files=files)


def test_findings_take_a_topic_sheet_and_a_baseline(start, model_dir):
    known = {each.text: each for each in map(opinions.analysed, ["Es {-tropft}.", "The [delivery] was {-late}."])}
    leak = known["Es tropft."]  # Only its vector says what it is about.
    known[leak.text] = replace(leak, opinions=(replace(leak.opinions[0], vector=opinions.embed(["leaks"])[0]),))
    client = start(model := Model.open(model_dir))
    model.analyze, model.embed = lambda texts, *_, **__: [known[each] for each in texts], opinions.embed
    last, week = ("review\n" + "Es tropft.\n" * count + "The delivery was late.\n" * (40 - count) for count in (4, 30))
    sheet = report(client, last, "topics").text
    assert "Leaks,Es tropft,complaint" in sheet
    given = {
        "topics": ("mine.csv", "topic,example\nCouriers,late delivery\nPuddles,leaks"),
        "baseline": report(client, last, "summary").content,
    }
    (alert,) = report(client, week, "summary", given).json()["alerts"]
    assert (alert["kind"], alert["topic"], len(alert["reviews"])) == ("worse", "Puddles", 30)
    assert report(client, week, "csv", given).text.count("Puddles") == 30
    for name in given:
        refusal = report(client, week, "summary", {name: ("wrong.csv", "a,b\n1,2")})
        assert refusal.status_code == 422 and refusal.json()["detail"].startswith("wrong.csv")


def test_a_workbook_has_numbers_and_dates_but_keeps_ids_as_text(client, tmp_path):
    cells = {"stars": "4.5", "day": "2024-03-01", "at": "2024-03-01 09:30", "zip": "01234", "id": "1234567890123456"}
    cells |= {"code": "2024-13-01", "mixed": "7", "version": "4.10"}
    content = f"review,{','.join(cells)}\nthe lens is great,{','.join(cells.values())}\nthe lens is poor,,,,,,,x,4.1\n"
    (path := tmp_path / "answers.xlsx").write_bytes(report(client, content, "xlsx").content)
    row = dict(zip(*CalamineWorkbook.from_path(path).get_sheet_by_index(0).to_python()[:2], strict=True))
    typed = {"stars": 4.5, "day": date(2024, 3, 1), "at": datetime(2024, 3, 1, 9, 30)}
    assert {name: row[name] for name in cells} == cells | typed


def test_a_long_review_makes_a_table_of_a_like_size(client):
    table = report(client, f"id,review\n1,{'the room is great. ' * 1000}\n", "csv").content
    assert table.count(b"\n") > 500
    assert len(table) < 300_000


@pytest.mark.parametrize("lines", [b"", b"null\nnull\n", b"{}\n"])
def test_answers_that_are_not_the_files_are_refused(client, lines):
    files = {"files": b"id,review\n1,the lens is great\n", "answers": lines}
    response = client.post("/v1/report", params={"kind": "reviews"}, files=files)
    assert (response.status_code, "one line for each row" in response.json()["detail"]) == (422, True)
