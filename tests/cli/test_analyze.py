import csv
import json
import re
import subprocess
import sys

import opinions
import pytest
from tiny import save_rows, tiny_model, toy_rows
from typer.testing import CliRunner

from bertcl import BertclError, Example, Model
from bertcl.cli import app
from bertcl.cli.findings import say_findings
from bertcl.data import stream_texts
from bertcl.output.files import replacing
from bertcl.pipelines.journal import open_journal

REVIEWS = """id,Month,Review,label,input_label,end
007,May,  the lens is great. the zoom is awful,a,b,c
008,May,,a,b,c
009,June,😀. the lens is awful,a,b,c
010,June,\u200e,a,b,c
"""


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "reviews.csv").write_text(REVIEWS, encoding="utf-8")
    return tmp_path / "reviews.csv"


def run(*arguments, status=0, **options):
    result = CliRunner().invoke(app, ["analyze", *map(str, arguments)], catch_exceptions=False, **options)
    assert result.exit_code == status
    return result


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def table(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))


def test_one_text_gets_the_librarys_answer(model_dir):
    (expected,) = Model.open(model_dir).analyze("the lens is great", "cameras")
    arguments = (model_dir, "--text", "the lens is great", "--domain", "cameras")
    (row,) = json_lines(run(*arguments, "--json").stdout)
    assert row == json.loads(json.dumps(expected.to_json()))
    assert list(row["aspects"][0]) == ["aspect", "start", "end", "label", "scores"]
    assert "lens [4:8]" in run(*arguments).stdout
    assert run(*arguments, "--min-confidence", 1).stdout.startswith("unsure")


def test_a_line_for_each_review_with_its_other_cells(model_dir, file):
    result = run(model_dir, file, "--json")
    rows = json_lines(result.stdout)
    assert [(row["id"], row.get("error"), bool(row["aspects"])) for row in rows] == [
        ("007", None, True),
        ("008", "empty text", False),
        ("009", None, True),
        ("010", None, False),
    ]
    assert all(row["text"][each["start"] : each["end"]] == each["aspect"] for row in rows for each in row["aspects"])
    assert [rows[0][name] for name in ("input_input_label", "input_label", "input_end")] == ["a", "b", "c"]
    assert "1 of 4 rows have no answer" in result.stderr


def test_a_table_has_a_row_for_each_aspect_and_for_each_review_without_one(model_dir, file):
    out = file.with_name("out.csv")
    reviews = json_lines(run(model_dir, file, "--domain", "cameras", "--out", out, "--json").stdout)
    rows = table(out)
    assert [(row["id"], row["aspect"]) for row in rows] == [
        (review["id"], each["aspect"]) for review in reviews for each in review["aspects"] or [{"aspect": ""}]
    ]
    assert [(row["review_number"], row["error"]) for row in rows if not row["aspect"]] == [
        ("2", "empty text"),
        ("4", ""),
    ]
    assert float(rows[0]["score_positive"]) == reviews[0]["aspects"][0]["scores"]["positive"]
    assert sorted(path.name for path in file.parent.iterdir()) == ["out.csv", "reviews.csv"]


def test_with_no_complaint_no_table_of_zeros_is_printed(capsys):
    reviews = [("The [lid] is {+great}.", {"shop": shop}) for shop in ("York", "Leeds") * 12]
    say_findings(opinions.findings(reviews, by="shop").summary())
    _, *lines = capsys.readouterr().out.splitlines()
    assert lines[0] == "No complaint was found in 24 reviews." and not re.search(r"\b0\b", " ".join(lines))


def test_findings_are_printed_or_written(model_dir, file):
    printed = run(model_dir, file, "--domain", "cameras", "--by", "month").stdout
    assert "\ncomplaints " in printed and re.search(r"\nJune +2 +50%", printed)
    wanted = ("--findings", "f.html", "--findings", "f.csv", "--findings", "f.xlsx")
    assert run(model_dir, file, "--domain", "cameras", "--by", "month", "--out", "o.jsonl", *wanted).stdout == printed
    assert run(model_dir, file, "--domain", "cameras", "--out", "alone.jsonl").stdout == ""
    rows = table(file.with_name("f.csv"))
    assert [sum(int(row[name]) for row in rows) for name in ("negative in Month: June", "negative")] == [1, 2]
    assert [row.text for row in stream_texts("f.xlsx", text="topic", sheet="topics")] == [row["topic"] for row in rows]
    assert "Main problems</h2>" in file.with_name("f.html").read_text(encoding="utf-8")


