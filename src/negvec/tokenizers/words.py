"""The words of raw prose, in any script that puts spaces between them."""

import unicodedata

_INNER = "'_\u200c\u200d"  # part of a word only within it: don't, new_york, Persian's joiners
_IGNORED = {*range(0xFE00, 0xFE10), *range(0xE0100, 0xE01F0)}  # variation selectors


class _Characters(dict[int, str]):
    """For `str.translate`: a word's characters stay, invisible ones go, the rest are spaces."""

    def __missing__(self, code: int) -> str:
        character, category = chr(code), unicodedata.category(chr(code))
        if code in _IGNORED or (category == "Cf" and character not in _INNER):
            self[code] = ""
        else:
            self[code] = character if category[0] in "LMN" or character in _INNER else " "
        return self[code]


_CHARACTERS = _Characters({ord("’"): "'", 0x200B: " "})

# No word holds one of these bytes, so a reader may split on them before decoding.
SEPARATORS = bytes(code for code in range(128) if _CHARACTERS[code] == " ")


def split(text: str) -> list[str]:
    # Before normalizing, so that ™ does not join a word as TM; after, since ½ holds a slash.
    text = unicodedata.normalize("NFKC", text.translate(_CHARACTERS)).translate(_CHARACTERS)
    return [word for part in text.split() if (word := part.strip(_INNER))]
