"""Word2vec with negative sampling. Start with `negvec.train`."""

from negvec.errors import DivergenceError, InputError, NegvecError, SettingError, UnknownKeyError
from negvec.model import Epoch, Model, train
from negvec.settings import Settings
from negvec.sources.text import Text
from negvec.vectors import Score, Vectors, evaluate

__all__ = [
    "DivergenceError",
    "Epoch",
    "InputError",
    "Model",
    "NegvecError",
    "Score",
    "SettingError",
    "Settings",
    "Text",
    "UnknownKeyError",
    "Vectors",
    "evaluate",
    "train",
]
