"""One labelled sentence, as each labelling tool and each of the field's layouts writes it."""

import json

import pytest

from bertcl.core.errors import DataError
from bertcl.core.example import Example
from bertcl.core.review import Analysis, Aspect, Opinion, Prediction
from bertcl.data import InputRow, read, stream, stream_texts
from bertcl.output.labelstudio import open_tasks

TEXT = "The zoom lens is sharp but too dear"
LENS = Example(TEXT, "zoom lens", "positive", 4, 13)
SHARP = Example(TEXT, "zoom lens", "positive", 4, 13, None, "sharp", 17, 22)
DEAR = Example(TEXT, "general", "negative", None, None, "general", "too dear", 27, 35)
PLACELESS = Example(TEXT, "zoom lens", "positive")


def row(**cells):
    return json.dumps([{"text": TEXT} | cells])


def span(name, start, end, tag, kind="labels"):
    return {"id": name, "type": kind, "value": {"start": start, "end": end, "text": TEXT[start:end], kind: [tag]}}


def task(*annotations, key="text", **data):
    made = [each if isinstance(each, dict) else {"result": each} for each in annotations]
    return {"id": 1, "data": {key: TEXT} | data, "annotations": made}


def conll(*tags):
    return "".join(f"{word}{tag}\n" for word, tag in zip(TEXT.split(), [*tags, *[tags[0]] * 5], strict=True))


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(task([span("a", 4, 13, "Positive")], key="review_in_full")),
        json.dumps([task([span("a", 4, 13, "Aspect"), span("a", 4, 13, "Positive", "choices")])]),
        json.dumps([task([span("a", 0, 3, "Negative")], [span("a", 4, 13, "pos")], {"was_cancelled": True})]),
        json.dumps([task({"ground_truth": True, "result": [span("a", 4, 13, "pos")]}, [span("a", 0, 3, "neg")])]),
        row(ner=[{"start": 4, "end": 13, "text": "zoom lens", "labels": ["Aspect"]}], sentiment="Positive"),
        row(entities=[{"id": 7, "label": "ASP_POS", "start_offset": 4, "end_offset": 13}], relations=[]),
        row(label=[[4, 14, "positive aspect"]]),
        row(tokens=[{"text": "The", "start": 0, "end": 3}], spans=[{"start": 4, "end": 13, "label": "POS"}]),
        row(targets=[{"text": "zoom lens", "location": [4, 13], "sentiment": "positive"}]),
        row(aspects={"term": ["zoom lens"], "polarity": ["positive"], "from": [4], "to": [13]}),
        row(aspects=["zoom lens"], polarities=["positive"], start=[4]),
        row(aspect="zoom lens", label=["positive"], start=4, end=13),
        f"text,aspectTerms\n{TEXT},\"[{{'term': 'zoom lens', 'polarity': 'positive', 'from': 4}}]\"\n",
        json.dumps({"words": TEXT.split(), "ner_tags": ["O", "B-positive", "E-positive", *"OOOOO"]}),
        "-DOCSTART- O\n\n# id = 1\n" + conll(" NN O", " NN B-POS", " NN I-POS"),
        conll("\tO", "\tT-POS", "\tT-POS"),
        conll(" O -1", " B-ASP -1", " I-ASP -1") + "\n" + conll(" O -999", " B-ASP Positive", " I-ASP Positive"),
        f"{TEXT}####The=O zoom=B-POS lens=E-POS is=O sharp=O but=O too=O dear=O\n",
        "The [ASP]zoom lens[ASP] is sharp but too dear !sent! Positive\n",
    ],
)
def test_an_aspect_with_its_place(save, content):
    table = read(save(content))
    assert (list(table), table.set_aside, table.bare) == ([LENS], [], [])
    assert [each.text for each in stream_texts(save(content))] == [TEXT]


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(
            task(
                [
                    span("a", 4, 13, "Aspect"),
                    span("b", 17, 22, "Opinion-POS"),
                    span("c", 27, 35, "Opinion-NEG"),
                    {"type": "relation", "from_id": "b", "to_id": "a"},
                ]
            )
        ),
        row(
            entities=[
                {"id": 1, "label": "Target", "start_offset": 4, "end_offset": 13},
                {"id": 2, "label": "Opinion", "start_offset": 17, "end_offset": 22},
                {"id": 3, "label": "negative opinion", "start_offset": 27, "end_offset": 35},
            ],
            relations=[{"from_id": 1, "to_id": 2, "type": "positive"}],
        ),
        row(
            spans=[
                {"start": 4, "end": 13, "label": "POS"},
                {"start": 17, "end": 22, "label": "OPINION"},
                {"start": 27, "end": 35, "label": "OPINION_NEG"},
            ],
            relations=[{"head_span": {"start": 17}, "child_span": {"start": 4}, "label": "ABOUT"}],
        ),
        row(
            opinions=[
                {"Target": [["zoom", "lens"], ["4:8", "9:13"]], "Polar_expression": [["sharp"], ["17:22"]]}
                | {"Polarity": "Positive"},
                {"Target": [[], []], "Polar_expression": [["too dear"], ["27:35"]], "Polarity": "Negative"},
            ]
        ),
        row(triplets=[[[1, 2], [4], "POS"], [[-1], [6, 7], "NEG"]]),
        "text,aspect,label,start,end,opinion,opinion_start,opinion_end\n"
        f"{TEXT},zoom lens,pos,4,13,sharp,17,22\n{TEXT},,neg,,,too dear,27,35\n",
        "\n".join(
            json.dumps(dict(zip(Example.__slots__, cells, strict=False)) | {"decided": "today"})
            for cells in [
                (TEXT, "zoom lens", "positive", 4, 13, None, "sharp", 17, 22),
                (TEXT, "", "negative", None, None, None, "too dear", 27, 35),
            ]
        ),
    ],
)
def test_opinions_keep_their_words(save, content):
    table = read(save(content))
    assert (list(table), table.set_aside) == ([SHARP, DEAR], [])


