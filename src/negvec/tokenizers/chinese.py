"""Putting spaces between Chinese words, with rjieba."""

import re
import unicodedata
from collections.abc import Callable, Sequence

# Words that jieba would cut at every letter outside ASCII: accented Latin, Greek, Cyrillic, Hangul.
_SPACED_WORD = re.compile(
    "((?<![A-Za-z])[A-Za-z]*+(?:[\xc0-\u052f\u1e00-\u1fff\uac00-\ud7af][A-Za-z]*+|['’][A-Za-z]++)++)"
)
_TERM_FREQUENCY = 1_000_000  # above every word in jieba's own dictionary, so that a term wins

# NFKC is slow, and has nothing to do for the rest but punctuation, which is dropped anyway.
_UNUSUAL = re.compile("[^\x00-\x7f\u4e00-\u9fff，。、：；！？“”‘’（）《》]+")


def normalize(text: str) -> str:
    return _UNUSUAL.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)


def segmenter(terms: Sequence[str]) -> Callable[[str], str]:
    """A function that any number of threads may call at once."""
    import rjieba  # builds its dictionary on import

    cut = rjieba.cut
    if terms:
        jieba = rjieba.Jieba()
        for term in terms:
            jieba.add_word(term, _TERM_FREQUENCY, None)
        cut = jieba.cut

    def segment(text: str) -> str:
        parts = _SPACED_WORD.split(text)
        parts[::2] = [" ".join(cut(part)) for part in parts[::2]]
        return " ".join(parts)

    return segment
