"""gensim 4's word2vec classes, on negvec. See docs/gensim.md."""

from negvec.compat.keyed_vectors import KeyedVectors
from negvec.compat.word2vec import CallbackAny2Vec, LineSentence, Word2Vec

__all__ = ["CallbackAny2Vec", "KeyedVectors", "LineSentence", "Word2Vec"]
