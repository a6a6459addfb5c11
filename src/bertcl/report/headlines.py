"""What matters most, in a few sentences made from the summary's figures alone."""

from collections.abc import Iterator, Sequence
from typing import Any

from bertcl.core.pages import counted, percent, visible
from bertcl.report.reviews import NEGATIVE, POSITIVE, REQUEST

Json = dict[str, Any]
Sentence = list[tuple[str, Json | None]]
"""Its pieces, each with the quotes that it stands for, if any. A user's name for something is a piece of its own,
so that one in Arabic or Hebrew cannot reorder the sentence."""


def headlines(summary: Json) -> list[Sentence]:
    parts = (
        (_complaints, _since_baseline, _changes, _groups, _stars, _requests, _praise)
        if summary["is_polar"]
        else (_mentions,)
    )
    sentences = [sentence for part in parts if summary["reviews"] for sentence in part(summary)]
    sentences[1:1] = _unread(summary)
    return [[(visible(piece), None) if isinstance(piece, str) else piece for piece in each] for each in sentences]


def reasons(topic: Json, label: str, limit: int) -> list[Json]:
    """The commonest causes."""
    return [each for each in topic["reasons"] if each["label"] == label and each["kind"] == "cause"][:limit]


def _complaints(summary: Json) -> Iterator[list[Any]]:
    count, total = summary["complaining"], summary["reviews"]
    if not count:
        yield [f"No complaint was found in {counted(total, 'review')}."]
        return
    share = f"{percent(count / total)} of the reviews ({count:,} of {total:,})"
    yield [(share, {"label": NEGATIVE}), " hold a complaint."]
    if worst := [topic for topic in summary["topics"][:3] if topic[NEGATIVE]]:
        first, *others = worst
        why = [_reason(first, each) for each in reasons(first, NEGATIVE, 3) if each["count"] > 1]
        is_tied = others and first[NEGATIVE] - others[0][NEGATIVE] < first[NEGATIVE] ** 0.5
        opening = "One of the commonest is " if is_tied else "The commonest is "
        sentence = [opening, _topic(first, NEGATIVE), *([": ", *_listed(why)] if why else []), "."]
        yield sentence + ([" Next: ", *_listed([_topic(each, NEGATIVE) for each in others]), "."] if others else [])
    if (other := summary["other"])[NEGATIVE] > count / 2:
        outside = counted(other[NEGATIVE], "review"), {"topic": other["topic"], "label": NEGATIVE}
        yield [outside, " also complain of things that fit none of these topics."]


def _unread(summary: Json) -> Iterator[list[Any]]:
    if count := summary["unread"]:
        languages = ", ".join(f"{code}: {number:,}" for code, number in list(summary["unread_languages"].items())[:5])
        subject = f"{counted(count, 'review')} {'is' if count == 1 else 'are'}"
        yield [f"{subject} in a language that the model cannot read ({languages}), and in no figure."]


def _since_baseline(summary: Json) -> Iterator[list[Any]]:
    """What got worse is an alert."""
    if earlier := summary["baseline"]:
        moved = [each for each in summary["topics"] if each["baseline"] and each["baseline"]["direction"]]
        better = [_topic(each, NEGATIVE) for each in moved if each["baseline"]["direction"] == "better"]
        then = f"In the baseline, {percent(earlier['complaining'] / earlier['reviews'])} held a complaint. "
        if better:
            yield [then, "Fewer now complain of ", *_listed(better[:3]), "."]
        else:
            yield [then, f"No topic has {'got better' if moved else 'changed'} by more than chance would explain."]


def _requests(summary: Json) -> Iterator[list[Any]]:
    if asked := [each for each in summary["requests"][:3] if each["reviews"] > 1]:
        yield ["The commonest requests are ", *_listed([_topic(each, REQUEST) for each in asked]), "."]


def _changes(summary: Json) -> Iterator[list[Any]]:
    for direction, verb in (("worse", "rose"), ("better", "fell")):
        if change := next((each for each in summary["changes"] if each["direction"] == direction), None):
            asked = {"topic": change["topic"], "label": NEGATIVE, "since": change["since"]}
            moved = f"{verb} from {percent(change['before'])} to {percent(change['after'])} of reviews"
            when = f"{'around' if summary['trend']['approximate'] else 'in'} {change['when']}"
            yield ["Complaints about “", change["topic"], "” ", (moved, asked), f", starting {when}."]
    if summary["trend"] and summary["complaining"] and not summary["changes"]:
        yield ["No topic's complaints rose or fell by more than chance would explain."]


def _groups(summary: Json) -> Iterator[list[Any]]:
    for column, groups in summary["groups"].items():
        worse = [(group, each) for group in groups for each in (group, *group["topics"]) if each["differs"] == "worse"]
        if worse:
            group, each = max(worse, key=lambda pair: ("topic" in pair[1], pair[1]["low"] - pair[1]["rest"]))
            asked = {"topic": each.get("topic"), "label": NEGATIVE, "column": column, "group": group["group"]}
            about = f" about “{each['topic']}”" if "topic" in each else ""
            share = f"{percent(each['complaint_share'])} of its reviews complain{about}"
            yield [
                *("By ", column, ", ", group["group"], " stands out: "),
                (share, asked),
                f", against {percent(each['rest'])} of the rest.",
            ]
        elif len(groups) > 1 and summary["complaining"]:
            yield ["By ", column, ", no group complains more than the rest beyond chance."]


def _stars(summary: Json) -> Iterator[list[Any]]:
    for each in summary["stars"]["costs"][:1] if summary["stars"] else ():
        complain = counted(each["reviews"], "review"), {"topic": each["topic"], "label": NEGATIVE, "rated": True}
        yield [
            *("“", each["topic"], f"” costs the most stars: {each['total']:.3f} off the mean rating, since "),
            *(complain, f" complain of it and each rates {each['cost']:.1f} lower."),
        ]
    if summary["stars"] and summary["complaining"] and not summary["stars"]["costs"]:
        yield ["No topic's complaints go with fewer stars beyond chance."]


def _praise(summary: Json) -> Iterator[list[Any]]:
    liked = [topic for topic in summary["topics"] if topic[POSITIVE] > topic[NEGATIVE]]
    if best := sorted(liked, key=lambda topic: -topic[POSITIVE])[:3]:
        yield ["The most praise goes to ", *_listed([_topic(topic, POSITIVE) for topic in best]), "."]


def _mentions(summary: Json) -> Iterator[list[Any]]:
    if summary["topics"]:
        yield ["The most reviews bring up ", *_listed([_topic(topic, None) for topic in summary["topics"][:3]]), "."]


def _topic(topic: Json, label: str | None) -> tuple[str, Json]:
    count = counted(topic["labels"][label] if label else topic["reviews"], "review")
    return f"“{topic['topic']}” ({count})", {"topic": topic["topic"], "label": label}


def _reason(topic: Json, reason: Json) -> tuple[str, Json]:
    asked = {"topic": topic["topic"], "label": reason["label"], "reason": reason["reason"]}
    return f"{reason['reason']} ({reason['count']:,})", asked


def _listed(items: Sequence[Any]) -> list[Any]:
    joints = ["", *[", "] * (len(items) - 2), " and "]
    return [piece for pair in zip(joints, items, strict=False) for piece in pair]
