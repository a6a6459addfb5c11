"""What matters most, in a few sentences made from the summary's figures alone. Alerts have their own."""

from collections.abc import Iterable, Iterator
from typing import Any

from bertcl.core.pages import counted, percent, visible
from bertcl.report.reviews import NEGATIVE, POSITIVE, REQUEST

Json = dict[str, Any]

_NAMED = 3  # topics or reasons in one sentence


def headlines(summary: Json) -> list[str]:
    parts = [_complaints, _since_baseline, _changes, _groups, _stars, _requests, _praise]
    if not summary["is_polar"]:
        parts = [_mentions]
    sentences = [sentence for part in parts if summary["reviews"] for sentence in part(summary)]
    sentences[1:1] = _unread(summary)
    return list(map(visible, sentences))


def reasons(topic: Json, label: str, limit: int) -> list[Json]:
    """The commonest causes."""
    return [each for each in topic["reasons"] if each["label"] == label and each["kind"] == "cause"][:limit]


def _complaints(summary: Json) -> Iterator[str]:
    count, total = summary["complaining"], summary["reviews"]
    if not count:
        yield f"No complaint was found in {counted(total, 'review')}."
        return
    yield f"{percent(count / total)} of the reviews ({count:,} of {total:,}) hold a complaint."
    if worst := [topic for topic in summary["topics"][:_NAMED] if topic[NEGATIVE]]:
        first, *others = worst
        why = [f"{it['reason']} ({it['count']:,})" for it in reasons(first, NEGATIVE, _NAMED) if it["count"] > 1]
        is_tied = others and first[NEGATIVE] - others[0][NEGATIVE] < first[NEGATIVE] ** 0.5
        sentence = f"{'One of the' if is_tied else 'The'} commonest is {_topics([first], NEGATIVE)}"
        sentence += f": {_listed(why)}." if why else "."
        yield f"{sentence} Next: {_topics(others, NEGATIVE)}." if others else sentence
    if (outside := summary["other"][NEGATIVE]) > count / 2:
        yield f"{counted(outside, 'review')} also complain of things that fit none of these topics."


def _unread(summary: Json) -> Iterator[str]:
    if count := summary["unread"]:
        languages = ", ".join(f"{code}: {number:,}" for code, number in list(summary["unread_languages"].items())[:5])
        subject = f"{counted(count, 'review')} {'is' if count == 1 else 'are'}"
        yield f"{subject} in a language that the model cannot read ({languages}), and in no figure."


def _since_baseline(summary: Json) -> Iterator[str]:
    if earlier := summary["baseline"]:
        moved = [each for each in summary["topics"] if each["baseline"] and each["baseline"]["direction"]]
        then = f"In the baseline, {percent(earlier['complaining'] / earlier['reviews'])} held a complaint."
        if better := [each for each in moved if each["baseline"]["direction"] == "better"]:
            yield f"{then} Fewer now complain of {_topics(better, NEGATIVE)}."
        else:
            yield f"{then} No topic has {'got better' if moved else 'changed'} by more than chance would explain."


def _changes(summary: Json) -> Iterator[str]:
    for direction, verb in (("worse", "rose"), ("better", "fell")):
        if change := next((each for each in summary["changes"] if each["direction"] == direction), None):
            moved = f"{verb} from {percent(change['before'])} to {percent(change['after'])} of reviews"
            when = f"{'around' if summary['trend']['approximate'] else 'in'} {change['when']}"
            yield f"Complaints about “{change['topic']}” {moved}, starting {when}."
    if summary["trend"] and summary["complaining"] and not summary["changes"]:
        yield "No topic's complaints rose or fell by more than chance would explain."


def _groups(summary: Json) -> Iterator[str]:
    for column, groups in summary["groups"].items():
        worse = [(group, each) for group in groups for each in (group, *group["topics"]) if each["differs"] == "worse"]
        if worse:
            group, each = max(worse, key=lambda pair: ("topic" in pair[1], pair[1]["low"] - pair[1]["rest"]))
            about = f" about “{each['topic']}”" if "topic" in each else ""
            share = f"{percent(each['complaint_share'])} of its reviews complain{about}"
            yield f"By {column}, {group['group']} stands out: {share}, against {percent(each['rest'])} of the rest."
        elif len(groups) > 1 and summary["complaining"]:
            yield f"By {column}, no group complains more than the rest beyond chance."


def _stars(summary: Json) -> Iterator[str]:
    for each in summary["stars"]["costs"][:1] if summary["stars"] else ():
        yield (
            f"“{each['topic']}” costs the most stars: {each['total']:.3f} off the mean rating, since "
            f"{counted(each['reviews'], 'review')} complain of it and each rates {each['cost']:.1f} lower."
        )
    if summary["stars"] and summary["complaining"] and not summary["stars"]["costs"]:
        yield "No topic's complaints go with fewer stars beyond chance."


def _requests(summary: Json) -> Iterator[str]:
    if asked := [each for each in summary["requests"] if each["reviews"] > 1]:
        yield f"The most requests are for {_topics(asked, REQUEST)}."


def _praise(summary: Json) -> Iterator[str]:
    if liked := [topic for topic in summary["topics"] if topic[POSITIVE] > topic[NEGATIVE]]:
        yield f"The most praise goes to {_topics(sorted(liked, key=lambda topic: -topic[POSITIVE]), POSITIVE)}."


def _mentions(summary: Json) -> Iterator[str]:
    if summary["topics"]:
        yield f"The most reviews bring up {_topics(summary['topics'], None)}."


def _topics(topics: list[Json], label: str | None) -> str:
    counts = (topic["labels"][label] if label else topic["reviews"] for topic in topics[:_NAMED])
    return _listed(f"“{topic['topic']}” ({counted(it, 'review')})" for topic, it in zip(topics, counts, strict=False))


def _listed(items: Iterable[str]) -> str:
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last
