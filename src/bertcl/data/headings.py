"""What a column's heading says of the words under it."""

import re

_PRAISE = re.compile(
    r"\b(pros?|positives?|advantages?|strengths?|liked?|loved?|enjoy(ed)?|praise|went well|do(ing)? well|"
    r"best (part|thing)s?|ventajas|vorteile|avantages)\b|^(likes|the good|good)$|优点|優點"
)
_COMPLAINT = re.compile(
    r"\b(cons|negatives?|disadvantages?|weakness(es)?|drawbacks?|downsides?|dislike[ds]?|hated?|complaints?|"
    r"improve(d|ments?)?|went wrong|(do|done|be|been) better|worst (part|thing)s?|(to|you) change|reason for return|"
    r"desventajas|nachteile|"
    r"inconvénients)\b|^(con|the bad|bad)$|缺点|缺點"
)
_DENIED = re.compile(r"\b(not|t)( you)? (like|enjoy)\b|\b(liked?|enjoy(ed)?)\b.*\bleast\b|\bleast (like|enjoy)\w*")
_WISH = re.compile(r"\b(would|d)( you)? (like|love)\b|\bwas\b.*\blike$")

_REVIEW = re.compile(
    r"\b(reviews?|comments?|feedback|text|body|content|remarks?|verbatims?|opinions?|testimonials?)\b|评论|评价|評論"
)
_TITLE = re.compile(r"\b(title|headline|heading|header|summary|subject|título|titulo|titre|titel)$|标题|標題")
_ABOUT_OTHERS = re.compile(
    r"\b(name|id|url|link|date|time|address|location|city|country|email|author|user|username|reviewer|product|item|"
    r"brand|model|variant|variation|style|type|tags?|categor(y|ies)|job|role|position|status|agent|hotel|company)$"
    r"|^(product|item|job|book|movie|film|course|app|listing|hotel|video|page|employee|reviewer|author|user) "
    r"(title|summary|description|details|bio)$"
    r"|\b(translat\w+|clean(ed)?|(pre)?processed|normali[sz]ed|lemma\w*|stem(med)?|token\w*)\b"
)
_REPLY = re.compile(
    r"\b(plan|action( taken)?|resolution( \w+)?)$|\b(reply|replies|owner|developer|seller)\b|回复"
    r"|\b(management|manager|company|business|hotel|agent|support|internal|our) (response|answer|note)"
)
_BARE_HEADING = re.compile(
    r"((customer|client|guest|user|product|app|hotel|survey|open|free|full|raw|additional) )*"
    r"(reviews?|comments?|feedback|text|remarks?|verbatims?|opinions?|responses?|answers?|complaints?|notes?|"
    r"resolution|reply|description|pros|cons|q\d+|bewertung(en)?|kommentare?|avis|commentaires?|comentarios?|reseñas?)"
    r"( (text|body|content))?|(what|how) (\w+ ){1,2}(we|you|be) .*\b(improved?|better|(dis)?like|change)\b.*"
)
_ABOUT_THE_WRITER = re.compile(r"\b(is|s|enter|state) your (\w+ )?(name|address|email|job|role|title|occupation)\b")
_NOT_A_CATEGORY = re.compile(
    r"\b(\w*votes?|\w*helpful|useful|likes|dislikes|thumbs|count|total|number|num|diff|balance|id|index|stars?|"
    r"rating|verified|is|has)\b"
)


def implied_polarity(heading: str) -> str | None:
    """`positive` under "Pros", `negative` under "What could we improve?", and None if it asks for both or neither."""
    words, denials = _DENIED.subn(" ", _WISH.sub(" ", words_of(heading)))
    praise, complaint = bool(_PRAISE.search(words)), bool(denials or _COMPLAINT.search(words))
    return None if praise == complaint else "positive" if praise else "negative"


def is_question(heading: str) -> bool:
    return heading.rstrip().endswith(("?", "？")) or heading.count(" ") > 3 or bool(re.fullmatch(r"Q\d\S*", heading))


def names_review(heading: str) -> bool:
    return bool(_REVIEW.search(words_of(heading)))


def names_title(heading: str) -> bool:
    return bool(_TITLE.search(words_of(heading)))


def names_other_words(heading: str) -> bool:
    """Whether its words are not the reviewer's own: a product's name, the shop's reply, a cleaned copy."""
    others = _ABOUT_THE_WRITER if is_question(heading) else _ABOUT_OTHERS
    return names_reply(heading) or bool(others.search(words_of(heading)))


def names_reply(heading: str) -> bool:
    return not is_question(heading) and bool(_REPLY.search(words_of(heading)))


def is_surely_a_heading(line: str) -> bool:
    """Whether the first line of a single column cannot be a review, as "Excellent" or "Why so slow?" can."""
    return bool(re.fullmatch(r"\w+_\w+", line) or _BARE_HEADING.fullmatch(words_of(line)))


def names_count(heading: str) -> bool:
    """Whether a -1, 0 or 1 under it is a number, as of votes, and not a polarity."""
    return bool(_NOT_A_CATEGORY.search(words_of(heading)))


def words_of(heading: str) -> str:
    """`reviewTitle` and `Review_Title` as `review title`."""
    spaced = re.sub("(?<=[a-z])(?=[A-Z])", " ", heading[:300])
    return " ".join(re.findall(r"[^\W_]+", spaced)).casefold()