def test_the_summary_the_terminal_and_the_output_agree_on_merged_topics(model_dir, file, monkeypatch):
    marked = ["The [delivery] was {-slow}.", "[Delivery] was {-late}.", "The [courier] was {-late}.", "{-Awful}."]
    known = {each.text: each for each in map(opinions.analysed, marked)}
    monkeypatch.setattr(Model, "analyze", lambda self, given, **_: [known[each.text] for each in given])
    monkeypatch.setattr(Model, "embed", staticmethod(opinions.embed))
    content = "text,sent,rating\n" + "".join(f"{text},3/{n}/2025,{n}\n" for n, text in enumerate(known, 1))
    result = run(model_dir, "-", "--summary", "s.json", "--date", "sent", "--date-order", "mdy", input=content)
    summary = json.loads(file.with_name("s.json").read_text(encoding="utf-8"))
    assert [(each["topic"], each["negative"]) for each in summary["topics"]] == [("Late delivery", 3)]
    assert summary["trend"]["last"] == "2025-03-04" and "\n".join(summary["headlines"]) in result.stdout
    assert "Add --stars rating" in result.stderr
    run(model_dir, "-", "--out", "o.csv", input=content)
    assert [row["topic"] for row in table(file.with_name("o.csv"))] == ["Late delivery"] * 3 + [""]


def test_topics_are_kept_from_week_to_week_and_alerts_set_the_status(model_dir, file, monkeypatch):
    late, leak, burn = marked = "The [delivery] was {-late}.", "It {-leaks}.", "It {!scalded me}."
    known = {each: opinions.analysed(each) for each in marked}
    monkeypatch.setattr(
        Model, "analyze", lambda self, rows, **_: [row.answered(known[row.columns["as"]]) for row in rows]
    )
    monkeypatch.setattr(Model, "embed", staticmethod(opinions.embed))

    def week(reviews, *options, status=0):
        file.write_text("id,text,as\n" + "".join(f"{n},{known[it].text},{it}\n" for n, it in enumerate(reviews)))
        return run(model_dir, file, "--text-column", "text", *options, status=status)

    week([late] * 30, "--save-topics", "t.csv", "--summary", "last.json", "--alert")
    (sheet := file.with_name("t.csv")).write_text(
        sheet.read_text("utf-8").replace("Late delivery", "Couriers"), "utf-8"
    )
    given = "--topics", "t.csv", "--baseline", "last.json"
    assert "Couriers" in week([late] * 28, *given, "--alert").stdout
    worse = [late] * 15 + [leak] * 15 + [burn]
    assert re.search(r"Leaks \(new\) +15 +0% +worse 48%", week(worse, *given).stdout)
    result = week(worse, *given, "--json", "--alert", status=1)
    topics = [each["opinions"][0]["topic"] for each in json_lines(result.stdout)]
    assert topics[:30] == ["Couriers"] * 15 + ["Leaks"] * 15
    assert re.findall(r"Alert: (.*?)[:,].* See rows? (\d+)", result.stderr) == [
        ("1 report of a danger", "31"),
        ("A new problem", "16"),
    ]
    rows = json_lines(week([late, leak], "--aspects", "shipping", "--json").stdout)
    assert [each["opinions"][0]["topic"] for each in rows] == ["shipping", None]
    with pytest.raises(BertclError, match="no review to look at"):
        week([], *given, "--alert")
    for options in ("--summary", "last.json"), ("--save-topics", "t.csv"), ("--aspects", "price"):
        with pytest.raises(BertclError, match=r"also the input|both name the topics"):
            week(worse, *given, *options)


