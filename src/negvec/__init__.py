"""Word2vec with negative sampling. Start with `negvec.train`."""

from negvec.analysis.comparison import Trial, compare
from negvec.analysis.samples import Samples, samples
from negvec.errors import (
    DivergenceError,
    InputError,
    MissingLibraryError,
    NegvecError,
    SettingError,
    UnknownKeyError,
)
from negvec.model import Epoch, Model, train
from negvec.settings import Settings
from negvec.sources.text import Text
from negvec.vectors import Score, Vectors, evaluate

__all__ = [
    "DivergenceError",
    "Epoch",
    "InputError",
    "MissingLibraryError",
    "Model",
    "NegvecError",
    "Samples",
    "Score",
    "SettingError",
    "Settings",
    "Text",
    "Trial",
    "UnknownKeyError",
    "Vectors",
    "compare",
    "evaluate",
    "samples",
    "train",
]
