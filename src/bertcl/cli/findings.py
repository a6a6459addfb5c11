"""The summary of findings, for a terminal."""

import re
from collections.abc import Callable
from typing import Any

from bertcl.cli.terminal import say, say_table, shorten, tell
from bertcl.core.pages import counted, percent
from bertcl.report.headlines import reasons

_TOPICS = 10
_YOUR_TOPICS = 30  # Those are listed however small, since each was asked about.
_ROWS = 5  # of the other tables
_NAME_WIDTH = 40
_HINTS = {"--date": "what changed", "--stars": "what costs stars", "--by": "how its groups differ"}


def say_findings(summary: dict[str, Any]) -> None:
    skipped, duplicates = summary["skipped"], counted(summary["duplicates"], "duplicate")
    say(f"Read {counted(summary['reviews'], 'review')} ({duplicates} among them), and skipped {skipped:,}.")
    say_alerts(summary["alerts"], say)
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
    then = ["then", "now"] if summary["baseline"] else []
    yours = [each for each in summary["topics"] if each["given"] and not summary["baseline"]][:_YOUR_TOPICS]
    listed = [each for each in summary["topics"] if each in yours or (each in topics and each["negative"])]
    rows = [[_name(each), each["negative"], *_shares(each)[: len(then)], _why(each)] for each in listed]
    _say(["complaints", "reviews", *then, "why" * summary["quotes"]], rows)
    _say(["requests", "reviews"], [[_name(it), it["reviews"]] for it in summary["requests"][:_ROWS] if it["reviews"]])
    praised = sorted((each for each in summary["topics"] if each["positive"]), key=lambda each: -each["positive"])
    _say(["praise", "reviews"], [[each["topic"], each["positive"]] for each in praised[:_ROWS]])
    rows = [[c["topic"], percent(c["before"]), percent(c["after"]), c["when"]] for c in summary["changes"][:_ROWS]]
    _say(["what changed", "before", "after", "since"], rows)
    for column, groups in summary["groups"].items() if summary["complaining"] else ():
        rows = list(map(_group, groups[:_TOPICS]))
        _say([column, "reviews", "complain", "95% interval", "more than the rest"], rows)
        if groups[_TOPICS:]:
            say(f"--findings FILE.xlsx also has the {counted(len(groups) - _TOPICS, 'other group')}.")
    costs = summary["stars"]["costs"][:_ROWS] if summary["stars"] else []
    rows = [[each["topic"], f"{each['cost']:.1f}", f"{each['total']:.3f}"] for each in costs]
    _say(["what costs stars", "in each review", "off the mean"], rows)


def say_alerts(alerts: list[dict[str, Any]], write: Callable[[str], None]) -> None:
    for each in alerts[:_TOPICS]:
        rows = ", ".join(map(str, each["reviews"][:_ROWS])) + " and more" * (len(each["reviews"]) > _ROWS)
        write(f"Alert: {each['text']} See row{'s' * (len(each['reviews']) > 1)} {rows}.")
    if alerts[_TOPICS:]:
        write(f"--findings and --summary also have the {counted(len(alerts) - _TOPICS, 'other alert')}.")


def tell_hints(summary: dict[str, Any]) -> None:
    if summary["unread"]:
        tell("The ready model reads fifty languages. For any other, teach a model of your own some labelled rows.")
    for hint in summary["hints"]:
        column = hint["column"] if re.fullmatch(r"[\w.-]+", hint["column"]) else f'"{hint["column"]}"'
        tell(f"Add {hint['flag']} {column} to see {_HINTS[hint['flag']]}.")


def _say(header: list[str], rows: list[list[Any]]) -> None:
    if rows:
        say()
        say_table(header, [[shorten(name, _NAME_WIDTH), *rest] for name, *rest in rows])


def _name(topic: dict[str, Any]) -> str:
    return f"{shorten(topic['topic'], _NAME_WIDTH - 6)} (new)" if topic["new"] else topic["topic"]


def _shares(topic: dict[str, Any]) -> list[str]:
    change = topic["baseline"] or {"before": 0, "after": 0, "direction": None}
    return [percent(change["before"]), f"{change['direction'] or ''} {percent(change['after'])}".strip()]


def _why(topic: dict[str, Any]) -> str:
    return ", ".join(f"{shorten(each['reason'], 30)} ({each['count']:,})" for each in reasons(topic, "negative", 3))


def _group(group: dict[str, Any]) -> list[Any]:
    worse = [each["topic"] for each in group["topics"] if each["differs"] == "worse"][:3]
    shares = percent(group["complaint_share"]), f"{percent(group['low'])} to {percent(group['high'])}"
    return [group["group"], group["reviews"], *shares, ", ".join(["in all"] * (group["differs"] == "worse") + worse)]
