"""A scikit-learn transformer from texts to their mean vectors."""

import dataclasses
import os
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from negvec import optional
from negvec.errors import InputError
from negvec.model import Model, train
from negvec.settings import RULES, Settings
from negvec.sources.text import Strings, Text
from negvec.vectors import Vectors

_base, _validation = optional.require("sklearn.base"), optional.require("sklearn.utils.validation")

# scikit-learn finds an estimator's parameters in the signature of its constructor.
_Parameters: Any = dataclasses.make_dataclass(
    "_Parameters",
    [("vectors", Any, None), ("tokenizer", Any, "auto")]
    + [(field.name, Any, field.default) for field in dataclasses.fields(Settings)],
    repr=False,
    eq=False,
)


class MeanVectorizer(_Parameters, _base.TransformerMixin, _base.BaseEstimator):  # type: ignore[misc,name-defined]
    """Turns each string or token list into the mean of its words' vectors.

    vectors: `Vectors`, a model or a vector file to use. If None, `fit` trains on its texts.
    tokenizer: as for `Text`.
    The other parameters are the fields of `Settings`.
    """

    def fit(self, texts: Iterable[Any], y: Any = None) -> Self:
        given = self.vectors if self.vectors is not None else self._trained(texts)
        if isinstance(given, str | os.PathLike):
            given = Vectors.load(given)
        self.vectors_: Vectors = given.vectors if isinstance(given, Model) else given
        return self

    def _trained(self, texts: Iterable[Any]) -> Model:
        if isinstance(texts, str) or hasattr(texts, "columns"):
            raise InputError("MeanVectorizer takes a list of texts, or one column of them.")
        items = list(texts)
        strings = Strings(text for text in items if isinstance(text, str))
        source = Text(strings, tokenizer=self.tokenizer) if strings else items
        return train(source, quiet=True, **{name: getattr(self, name) for name in RULES})

    def fit_transform(self, texts: Iterable[Any], y: Any = None) -> Any:
        texts = list(texts) if iter(texts) is texts else texts  # a generator is needed twice
        return self.fit(texts).transform(texts)

    def transform(self, texts: Iterable[Any]) -> NDArray[np.float32]:
        _validation.check_is_fitted(self)
        named = None if self.tokenizer == "auto" else self.tokenizer
        return self.vectors_.embed(texts, tokenizer=named)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        _validation.check_is_fitted(self)
        return np.array([f"negvec{i}" for i in range(self.vectors_.matrix.shape[1])], object)
