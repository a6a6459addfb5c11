"""How long a page of 100,000 reviews takes to open, to search and to edit, in headless Chromium.

    python benchmarks/page.py [PAGE.html]

The page is made unless it is there. Each review joins one to seven of the corpus's, which the ready model reads once.
Times are those of the clock, and of the page's own thread, which a busy machine disturbs far less.
"""

import random
import shutil
import statistics
import sys
import tempfile
import time
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from bertcl import Model, Review
from bertcl.pipelines import find
from bertcl.report import findings_file

sys.path.append(str(Path(__file__).parents[1] / "corpus"))
import marks

REVIEWS = 100_000
TRADES = ["airlines", "hotels", "railways"]
ROUNDS = 3
SEARCHES = ["refund", "e", '"never came out"', "can't find seat", "zzzz"]
WATCH = """
window.longest = 0;
new PerformanceObserver((list) => (longest = Math.max(longest, ...list.getEntries().map((each) => each.duration))))
  .observe({ type: "longtask" });
"""


def joined(parts, **fields):
    text, opinions = "", []
    for part in parts:
        for each in part.opinions:
            places = {name: getattr(each, name) for name in ("start", "end", "aspect_start", "aspect_end")}
            opinions.append(replace(each, **{name: at + len(text) for name, at in places.items() if at is not None}))
        text += f"{part.text} "
    return Review(text, parts[0].domain, opinions=tuple(opinions), **fields)


def make(path):
    model, chance = Model.ready(), random.Random(0)
    parts = model.analyze([each.text for trade in TRADES for each in marks.read(marks.TRADES / f"{trade}.tsv")])

    def review():
        day = date(2024, 1, 1) + timedelta(chance.randrange(730))
        cells = {"posted": str(day), "shop": f"shop {chance.randrange(40)}", "rating": chance.randint(1, 5)}
        return joined(chance.sample(parts, chance.randint(1, 7)), columns=cells)

    found = find((review() for _ in range(REVIEWS)), embed=model.embed, by="shop", date="posted", stars="rating")
    found.summary()
    started = time.process_time()
    with findings_file(path, found):
        pass
    print(f"Writing the page took {time.process_time() - started:.1f} s of the processor's time.")


def steps(page, path):
    """Each yields its name when the page has answered."""
    page.goto(path.as_uri(), wait_until="commit")
    page.wait_for_selector("body.scripted")
    yield "open"
    for words in SEARCHES:
        page.locator("#search").fill(words)
        page.wait_for_selector("#list[aria-busy=false]", state="attached")
        yield f"search {words}"
    page.locator("#home").click()
    page.locator("#problems .name > a").first.click()
    page.wait_for_selector("#list[aria-busy=false] li")
    yield "open a topic"
    page.locator("#subject button").click()
    page.keyboard.type("x")
    page.keyboard.press("Enter")
    expect(page.locator("#list .opinions a").first).to_have_text("x", timeout=60_000)
    yield "rename it"


def measure(browser, path):
    with browser.new_context() as context:
        context.set_default_timeout(120_000)
        context.add_init_script(WATCH)
        page = context.new_page()
        session = context.new_cdp_session(page)
        session.send("Performance.enable", {"timeDomain": "threadTicks"})
        started, spent = time.perf_counter(), 0.0
        for name in steps(page, path):
            seconds = time.perf_counter() - started
            metrics = {each["name"]: each["value"] for each in session.send("Performance.getMetrics")["metrics"]}
            longest = page.evaluate("[longest, (longest = 0)][0]") / 1000
            yield name, (seconds, metrics["TaskDuration"] - spent, longest, metrics["JSHeapUsedSize"] / 1e6)
            started, spent = time.perf_counter(), metrics["TaskDuration"]


def main(path):
    if not path.exists():
        make(path)
    print(f"{path.stat().st_size / 1e6:.0f} MB. Medians of {ROUNDS}. A task under 0.05 s counts as 0.")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        rounds = [dict(measure(browser, path)) for _ in range(ROUNDS)]
    print(f"{'':<26}{'clock':>8}{'thread':>8}{'longest task':>14}{'heap':>10}")
    for name in rounds[0]:
        clock, thread, longest, heap = map(statistics.median, zip(*(each[name] for each in rounds), strict=True))
        print(f"{name:<26}{clock:>7.2f}s{thread:>7.2f}s{longest:>13.2f}s{heap:>7.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]).resolve() if sys.argv[1:] else Path(scratch, "page.html"))