def test_personal_data_quotes_and_empty_tables_stay_off_the_terminal(model_dir, file, monkeypatch):
    marked = ["The [refund] {-never reached ann@example.com}.", "The [lid] is {+great}\u202e\u200f."]
    known = {each.text: each for each in map(opinions.analysed, marked)}
    monkeypatch.setattr(Model, "analyze", lambda self, given, **_: [known[each.text] for each in given])
    monkeypatch.setattr(Model, "embed", staticmethod(opinions.embed))
    complaint, praise = (f"text\n{text}\n" for text in known)
    assert "never reached [e-mail]" in run(model_dir, "-", input=complaint).stdout
    assert "ann@example.com" in run(model_dir, "-", "--keep-personal", input=complaint).stdout
    assert "never" not in run(model_dir, "-", "--no-quotes", input=complaint).stdout
    assert "most complained about" not in run(model_dir, "-", input=praise).stdout
    line = run(model_dir, "-", "--json", input=praise).stdout
    assert line.isascii() and json.loads(line)["text"] in known


def test_without_a_model_the_ready_one_answers(command, model_dir, file, monkeypatch):
    monkeypatch.setattr("bertcl.ready.folder", lambda _: model_dir)
    labelled = save_rows(file.with_name("labelled.csv"), toy_rows(count=8))
    for name, *rest in (
        ("analyze", file, "--json"),
        ("analyze", "--text", "the lens is great"),
        ("predict", labelled),
        ("predict", "--text", "the lens is great", "--aspect", "lens"),
        ("eval", labelled),
    ):
        assert command(name, *rest).out == command(name, model_dir, *rest).out != ""
    assert "Give a FILE" in command("analyze", model_dir, status=2).err
    assert "not both" in command("analyze", file, "--text", "good", status=2).err
    assert "There is no model in" in command("analyze", "typo", "--text", "good", status=2).err


def test_a_file_of_broken_rows_still_gets_its_output(model_dir, file):
    file.write_text("id,text\n1,\n2,#N/A\n")
    run(model_dir, file, "--out", "o.csv", "--findings", "f.html")
    assert [bool(row["error"]) for row in table(file.with_name("o.csv"))] == [True, True]
    assert "2 more rows could not be read" in file.with_name("f.html").read_text(encoding="utf-8")


def test_categories(encoder_dir, file):
    names = {"lens": "optics", "zoom": "optics", "flash": "light", "battery": "power", "screen": "display"}
    rows = [Example(row.text, names[row.aspect], row.label, category=names[row.aspect]) for row in toy_rows()]
    tiny_model("model", encoder_dir).learn("cameras", rows, epochs=1)
    run("model", file, "--aspects", "power, optics,power", "--out", "o.csv", "--findings", "f.html")
    first, second, broken, *_ = table(file.with_name("o.csv"))
    assert (first["aspect"], second["aspect"], first["start"], broken["id"]) == ("power", "optics", "", "008")
    assert sum(float(value) for name, value in first.items() if name.startswith("score_")) == pytest.approx(1)
    with pytest.raises(BertclError, match="no category 'price'"):
        run("model", file, "--aspects", "price", "--out", "p.csv")
    assert not list(file.parent.glob("p.csv*"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Give a FILE"),
        (["--text", " "], "empty text"),
        (["reviews.csv", "--text", "Review"], "--text-column"),
        (["reviews.csv", "--out", "reviews.csv"], "also the input"),
        (["reviews.csv", "--findings", "reviews.csv"], "also the input"),
        (["reviews.csv", "--out", "a.csv", "--findings", "a.csv"], "same file"),
        (["reviews.csv", "--findings", "missing/a.html"], "does not exist"),
        (["reviews.csv", "--findings", "a.pdf"], r"\.html for a page"),
        (["reviews.csv", "--by", "product"], "Choose one of 'id', 'Month'"),
        (["reviews.csv", "--by", "Month", "--json"], "Add --findings"),
        (["reviews.csv", "--date", "Month"], "'May' is not a date"),
        (["reviews.csv", "--stars", "label"], "'a' is not a rating"),
        (["reviews.csv", "--summary", "a.csv"], "summary is JSON"),
        (["reviews.csv", "--aspects", " ,"], "takes categories"),
        (["missing.csv", "--out", "a.csv"], "Cannot read"),
    ],
)
def test_mistakes_are_reported_before_the_model_is_opened(file, arguments, message):
    with pytest.raises(BertclError, match=message):
        run("no-such-model", *arguments)
    assert list(file.parent.iterdir()) == [file]


