"""Take docs/findings.png: the first screen of the ready model's findings, in headless Chromium.

    python benchmarks/picture.py [PICTURE.png]

The reviews are the corpus's model-written ones of travel, which the ready model has learned from, so the picture shows
the page and not the model's accuracy. The two months are made up: the earlier has few delays.
"""

import random
import shutil
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from bertcl import Model
from bertcl.pipelines import find
from bertcl.report import findings_file

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT / "corpus"))
import marks  # noqa: E402

TRADES = ["airlines", "hotels", "holiday-rentals", "travel-agents", "car-hire"]
SCREEN = {"width": 1200, "height": 860}
HARM_KEPT = 0.1  # The corpus has far more reports of harm than a business does.
IN_BOTH_MONTHS, DELAYS_BEFORE = 0.85, 0.15  # the chances that a review, and one of a delay, is in the earlier month too


def months():
    """Only reviews in ASCII, which every machine has a font for."""
    chance, model = random.Random(0), Model.ready()
    written = [each for trade in TRADES for each in marks.read(marks.TRADES / f"{trade}.tsv") if each.text.isascii()]
    written = [each for each in written if not any(it.harm for it in each.marks) or chance.random() < HARM_KEPT]
    now, before = model.analyze([each.text for each in written]), []
    for each, review in zip(written, now, strict=True):
        is_delay = any("delayed" in (mark.problem or "") for mark in each.marks)
        if chance.random() < (DELAYS_BEFORE if is_delay else IN_BOTH_MONTHS):
            before.append(review)
    baseline = find(before, embed=model.embed, source="october.csv").summary()
    return find(now, embed=model.embed, source="november.csv", baseline=baseline)


def main(picture):
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        with findings_file(path := Path(scratch, "page.html"), months()):
            pass
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport=SCREEN, device_scale_factor=1.5)
        page.goto(path.as_uri())
        page.wait_for_selector("body.scripted")
        page.screenshot(path=picture)


if __name__ == "__main__":
    main(sys.argv[1] if sys.argv[1:] else ROOT / "docs" / "findings.png")
