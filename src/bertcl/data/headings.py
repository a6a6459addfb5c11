"""What a column's heading says of the words under it."""

import re

_PRAISE = re.compile(
    r"\b(pros?|positives?|advantages?|strengths?|highlights?|liked?|loved?|enjoy(ed)?|appreciated?|praise|favou?rite|"
    r"(went|work(s|ed)|do(es|ing|ne)?|did) (\w+ )?(well|best)|best (part|thing)s?|(keep|continue) doing|"
    # German, French, Spanish, Portuguese and Italian, and then other languages.
    r"vorteile?|vor(?= und)|stärken|positiv|gefallen|gefällt|avantages|points? (forts?|positifs?)|aimé|apprécié|"
    r"ventajas|lo mejor|gust[óa]|(puntos|aspectos|pontos) (fuertes|fortes|positivos)|prós|vantagens|gostou|"
    r"vantaggi|pregi|piaciuto|voordelen|pluspunten|fördelar|fordeler?|zalety|plusy|klady|výhody|artılar\w?|kelebihan|"
    r"достоинства|преимущества|плюсы|понравилось|переваги)\b"
    r"|^(likes|the good|good|les plus)$|优点|優點|良い点|良かった|長所|メリット|장점|좋았던"
)
_COMPLAINT = re.compile(
    r"\b(cons|negatives?|disadvantages?|weakness(es)?|drawbacks?|downsides?|dislike[ds]?|hated?|complaints?|"
    # What went wrong.
    r"(went|get|got) (wrong|badly)|worst (part|thing)s?|pain points?|(stop|prevent)(s|p?ed|p?ing)? you|"
    r"(frustrat|annoy|irritat|bother|disappoint|dissatisf|confus)\w*|unhappy|"
    r"(any|what|which|biggest|main) (\w+ )?(problem|issue|challenge|difficult|concern|obstacle)\w*|"
    r"(reasons? for|why (did|are) you) (return\w*|cancel\w*|leav(e$|ing))|"
    # What to improve.
    r"improve(d|ments?)?|(do|done|be|been|we) (\w+ ){0,4}(better|easier|differently)|make (\w+ ){1,4}better|better if|"
    r"(to|you|we) (change|fix|remove)|be (changed|fixed)|stop doing|to (earn|get) a (10|higher)|"
    # What to add.
    r"(we|us to) add|^what (\w+ ){0,2}you add|be added|features? (\w+ ){1,5}add(ed)?|feature requests?|you wish|"
    r"(is|s|are|was|anything|you) (\w+ )?(missing|lacking)|missing features?|(like|love|want) to see|"
    # Other languages, in the same order as above.
    r"nachteile?|[ck]ontras?|schwächen|negativ|verbesser\w+|gestört|inconvénients|points? (faibles?|négatifs?)|"
    r"amélior\w+|desventajas|lo peor|mejorar\w*|(puntos|aspectos|pontos) (débiles|fracos|negativos)|desvantagens|"
    r"melhorar|svantaggi|difetti|migliorare|nadelen|minpunten|verbeter\w+|nackdelar|förbättra\w*|ulemper|forbedre|"
    r"wady|minusy|poprawić|zápory|nevýhody|eksiler\w?|kekurangan|недостатки|минусы|улучшить|недоліки)\b"
    r"|^(con|contro|the bad|bad|les moins|suggestions?)$"
    r"|缺点|缺點|不足|不满|不滿|不満|改进|改進|改善|悪い点|悪かった|短所|デメリット|단점|개선|아쉬운"
)
_LIKED = r"(liked?|enjoy(ed)?|favou?rite|(work|go) well|gefallen|gefällt|aimé|gust[óa]|gostou|piaciuto|понравилось)"
_DENIED = re.compile(
    rf"\b(not|t|least|nicht|weniger|pas|moins|menos|no|não|non|не) ((you|so|gut|le|te|ti|è) ){{0,2}}{_LIKED}\b"
    rf"|\b{_LIKED}\b.*\b(least|nicht|moins|menos|meno)\b"
)
# These hold a word of praise or blame, and ask for neither.
_NEITHER = re.compile(
    r"\b(would|d)( you)? (like|love)\b(?! to see)|\bwas\b.*\blike$|\bha(s|ve) (\w+ ){0,3}(?<!be )(?<!been )improved"
    r"|.*\b(solv(e|es|ed|ing)|resolved)\b.*|\b(comments?|questions?|feedback) (\w+ ){1,2}(concerns?|issues?)"
)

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
    r"( (text|body|content))?"
)
_ASKS_THE_WRITER = re.compile(r"(what|how|which|is there|please|tell us|if you) (\w+ )*(we|us|our|you|be)\b")
_ABOUT_THE_WRITER = re.compile(r"\b(is|s|enter|state) your (\w+ )?(name|address|email|job|role|title|occupation)\b")
_NOT_A_CATEGORY = re.compile(
    r"\b(\w*votes?|\w*helpful|useful|likes|dislikes|thumbs|count|total|number|num|diff|balance|id|index|stars?|"
    r"rating|verified|is|has)\b"
)


def implied_polarity(heading: str) -> str | None:
    """`positive` under "Pros", `negative` under "What could we improve?", and None if it asks for both or neither."""
    words, denials = _DENIED.subn(" ", _NEITHER.sub(" ", words_of(heading)))
    words, complaints = _COMPLAINT.subn(" ", words)
    praise, complaint = bool(_PRAISE.search(words)), bool(denials or complaints)
    return None if praise == complaint else "positive" if praise else "negative"


def names_complaint(heading: str) -> bool:
    """Whether it heads whole letters of complaint, in which many a sentence only tells the story."""
    return "complaint" in words_of(heading) and not is_question(heading)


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
    is_survey = line.endswith(("?", ":")) and _ASKS_THE_WRITER.match(words_of(line)) and implied_polarity(line)
    return bool(is_survey or re.fullmatch(r"\w+_\w+", line) or _BARE_HEADING.fullmatch(words_of(line)))


def names_count(heading: str) -> bool:
    """Whether a -1, 0 or 1 under it is a number, as of votes, and not a polarity."""
    return bool(_NOT_A_CATEGORY.search(words_of(heading)))


def words_of(heading: str) -> str:
    """`reviewTitle` and `Review_Title` as `review title`."""
    spaced = re.sub("(?<=[a-z])(?=[A-Z])", " ", heading[:300])
    return " ".join(re.findall(r"[^\W_]+", spaced)).casefold()
