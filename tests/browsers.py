"""The browsers that pages are tested in, and what tests do in them."""

import csv
import os
import shutil
import time
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

PATIENCE = 30  # seconds, for a busy machine
PHONE, DESKTOP = {"width": 390, "height": 800}, {"width": 1280, "height": 800}

_COMMANDS = {"chromium": ["chromium", "chromium-browser", "google-chrome"], "firefox": ["firefox-esr", "firefox"]}
_QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
]
_OPTIONS = {
    "chromium": {"args": _QUIET},
    # That channel drives a stock Firefox, by WebDriver BiDi. Its panel of downloads would take the focus.
    "firefox": {"channel": "moz-firefox", "firefox_user_prefs": {"browser.download.alwaysOpenPanel": False}},
}
_download_folders = {}

in_both_browsers = pytest.mark.parametrize("browser", list(_COMMANDS), indirect=True)
expect.set_options(timeout=1000 * PATIENCE)


def launched(playwright, name, downloads=None):
    path = next(filter(None, map(shutil.which, _COMMANDS[name])), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{name.title()} is not on PATH.")
    browser = getattr(playwright, name).launch(executable_path=path, downloads_path=downloads, **_OPTIONS[name])
    _download_folders[browser] = downloads
    return browser


def is_chromium(page):
    return page.context.browser.browser_type.name == "chromium"


def download(page, button):
    """Press a button, and return the name and the path of the file that it saves."""
    if is_chromium(page):
        with page.expect_download() as saved:
            page.get_by_role("button", name=button).click()
        return saved.value.suggested_filename, saved.value.path()
    # Firefox tells of no download that a script has made, so its folder is watched.
    folder, deadline = _download_folders[page.context.browser], time.monotonic() + PATIENCE
    for old in folder.iterdir():
        old.unlink()
    page.get_by_role("button", name=button).click()
    while len(files := list(folder.iterdir())) != 1 or files[0].suffix == ".part" or not files[0].stat().st_size:
        assert time.monotonic() < deadline, "nothing was saved"
        page.wait_for_timeout(50)
    return files[0].name, files[0]


def rows_of(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def assert_accessible(page):
    """On a dark phone and a light desktop, axe-core finds nothing serious and nothing scrolls sideways."""
    options = {"resultTypes": ["violations"], "rules": {"target-size": {"enabled": True}}}
    for size, scheme in ((PHONE, "dark"), (DESKTOP, "light")):
        page.set_viewport_size(size)
        page.emulate_media(color_scheme=scheme)
        violations = Axe().run(page, options=options).response["violations"]
        serious = [each for each in violations if each["impact"] in ("serious", "critical")]
        assert [(each["id"], node["html"], node["failureSummary"]) for each in serious for node in each["nodes"]] == []
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"]
