import pytest

from bertcl import read
from bertcl.serve import Limits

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


def test_an_error_names_the_users_file_and_an_option_mends_it(client):
    content = "when,what\nmonday,superb\n"
    assert upload(client, content, name="export.csv")["detail"].startswith("export.csv: ")
    assert upload(client, content, text="what")["rows"][0]["text"] == "superb"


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
