"""Text files, and the options for reading them."""

import os
from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, dataclass
from pathlib import Path

from negvec import files
from negvec.errors import InputError, SettingError
from negvec.tokenizers.tokenizer import NAMES


@dataclass(frozen=True)
class Text:
    """Files, folders or "-" for standard input, with a sequence on each line.

    `tokenizer` is "auto", "whitespace", "words", "chinese", or a function from a line to its
    tokens. `words` and `chinese` lower-case unless told not to. `dictionary` is a UTF-8 file or a
    list of terms for `chinese` to keep whole. The last two options go to Python's codecs.
    """

    paths: files.PathLike | Iterable[files.PathLike]
    _: KW_ONLY
    tokenizer: str | Callable[[str], Iterable[str]] = "auto"
    lowercase: bool = True
    dictionary: files.PathLike | Iterable[str] = ()
    encoding: str = "utf-8"
    encoding_errors: str = "strict"

    def __post_init__(self) -> None:
        if not callable(self.tokenizer) and self.tokenizer not in ("auto", *NAMES):
            raise SettingError(
                f"tokenizer is {self.tokenizer!r}, but must be auto, {', '.join(NAMES)} "
                "or a function."
            )
        try:
            "a".encode(self.encoding)
        except (LookupError, TypeError, UnicodeError):
            raise SettingError(
                f"encoding is {self.encoding!r}, but must be one that Python knows, such as "
                "utf-8, utf-16, gb18030 or cp1252."
            ) from None
        try:
            b"\xff".decode("utf-8", self.encoding_errors)
        except UnicodeDecodeError:
            pass
        except (LookupError, TypeError):
            raise SettingError(
                f"encoding_errors is {self.encoding_errors!r}, but must be a handler that Python "
                "knows, such as strict, replace or ignore."
            ) from None

    def expanded(self) -> list[Path]:
        one = isinstance(self.paths, str | os.PathLike)
        return files.expand([self.paths] if one else self.paths)  # type: ignore[arg-type, list-item]

    def terms(self) -> tuple[str, ...]:
        """The dictionary. As in jieba's files, what follows a term on its line is ignored."""
        if isinstance(self.dictionary, str | os.PathLike):
            lines = files.read_lines(Path(self.dictionary))
            return tuple(line.split()[0] for line in lines if line.strip())
        terms = tuple(self.dictionary)
        for term in terms:
            if not isinstance(term, str) or term.split() != [term]:
                raise InputError(f"The dictionary's term {term!r} must be text without whitespace.")
        return terms
