"""The English words of a clause as a vector. They keep apart what an encoder blurs, such as delayed and cancelled."""

import re
import zlib
from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np

from bertcl.report.vectors import unit

WORD = re.compile(r"[^\W_]+(?:'[^\W_]+)?")
DIMENSIONS = 256  # Unrelated texts then have a cosine within about 0.06 of zero.

_JUDGING = """
    bad worse worst terrible terribly awful horrible horrid horrendous dreadful poor poorly appalling atrocious abysmal
    shocking rubbish junk garbage trash crap crappy shit shitty lousy pathetic useless suck sucks sucked joke disgrace
    disgraceful ridiculous unacceptable nightmare disaster mess mediocre subpar fail hate hated dislike unhappy upset
    disappointing disappointed disappointment annoying annoyed frustrating frustrated unimpressed dissatisfied sad shame
    avoid problem problems issue issues complaints wrong negative good better best great excellent amazing awesome
    perfect perfectly nice fine wonderful fantastic brilliant superb super outstanding lovely beautiful incredible cool
    love loved like liked enjoy enjoyed happy pleased satisfied impressed impressive recommend recommended thanks thank
    ok okay average decent special alright wow top well
"""
_JOINING = """
    a an the is are was were be been being am it its it's this that these those i i'm i've we you my our your me us they
    them their he she his her so very really too quite pretty just absolutely totally completely extremely highly truly
    simply rather bit little much more most not no never ever again nothing at all of to as for with and or but by from
    in on do don't did didn't does doesn't isn't wasn't would wouldn't will won't can could can't have had has such what
    how when who which why if than then there here any some get got about also even only still now overall seen
    one thing things way lot without may might should must didnt dont doesnt isnt cant wont definitely actually
    maybe probably sometimes somewhat slightly always prefer expect expected think say
"""
JOINING = frozenset(_JOINING.split())
EMPTY = JOINING | frozenset(_JUDGING.split())
"""Words that say nothing of what happened."""

_NO_WORD = re.compile(r"@\w+|https?://\S+|&\w+;|\d+")
_ENDING = re.compile(r"(?<=...)(?:ing|ed|es|s|e|'s)$")
_STEM = 6  # letters, at which "cancelled" and "cancellation" meet
_ROWS = 4096  # of the table of random vectors. Few words of one file share a row.


def word_vectors(texts: Sequence[str], ignored: Sequence[str] = ()) -> np.ndarray:
    """Of length one, or zero for a text with no telling word. -> [texts, DIMENSIONS]"""
    vectors, table = np.zeros((len(texts), DIMENSIONS), np.float32), _table()
    left_out = set(map(_row, ignored))
    for vector, text in zip(vectors, texts, strict=True):
        if words := set(WORD.findall(_NO_WORD.sub(" ", text.lower().replace("’", "'")))) - EMPTY:
            table[sorted(set(map(_row, words)) - left_out)].sum(0, out=vector)
    return unit(vectors)


def stems(text: str) -> set[int]:
    return set(map(_row, set(WORD.findall(text.lower())) - JOINING))


@lru_cache(maxsize=50_000)
def _row(word: str) -> int:
    return zlib.crc32(_ENDING.sub("", word)[:_STEM].encode(errors="replace")) % _ROWS


@cache
def _table() -> np.ndarray:
    """A summary keeps vectors, so this uses the one generator whose numbers NumPy promises never to change."""
    return np.random.RandomState(0).standard_normal((_ROWS, DIMENSIONS)).astype(np.float32)
