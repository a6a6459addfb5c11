"""What the docs of 0.1.0 teach, used as an outside program would. To change a test, give the step in the changelog."""

import csv
from dataclasses import replace

import pytest
from tiny import tiny_model, toy_rows

TOPICS = {"lens": "optics", "zoom": "optics", "flash": "light", "battery": "power", "screen": "light"}


@pytest.fixture(scope="package")
def shop(tmp_path_factory, encoder_dir):
    """A model's folder that tests only read. Its domain cameras finds terms and knows categories."""
    folder = tmp_path_factory.mktemp("shop")
    model = tiny_model(folder, encoder_dir)
    model.learn("cameras", [replace(row, category=TOPICS[row.aspect]) for row in toy_rows()], epochs=6)
    model.learn("hotels", toy_rows("hotels", 32), epochs=1, extract=False)
    return folder


@pytest.fixture
def labelled(tmp_path):
    """24 rows, with a column that bertcl has no use for."""
    with (path := tmp_path / "labelled.csv").open("w", newline="", encoding="utf-8") as file:
        rows = [(row.text, row.aspect, row.label, "May") for row in toy_rows(count=24, seed=3)]
        csv.writer(file).writerows([("text", "aspect", "label", "month"), *rows])
    return path
