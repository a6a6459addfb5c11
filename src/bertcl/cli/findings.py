"""The summary of findings, for a terminal."""

import re
from typing import Any

from bertcl.cli.terminal import say, say_table, shorten, tell
from bertcl.core.pages import counted, percent
from bertcl.report.headlines import reasons

_TOPICS, _ROWS = 10, 5
_HINTS = {"--date": "what changed", "--stars": "what costs stars", "--by": "how its groups differ"}


def say_findings(summary: dict[str, Any]) -> None:
    skipped, duplicates = summary["skipped"], counted(summary["duplicates"], "duplicate")
    say(f"Read {counted(summary['reviews'], 'review')} ({duplicates} among them), and skipped {skipped:,}.")
    for sentence in summary["headlines"]:
        say(sentence)
    if (trend := summary["trend"]) and trend["undated"]:
        say(f"No usable date was found in {counted(trend['undated'], 'review')}.")
    if trend and trend["approximate"]:
        say(f"The dates of {counted(trend['approximate'], 'review')} are approximate, since they were counted back.")
    topics = summary["topics"][:_TOPICS]
    if not summary["is_polar"]:
        _say(["topic", *summary["labels"]], [[each["topic"], *each["labels"].values()] for each in topics])
        return
    rows = [[each["topic"], each["negative"], each["positive"], _why(each)] for each in topics if each["negative"]]
    _say(["most complained about", "complain", "praise", "why" * summary["quotes"]], rows, words=1)
    rows = [[c["topic"], percent(c["before"]), percent(c["after"]), c["when"]] for c in summary["changes"][:_ROWS]]
    _say(["what changed", "before", "after", "since"], rows, words=1)
    for column, groups in summary["groups"].items() if summary["complaining"] else ():
        _say(
            [column, "reviews", "complain", "95% interval", "more than the rest"],
            list(map(_group, groups[:_TOPICS])),
            1,
        )
        if groups[_TOPICS:]:
            say(f"--findings FILE.xlsx also has the {counted(len(groups) - _TOPICS, 'other group')}.")
    costs = summary["stars"]["costs"][:_ROWS] if summary["stars"] else []
    rows = [[each["topic"], f"{each['cost']:.1f}", f"{each['total']:.3f}"] for each in costs]
    _say(["what costs stars", "in each review", "off the mean"], rows)


def tell_hints(summary: dict[str, Any]) -> None:
    if summary["unread"]:
        tell("To read other languages, label some rows and run `bertcl learn --preset multilingual`.")
    for hint in summary["hints"]:
        column = hint["column"] if re.fullmatch(r"[\w.-]+", hint["column"]) else f'"{hint["column"]}"'
        tell(f"Add {hint['flag']} {column} to see {_HINTS[hint['flag']]}.")


def _say(header: list[str], rows: list[list[Any]], words: int = 0) -> None:
    """A name, figures, and then `words` columns of words."""
    if rows:
        say()
        say_table(header, [[shorten(name, 30), *rest] for name, *rest in rows], right=header[1 : len(header) - words])


def _why(topic: dict[str, Any]) -> str:
    return ", ".join(f"{shorten(each['reason'], 30)} ({each['count']:,})" for each in reasons(topic, "negative", 3))


def _group(group: dict[str, Any]) -> list[Any]:
    worse = [each["topic"] for each in group["topics"] if each["differs"] == "worse"][:3]
    shares = percent(group["complaint_share"]), f"{percent(group['low'])} to {percent(group['high'])}"
    return [group["group"], group["reviews"], *shares, ", ".join(["in all"] * (group["differs"] == "worse") + worse)]
