"""How text becomes tokens. Sources use this to read, and queries to spell a word the same way."""

from negvec.tokenizers.tokenizer import Tokenizer

__all__ = ["Tokenizer"]
