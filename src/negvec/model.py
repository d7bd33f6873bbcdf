"""Training a model, and saving it."""

import dataclasses
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from negvec import files, native
from negvec.errors import NegvecError, SettingError
from negvec.messages import say, silenced
from negvec.settings import Settings
from negvec.sources.text import Text
from negvec.training.schedule import Epoch
from negvec.vectors import Vectors
from negvec.vocabulary import Key

__all__ = ["Epoch", "Model", "train"]

Source = Text | files.PathLike | Iterable[files.PathLike] | Iterable[Iterable[Key]]


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """What `train` gives: each key's two vectors, and how they came about."""

    vectors: Vectors  # the input vectors e, which are the ones to use
    output_vectors: Vectors  # θ
    counts: NDArray[np.int64]  # of each key in the corpus, in the same order
    settings: Settings
    history: list[Epoch]

    def probability(self, center: Key, word: Key) -> float:
        """σ(θ_word · e_center): the chance that this pair came from the corpus, not from noise."""
        row = self.vectors.row
        score = float(self.output_vectors.matrix[row(word)] @ self.vectors.matrix[row(center)])
        return float(np.exp(-np.logaddexp(0, -score)))

    def save(self, path: files.PathLike) -> None:
        """Write the whole model as a native file, whatever the suffix."""
        contents = self.vectors.contents()
        contents.tensors.update(output_vectors=self.output_vectors.matrix, counts=self.counts)
        contents.description.update(
            settings=dataclasses.asdict(self.settings),
            history=[epoch._asdict() for epoch in self.history],
        )
        native.write(Path(path), contents)

    @classmethod
    def load(cls, path: files.PathLike) -> Self:
        """Map a native file. Nothing is read until it is used."""
        with native.opened(Path(path)) as contents:
            tensors, description = contents
            if "settings" not in description:
                raise NegvecError(f"{path} holds only vectors. Open it with Vectors.load.")
            vectors = Vectors.from_contents(contents)
            return cls(
                vectors,
                Vectors(vectors, tensors["output_vectors"], vectors.tokenizer),
                tensors["counts"],
                Settings(**description["settings"]),
                [Epoch(**epoch) for epoch in description["history"]],
            )

    def __repr__(self) -> str:
        return (
            f"<Model: {len(self.vectors):,} keys, {self.settings.dim} dimensions, "
            f"{len(self.history)} epochs>"
        )


def train(
    source: Source,
    *,
    callback: Callable[[Model], object] | None = None,
    quiet: bool = False,
    **settings: Any,
) -> Model:
    """Train skip-gram with negative sampling.

    `source` is a text file, a folder, several of those, a `Text`, or any iterable of token lists;
    it is read once. `settings` are the fields of `Settings`. After each epoch, `callback` gets a
    copy of the model so far. `quiet` turns off the progress on standard error.
    """
    chosen = Settings.named(settings)
    if not (callback is None or callable(callback)):
        raise SettingError(f"callback is {callback!r:.60}, but must be one function.")

    from negvec.sources.reading import read  # these load Numba, which queries have no use for
    from negvec.training.trainer import Trainer

    with silenced(quiet):
        corpus, tokenizer = read(source, chosen)
        chosen, vocabulary = chosen.for_corpus(corpus.words), corpus.vocabulary
        trainer = Trainer(corpus, chosen)
        say(f"Training {len(vocabulary):,} vectors on {corpus.words:,} words with {chosen}")
        history: list[Epoch] = []

        def model(matrices: Iterable[NDArray[np.float32]]) -> Model:
            inputs, outputs = (Vectors(vocabulary.keys, matrix, tokenizer) for matrix in matrices)
            return Model(inputs, outputs, vocabulary.counts, chosen, list(history))

        with closing(trainer.run()) as epochs:
            for epoch in epochs:
                history.append(epoch)
                if callback:
                    callback(model(matrix.copy() for matrix in trainer.runner.matrices()))
        return model(trainer.runner.finish())