def test_quads_keep_their_words_and_categories(save):
    def summary(content):
        return [(each.aspect, each.category, each.label, each.opinion) for each in read(save(content))]

    expected = [("zoom lens", "lens quality", "positive", "sharp"), ("price", "price", "negative", "too dear")]
    assert summary(f"{TEXT}\t1,3 LENS#QUALITY 2 4,5\t-1,-1 PRICE 0 6,8\n") == expected
    keys = ("aspect", "category", "polarity", "opinion")
    quads = [("zoom lens", "LENS#QUALITY", "positive", "sharp"), ("NULL", "PRICE", "negative", "too dear")]
    assert summary(row(labels=[dict(zip(keys, quad, strict=True)) for quad in quads])) == expected


def test_word_tags_with_opinions_and_a_sentence_that_is_not_split(save):
    line = (
        "Sharp lens, bad zoom.####Sharp=O lens=T-POS ,=O bad=O zoom=TT-NEG .=O####Sharp=S lens=O ,=O bad=SS zoom=O .=O"
    )
    assert [(e.text[e.start : e.end], e.label, e.opinion) for e in read(save(line))] == [
        ("lens", "positive", "Sharp"),
        ("zoom", "negative", "bad"),
    ]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_brat_with_attributes_and_relations(save, newline):
    save(f"Hello.{newline}{TEXT}{newline}", "notes.txt")
    marks = (
        "T1\tAspect 11 20\tzoom lens\nT2\tOpinion 24 29\tsharp\nA1\tPolarity T2 Positive\nR1\tAbout Arg1:T2 Arg2:T1\n"
    )
    table = read(save(marks + "#1\tAnnotatorNotes T1\tsure\n", "notes.ann"))
    assert (list(table), table.bare, table.lines) == ([SHARP], ["Hello."], [2])
    with pytest.raises(DataError, match="same name"):
        read(save(marks, "alone.ann"))


