"""Which language a review is in, and which languages a model reads."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from py3langid.langid import LanguageIdentifier

ENGLISH = "en"
MULTILINGUAL_VOCABULARY = 100_000
"""An encoder with more tokens than this was trained on many languages."""

# Common in English reviews, and rare in any others, which "was", "bad" and "hotel" are not.
_ENGLISH_WORDS = """
    the and with this that these those they them their there you your she his our its it it's i'm i've my but not
    don't didn't doesn't isn't wasn't can't won't are were been being have would could should does did from about
    after before than then when where what which who why how very too really much many more any every everything
    nothing never always again only just enough out up off into good great nice poor awful superb stunning fabulous
    amazing awesome lovely wonderful beautiful better worse worst friendly helpful rude clean dirty noisy quiet slow
    quick easy cheap expensive comfortable cold small broken loved works worked working work bought buy like recommend
    disappointed thanks room breakfast food price quality battery screen delivery money phone people pay
"""
_ENGLISH = frozenset(_ENGLISH_WORDS.split())
# Those that most reviews are written in. The detector knows 140, and takes "Superb" for Latin.
_COMMON = "ar bg cs da de el en es fa fi fr he hi hr hu id it ja ko nl no pl pt ro ru sv th tl tr uk vi zh"
# Those on which the ready model's encoder was aligned with English, and then their near kin.
_ALIGNED_CODES = """
    ar bg ca cs da de el es et fa fi fr gl gu he hi hr hu hy id it ja ka ko ku lt lv mk mn mr ms my nb nl pl pt ro ru sk
    sl sq sr sv th tr uk ur vi zh
    ary arz bs nn no wuu yue
"""
_ALIGNED = frozenset(_ALIGNED_CODES.split())
_NO_LANGUAGE = "zxx"
_NOT_PROSE = re.compile(r"https?://\S+|\S*@\S+|&#?\w+;|READ MORE")
_NOT_LETTER = re.compile(r"[^a-z' ]")
_CHARACTERS_READ = 1000
_PLAINLY_ENGLISH = 0.25  # the least share of a text's bytes that are in those words
_COMMON_LEAD = 10  # the least lead of a common language over English, in nats
_RARE_LEAD = 20  # of a rare one over every common one
_USUAL_TOKEN = 0.01  # how often a domain must have seen it, beside its commonest token
_TAUGHT = 0.6  # the least share of a review's tokens that are usual


def identify(text: str) -> str | None:
    """The ISO 639 code of a text's language, or None if it has no word. In doubt, as with "wifi", it is English.

    The detector takes most of a second to load, so it is asked only about texts that are not plainly English.
    """
    prose = _NOT_PROSE.sub(" ", text[:_CHARACTERS_READ]).replace("’", "'").lower()
    words = _NOT_LETTER.sub(_letter_or_space, prose).split()
    if not any(map(str.isalpha, prose)):
        return None
    english = sum(len(word) for word in words if word in _ENGLISH)
    if english >= _PLAINLY_ENGLISH * len("".join(words).encode()):
        return ENGLISH
    scores = dict(_detector().rank(" ".join(words)))
    common = max(_COMMON.split(), key=scores.__getitem__)
    likeliest = next(language for language in scores if language != _NO_LANGUAGE)
    if scores[likeliest] - scores[common] >= _RARE_LEAD:
        return likeliest
    return common if scores[common] - scores[ENGLISH] >= _COMMON_LEAD else ENGLISH


def reads(language: str | None, vocabulary: int, familiarity: Callable[[], Sequence[float]] = tuple) -> bool:
    """Whether a domain can read a review. Every encoder reads English, and a multilingual one fifty languages.

    `vocabulary` is the number of the encoder's tokens. Otherwise the domain must have been taught in words like the
    review's: `familiarity` gives how often it saw each of the review's tokens, as a share of its commonest token.
    """
    if language in (None, ENGLISH) or (vocabulary > MULTILINGUAL_VOCABULARY and language in _ALIGNED):
        return True
    shares = familiarity()
    return sum(share >= _USUAL_TOKEN for share in shares) >= _TAUGHT * max(1, len(shares))


def _letter_or_space(match: re.Match[str]) -> str:
    """In Thai and Hindi, vowels are marks and not letters."""
    return match[0] if unicodedata.category(match[0])[0] in "LM" else " "


@cache
def _detector() -> "LanguageIdentifier":
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE)
