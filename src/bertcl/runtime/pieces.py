"""The ready model's tokenizer, which starts at once.

To load all 250,000 pieces of its vocabulary takes 1.5 seconds and 300 MB. A Unigram model cuts a word only into pieces
that occur in it, so a tokenizer made of just those that occur in some texts gives them the very same tokens.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import tokenizers

from bertcl.runtime.tokens import Encoded, Frame, Tokenizer

_LONGEST = 16  # characters in a piece
_SPACE = "▁"


def piece_table(vocabulary: Sequence[tuple[str, float]]) -> np.ndarray:
    """Its records are sorted, so a mapped file of them can be searched without being read."""
    records = [(piece.encode(), number, score) for number, (piece, score) in enumerate(vocabulary)]
    width = max(len(piece) for piece, _, _ in records)
    return np.array(sorted(records), [("piece", f"S{width}"), ("id", "i4"), ("score", "f8")])


class PieceTokenizer(Tokenizer):
    def __init__(self, rules: tokenizers.Tokenizer, table: np.ndarray, frame: Frame, layout: str, most: int) -> None:
        """`rules` is the tokenizer with no vocabulary."""
        self._pieces, self._ids, self._scores = (np.ascontiguousarray(table[name]) for name in table.dtype.names or ())
        super().__init__(rules, frame, layout, most)
        self.vocabulary = len(table)

    def _encode(self, texts: Sequence[str]) -> list[Encoded]:
        words = {word for text in texts for word in self.backend.normalizer.normalize_str(text).split()}
        wanted = np.array([*map(str.encode, {part for word in words for part in _parts(_SPACE + word)})], np.bytes_)
        wanted.sort()
        places = self._pieces.searchsorted(wanted.astype(self._pieces.dtype)).clip(max=len(self._pieces) - 1)
        places = np.unique(places[self._pieces[places] == wanted])
        vocabulary = zip(map(bytes.decode, self._pieces[places].tolist()), self._scores[places].tolist(), strict=True)
        small = tokenizers.Tokenizer(tokenizers.models.Unigram([("<unknown piece>", -100.0), *vocabulary], 0))
        small.normalizer, small.pre_tokenizer = self.backend.normalizer, self.backend.pre_tokenizer
        ids = [self.unknown or 0, *self._ids[places].tolist()]
        return [Encoded([ids[n] for n in each.ids], each.offsets) for each in small.encode_batch(texts)]


def _parts(word: str) -> Iterator[str]:
    return (word[start:end] for end in range(len(word), 0, -1) for start in range(max(0, end - _LONGEST), end))