def test_lists_that_numpy_wrote_without_commas(save):
    table = read(save(f"text,aspects,labels\n{TEXT},['zoom lens' 'dear'],[ 1 -1]\n"))
    assert [(each.aspect, each.label) for each in table] == [("zoom lens", "positive"), ("dear", "negative")]


def test_pairs_of_a_term_and_its_polarity_stay_terms(save):
    assert list(read(save(row(labels=[["zoom lens", "positive"]])))) == [PLACELESS]


@pytest.mark.parametrize("tag", ["very positive", "Bug", "-1"])
def test_a_teams_own_tags_are_its_labels(save, tag):
    assert [each.columns["label"] for each in stream(save(row(label=[[4, 13, tag]])))] == [tag]


def test_a_task_that_nobody_annotated_does_not_teach_that_it_has_no_aspect(save):
    guessed = task() | {"predictions": [{"result": [span("a", 4, 13, "neg")]}]}
    path = save(json.dumps([task([span("a", 4, 13, "pos")]), guessed, task({"was_cancelled": True}), task([])]))
    table = read(path)
    assert (table.labelled(), table.bare, [each.line for each in table.set_aside]) == ([LENS], [TEXT], [2, 3])
    assert [each.error for each in stream_texts(path, every_row=True)] == [None] * 4


def test_no_opinion_is_a_text_with_nothing_to_find():
    table = read([{"text": "Hello.", "aspect": "", "label": "no opinion", "opinion": None}, PLACELESS])
    assert (list(table), table.bare, table.set_aside) == ([PLACELESS], ["Hello."], [])


def test_a_column_named_opinion_that_quotes_nothing_only_passes_through(save):
    assert list(read(save(f"text,aspect,label,opinion\n{TEXT},zoom lens,pos,I agree\n"))) == [PLACELESS]


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (row(aspects=["lens", "zoom"], labels=["positive"]), "different lengths"),
        (row(label=[[4, 99, "positive"]]), "outside its text"),
        ("The [B-ASP]lens is sharp $LABEL$ Positive\n", "two brackets"),
        (f"{TEXT}\tnonsense\t1,3 LENS 2 4,5\n", "not a quad"),
        (json.dumps({"tokens": ["A", "lens"], "tags": [0, 1]}), "not B, I or O"),
    ],
)
def test_what_is_not_understood_is_set_aside_with_its_cause(save, content, reason):
    assert reason in read(save(content)).set_aside[0].reason


def test_suggestions_come_back_from_label_studio_as_they_went(tmp_path):
    good, bad = {"positive": 0.9, "negative": 0.1}, {"positive": 0.4, "negative": 0.6}
    opinions = (
        Opinion("sharp", 17, 22, "positive", good, None, "zoom lens", 4, 13),
        Opinion("too dear", 27, 35, "unsure", bad),
    )
    analysis = Analysis(TEXT, "cameras", (Aspect("zoom lens", 4, 13, "positive", good),), 1, opinions=opinions)
    with open_tasks(tmp_path / "tasks.json") as tasks:
        tasks.add_review(analysis)
        tasks.add_review(Analysis("n/a", error="a filler"))
        for aspect, place in {"bed": (9, 12), "lift": (17, 21), "spa": None}.items():
            asked = Example("Spacious bed, no lift", aspect)
            answer = Prediction(asked.text, aspect, "inn", "positive", good, 1)
            tasks.add_row(InputRow(3, asked, text=asked.text, prediction=answer), place)
    written = json.loads((tmp_path / "tasks.json").read_text(encoding="utf-8"))
    assert [each["predictions"][0]["score"] for each in written] == [0.6, 0.9]
    table = read([{"data": each["data"], "annotations": each["predictions"]} for each in written])
    assert table[:2] == [SHARP, DEAR]
    assert [(each.aspect, each.label) for each in table[2:]] == [("bed", "positive"), ("lift", "positive")]
