"""The page of findings: one file that holds every review, and the script that draws, searches and edits them."""

import base64
import hashlib
import re
from datetime import date
from importlib.resources import files
from pathlib import Path

from markupsafe import Markup

from bertcl.core.pages import write_page
from bertcl.report.findings import Findings
from bertcl.report.page_data import PageData

_IMPORT = re.compile(r'^import [^;]+ from "\./([\w.]+)";\n', re.MULTILINE)
_EXPORT = re.compile(r"^export ", re.MULTILINE)


def write_findings_page(path: Path, findings: Findings) -> None:
    data, script = PageData(findings), "".join(_modules("main.js", set()))
    write_page(
        path,
        "findings.html",
        **findings.summary(),
        spelt=_spelt,
        about=data.about(),
        batches=data.batches(),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _spelt(text: str) -> str:
    day = date.fromisoformat(text)
    return f"{day.day} {day:%B %Y}"


def _modules(name: str, seen: set[str]) -> list[str]:
    """A module of the script, after those that it imports. A page that loads nothing must have them in one scope."""
    if name in seen:
        return []
    seen.add(name)
    source = files("bertcl.report").joinpath(f"templates/findings/{name}").read_text(encoding="utf-8")
    imported = [module for each in _IMPORT.findall(source) for module in _modules(each, seen)]
    return [*imported, _EXPORT.sub("", _IMPORT.sub("", source))]