class TestResuming:
    ARGUMENTS = ("reviews.csv", "--domain", "cameras", "--out", "out.jsonl", "--findings", "page.html")

    @pytest.fixture
    def asked(self, file, monkeypatch):
        """The size of each batch that reaches the model. Ten reviews make three, and the third is interrupted."""
        file.write_text("text\n" + "".join(f"{row.text} {n}\n" for n, row in enumerate(toy_rows(count=10))))
        sizes, real = [], Model.analyze

        def counting(self, texts, **options):
            sizes.append(len(texts))
            if len(sizes) == 3:
                raise KeyboardInterrupt
            return real(self, texts, **options)

        monkeypatch.setattr("bertcl.pipelines.runner._ROWS_AT_ONCE", 4)
        monkeypatch.setattr(Model, "analyze", counting)
        return sizes

    def test_only_the_rest_is_analysed_and_the_output_is_the_same(self, model_dir, file, asked):
        outputs = [file.with_name("out.jsonl"), file.with_name("page.html")]
        with replacing(outputs[0]) as draft:
            draft.write_text("last week's")
        run(model_dir, *self.ARGUMENTS, status=130)
        assert outputs[0].read_text() == "last week's" and not outputs[1].exists()
        assert "after 8 reviews" in run(model_dir, *self.ARGUMENTS).stderr
        assert asked[3:] == [2]
        assert sorted(path.name for path in file.parent.iterdir()) == ["out.jsonl", "page.html", "reviews.csv"]
        resumed = [path.read_bytes() for path in outputs]
        run(model_dir, *self.ARGUMENTS)
        assert [path.read_bytes() for path in outputs] == resumed

    def test_an_edited_review_is_analysed_again(self, model_dir, file, asked):
        run(model_dir, *self.ARGUMENTS, status=130)
        file.write_text(file.read_text().replace(" 5\n", " five\n"))
        run(model_dir, *self.ARGUMENTS)
        assert asked[3:] == [4, 2]

    def test_another_option_starts_afresh(self, model_dir, asked):
        run(model_dir, *self.ARGUMENTS, status=130)
        assert "from the top" in run(model_dir, *self.ARGUMENTS, "--min-confidence", 1).stderr
        assert asked[3:] == [4, 4, 2]

    def test_another_revision_starts_afresh(self, model_copy, asked):
        run(model_copy, *self.ARGUMENTS, status=130)
        Model.open(model_copy).pin("hotels")
        run(model_copy, *self.ARGUMENTS)
        assert asked[3:] == [4, 4, 2]

    def test_after_a_process_dies_without_cleaning_up(self, model_dir, file, asked):
        dying = """if True:
            import os
            from bertcl.cli import main
            from bertcl.pipelines import journal, runner
            answer = journal.Journal.answer
            journal.Journal.answer = lambda self, texts: os._exit(9) if len(self) == 2 else answer(self, texts)
            runner._ROWS_AT_ONCE = 4
            main()"""
        assert subprocess.run([sys.executable, "-c", dying, "analyze", model_dir, *self.ARGUMENTS]).returncode == 9
        assert not file.with_name("out.jsonl").exists()
        run(model_dir, *self.ARGUMENTS)
        assert asked == [2]
        assert len(json_lines(file.with_name("out.jsonl").read_text())) == 10
        assert not list(file.parent.glob("*.partial"))

    def test_a_retry_under_another_name_goes_on_too(self, model_dir, file, asked):
        run(model_dir, *self.ARGUMENTS, status=130)
        run(model_dir, "--text", "another review", "--domain", "cameras", "--out", "other.csv")
        assert "after 8 reviews" in run(model_dir, "reviews.csv", "--domain", "cameras", "--out", "retry.csv").stderr
        assert asked[3:] == [1, 2]
        assert not list(file.parent.glob("*journal"))

    def test_a_journal_in_use_or_damaged_is_refused_and_kept(self, model_dir, file):
        path = file.with_name("out.jsonl.bertcl-journal")
        with open_journal(file.with_name("out.jsonl"), None, None):
            with pytest.raises(BertclError, match="Another run"):
                run(model_dir, *self.ARGUMENTS)
            assert path.exists()
        path.write_text("something else")
        with pytest.raises(BertclError, match="start afresh"):
            run(model_dir, *self.ARGUMENTS)
        assert path.read_text() == "something else"
