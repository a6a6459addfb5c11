"""The field's own formats, with the slips that published files have."""

import json
import re
from collections import Counter
from pathlib import Path

import pytest
from shared_data import DATA, needs_data

from bertcl.bench.domains import find_domains
from bertcl.core.errors import DataError
from bertcl.core.example import Example
from bertcl.data import read, stream, stream_texts
from bertcl.data.formats import FORMATS

SEMEVAL_2014 = """
<?xml version="1.0" encoding="UTF-8"?>
<sentences>
  <sentence id="a"><text>Fish &amp; chips, odd tea.</text>
    <aspectTerms>
      <aspectTerm term="chips" polarity="positive" from="7" to="12"/>
      <aspectTerm term="tea" polarity="conflict" from="18" to="21"/>
    </aspectTerms>
    <aspectCategories><aspectCategory category="food" polarity="positive"/></aspectCategories>
  </sentence>
  <sentence id="b"><text>Too dear.</text>
    <aspectCategories><aspectCategory category="price" polarity="negative"/></aspectCategories>
  </sentence>
</sentences>"""


def summary(table):
    return [(example.aspect, example.label) for example in table]


def test_semeval_2014_keeps_categories_apart_from_terms(save):
    path = save(SEMEVAL_2014)
    table = read(path)
    assert list(table) == [Example("Fish & chips, odd tea.", "chips", "positive", 7, 12)]
    assert [(row.line, row.reason) for row in table.set_aside] == [(4, "labelled conflict")]
    assert summary(table.undecided) == [("tea", "conflict")]
    assert (summary(table.categories), table.bare) == ([("food", "positive"), ("price", "negative")], ["Too dear."])
    assert [row.columns["label"] for row in stream(path)] == ["positive", "conflict"]
    assert [row.columns for row in stream_texts(path)] == [{"id": "a"}, {"id": "b"}]


def test_categories_are_the_examples_of_a_file_with_no_terms(save):
    lines = (line for line in SEMEVAL_2014.splitlines() if "aspectTerm" not in line)
    assert summary(read(save("\n".join(lines)))) == [("food", "positive"), ("price", "negative")]


def test_semeval_2016_targets_occurrences_and_implicit_aspects(save):
    xml = """<?xml version="1.0" encoding="ISO-8859-15"?><Reviews><Review rid="r"><sentences>
      <sentence><text>tea, tea: 5€</text><Opinions>
        <Opinion target="tea" category="DRINKS#STYLE_OPTIONS" polarity="neutral" occurrence="2"/>
        <Opinion target="NULL" category="DRINKS#PRICES" polarity="negative" from="0" to="0"/>
        <Opinion category="DRINKS#PRICES" polarity="negative"/>
      </Opinions></sentence></sentences></Review></Reviews>"""
    table = read(save(xml.encode("iso-8859-15")))
    implicit = Example("tea, tea: 5€", "drinks prices", "negative", category="drinks prices")
    assert list(table) == [Example("tea, tea: 5€", "tea", "neutral", 5, 8, "drinks style options"), implicit, implicit]
    assert summary(table.categories) == [("drinks style options", "neutral"), ("drinks prices", "negative")]


def test_opinions_of_a_whole_review(save):
    xml = """<Reviews><Review><sentences>
      <sentence><text>I came.</text></sentence><sentence><text>I liked it.</text></sentence></sentences>
      <Opinions><Opinion category="HOTEL#GENERAL" polarity="positive"/></Opinions></Review></Reviews>"""
    table = read(save(xml))
    assert ([example.text for example in table], table.bare) == (["I came. I liked it."], [])


@pytest.mark.parametrize(
    ("xml", "message"),
    [(SEMEVAL_2014.replace("&amp;", "&"), "line 4 is not well-formed"), ("<html><p>Hi</p></html>", "no <sentence>")],
)
def test_other_xml_is_refused(save, xml, message):
    with pytest.raises(DataError, match=message):
        read(save(xml))


@pytest.mark.parametrize(
    "line",
    [
        "lens[+2],battery life[-1]##Some text.",
        "lens[+2][u], battery life[-1][cc] ## Some text.",
        "lens[+2} battery life{-1],##Some text.",
        "lens[+], battery life[-3##Some text.",
        "lens(+2), battery life[- 1]##Some text.",
        "[t]lens[+2], battery life[-1]#Some text.",
        "lens[+2], battery life[-1][p]Some text.",
    ],
)
def test_hu_liu_tags_and_typos(save, line):
    table = read(save(f"*****\n* Product: X\n*****\n[t]A title\n##Hello.\n##Bye.\n{line}\n"))
    assert list(table) == [Example("Some text.", "lens", "positive"), Example("Some text.", "battery life", "negative")]
    assert (table.bare, table.set_aside) == (["Hello.", "Bye."], [])


def test_a_hu_liu_aspect_without_a_sign_is_set_aside(save):
    table = read(save("look[2], size[+1], feel[u]##Some text.\n"))
    assert summary(table) == [("size", "positive")]
    assert [row.reason for row in table.set_aside] == ["the score has no + or -", "the aspect has no score"]


def test_placeholder_recovers_after_a_missing_line(save):
    path = save("A $T$ is a $T$ .\nlens\n1\nLost $T$\n0\n\nBad $T$ and zoom\ngrip\n-1\nBad grip and  $T$\nzoom\n0\n")
    table = read(path)
    assert table[0] == Example("A lens is a lens .", "lens", "positive", 2, 6)
    assert summary(table[1:]) == [("grip", "negative"), ("zoom", "neutral")]
    assert [row.line for row in table.set_aside] == [4]
    assert [row.row for row in stream_texts(path)] == [1, 2, 3]


SHARP = ("sharp", 21, 26)


@pytest.mark.parametrize(
    ("item", "aspect", "span", "category", "opinion"),
    [
        ("([1, 2, 3], [5], 'POS')", "big zoom lens", (4, 17), None, SHARP),
        ("([1, 3], [4, 5], 'POS')", "big zoom lens", (4, 17), None, ("is sharp", 18, 26)),
        ("([3], [5], 'POS', 'LENS#QUALITY')", "lens", (13, 17), "lens quality", SHARP),
        ("([-1], [5], 'POS')", "general", (None, None), "general", SHARP),
        ("([3], [-1], 'POS')", "lens", (13, 17), None, ()),
        ("([-1, -1], 'LENS#QUALITY', 'positive', [5])", "lens quality", (None, None), "lens quality", SHARP),
        ("['lens', 'optics general', 'positive', 'sharp']", "lens", (None, None), "optics general", ("sharp",)),
        ("['lens', 'optics general', 'positive', 'NULL']", "lens", (None, None), "optics general", ()),
        ("['lens', 'sharp', 'positive', 'optics general']", "lens", (None, None), "optics general", ("sharp",)),
        ("['NULL', 'optics_general', 'positive']", "optics general", (None, None), "optics general", ()),
        ("('lens',\xa0'sharp', 'positive')", "lens", (None, None), None, ("sharp",)),
        ("('lens', 'positive')", "lens", (None, None), None, ()),
    ],
)
@pytest.mark.parametrize("third_field", ["", "####Camera_and_Photo"])
def test_tuple_lines(save, item, aspect, span, category, opinion, third_field):
    table = read(save(f"The big zoom lens is sharp####[{item}]{third_field}\nHello .#### []{third_field}\n"))
    assert list(table) == [Example("The big zoom lens is sharp", aspect, "positive", *span, category, *opinion)]
    assert table.bare == ["Hello ."]


def test_a_bad_tuple_costs_only_itself(save):
    table = read(save("a b####[([0], [1], 'POS'), ([2], [1], 'NEG'), 5]\nc####[([0], [0], 'POS']\nd\ne####[]\n"))
    assert summary(table) == [("a", "positive")]
    assert [row.line for row in table.set_aside] == [1, 1, 2, 3]


def test_the_benchmarks_polarity_and_extraction_files(save):
    rows = {"7": {"id": 7, "polarity": "+", "sentence": "  Good lens. ", "term": " lens"}}
    assert list(read(save(json.dumps(rows)))) == [Example("Good lens.", "lens", "positive")]
    tagged = {
        "0": {"tokens": ["zoom", "lens", "grip", "and", "cap"], "labels": ["B", "I", "B", "O", "I"]},
        "1": {"tokens": ["Hi", "."], "labels": ["O", "O"]},
        "2": {"tokens": ["Hi"], "labels": []},
    }
    table = read(save(json.dumps(tagged)))
    assert [(e.aspect, e.start, e.end) for e in table] == [("zoom lens", 0, 9), ("grip", 10, 14), ("cap", 19, 22)]
    assert (table.bare, [row.line for row in table.set_aside]) == (["Hi ."], [3])


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return folder


def test_domains_as_subfolders_or_as_prefixes(tmp_path):
    touch(tmp_path, "tv/train.seg", "tv/test.seg", "tv/test.seg.inference", "tv/.test.swp", "tv/latest.txt")
    touch(tmp_path, "Laptop_Train_v2.xml", "Laptops_Test_Gold.xml", "restTrain.csv", "restVal.csv", "restTest.csv")
    found = {name: [file and file.name for file in files] for name, files in find_domains(tmp_path).items()}
    assert list(found.items()) == [
        ("Laptop", ["Laptop_Train_v2.xml", None, "Laptops_Test_Gold.xml"]),
        ("rest", ["restTrain.csv", "restVal.csv", "restTest.csv"]),
        ("tv", ["train.seg", None, "test.seg"]),
    ]
    assert list(find_domains(tmp_path / "tv")) == ["tv"]


@pytest.mark.parametrize(
    ("names", "message"),
    [([], "no domain"), (["a/train.csv"], "no test file"), (["a/train.csv", "a/test.csv", "a/test.xml"], "Both")],
)
def test_an_unclear_folder_is_refused(tmp_path, names, message):
    with pytest.raises(DataError, match=message):
        find_domains(touch(tmp_path, *names))


@needs_data
def test_every_real_file_gives_its_known_counts():
    expected = json.loads((DATA / "formats" / "counts.json").read_text(encoding="utf-8"))
    found = {}
    for name in expected:
        options = {"text": 5, "aspect": 3, "label": 1} if name == "tables/devdata.csv" else {}
        table = read(DATA / "formats" / name, **options)
        found[name] = Counter(row.label or "unlabelled" for row in (*table, *table.set_aside))
    assert found == expected


def test_every_example_in_the_docs_is_read_whole(save):
    page = (Path(__file__).parents[2] / "docs" / "formats.md").read_text(encoding="utf-8")
    tables = [
        read(save(block)) for block in re.findall(r"```(?:csv|jsonl?|text|xml)\n(?!<View>)(.*?)```", page, re.DOTALL)
    ]
    without_example = {"brat", "lines", "parquet", "xlsx"}
    assert {table.format for table in tables} == {*FORMATS, "jsonl", "bio", "label-studio"} - without_example
    assert all(table and not table.set_aside and not table.notes for table in tables)
