"""Training a model, and saving it."""

import dataclasses
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from negvec import destinations, files, native
from negvec.errors import NegvecError, SettingError
from negvec.messages import say, silenced
from negvec.settings import Rule, Settings
from negvec.sources.text import Text
from negvec.training.schedule import Epoch
from negvec.vectors import Vectors, word2vec
from negvec.vocabulary import Key, Vocabulary

__all__ = ["Epoch", "Model", "train"]

CHECKPOINT_SECONDS = 300

Source = Text | files.PathLike | Iterable[files.PathLike] | Iterable[Iterable[Key]]


@dataclass(eq=False, repr=False)
class Model:
    """What `train` gives: each key's two vectors, and how they came about."""

    vectors: Vectors  # the input vectors e, which are the ones to use
    output_vectors: Vectors  # θ
    vocabulary: Vocabulary
    settings: Settings  # of the last run
    history: list[Epoch]

    @property
    def counts(self) -> NDArray[np.int64]:
        """How often each key has been seen."""
        return self.vocabulary.counts

    def update(self, source: Source, **options: Any) -> Self:
        """Train on more text, in place, and add its new words. Old keys keep their rows.

        The options are those of `train`; settings default to the model's own. If the update
        fails, the model stays as it was.
        """
        vars(self).update(vars(train(source, update=self, **options)))
        return self

    def probability(self, center: Key, word: Key) -> float:
        """σ(θ_word · e_center): the chance that this pair came from the corpus, not from noise."""
        row = self.vectors.row
        score = float(self.output_vectors.matrix[row(word)] @ self.vectors.matrix[row(center)])
        return float(np.exp(-np.logaddexp(0, -score)))

    def save(self, path: files.PathLike) -> None:
        """Write the whole model as a native file, whatever the suffix."""
        contents = self.vectors.contents()
        contents.tensors.update(
            self.vocabulary.tensors(), output_vectors=self.output_vectors.matrix
        )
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
                raise NegvecError(
                    f"{path} is not a whole model. If it holds only vectors, use Vectors.load."
                )
            vectors = Vectors.from_contents(contents)
            return cls(
                vectors,
                Vectors(vectors, tensors["output_vectors"], vectors.tokenizer),
                Vocabulary.from_tensors(tensors),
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
    output: files.PathLike | None = None,
    update: Model | files.PathLike | None = None,
    init: Model | Vectors | files.PathLike | None = None,
    freeze: bool | Iterable[Key] = False,
    checkpoint: files.PathLike | None = None,
    checkpoint_seconds: float = CHECKPOINT_SECONDS,
    work_dir: files.PathLike | None = None,
    callback: Callable[[Model], object] | None = None,
    quiet: bool = False,
    **settings: Any,
) -> Model:
    """Train skip-gram with negative sampling. `settings` are the fields of `Settings`.

    source: a text file, a folder, several of those, a `Text`, or any iterable of token lists.
    output: where to save the result, in the format that the suffix names.
    update: a model whose vocabulary and vectors to go on from; it is not changed.
    init: vectors to start from, for the keys that the text shares with them.
    freeze: the keys whose starting vectors must not move, or True for all.
    checkpoint: a file to save the run in, every `checkpoint_seconds`, and to resume it from.
    work_dir: where a large encoded corpus goes.
    callback: gets a copy of the model after each epoch.
    quiet: turns off the progress on standard error.
    """
    if not (callback is None or callable(callback)):
        raise SettingError(f"callback is {callback!r:.60}, but must be one function.")
    if update is not None and init is not None:
        raise SettingError("Give update, to keep a model's keys, or init, but not both.")
    if not isinstance(update, Model | str | os.PathLike | None):
        raise SettingError("update needs a whole model. To start from vectors, use init.")
    wrong_kind = isinstance(freeze, str) or not isinstance(freeze, bool | Iterable)
    if wrong_kind or (freeze is not False and update is None and init is None):
        raise SettingError("freeze must be True or a list of keys, and needs init or update.")
    Rule(float, 0, 10**9, "").check("checkpoint_seconds", checkpoint_seconds)
    old = Model.load(update) if isinstance(update, str | os.PathLike) else update
    given = _starting_vectors(init if old is None else old)
    chosen = _settings(settings, old, given)
    saved, state, folder = (None if p is None else Path(p) for p in (output, checkpoint, work_dir))

    from negvec.checkpoint import Checkpoint  # these load Numba, which queries have no use for
    from negvec.run import Run, Start
    from negvec.sources.reading import Known, recognize

    source = recognize(source)
    destinations.check(source if isinstance(source, Text) else None, saved, state, folder)
    with silenced(quiet):
        known = Known(old.vocabulary, old.vectors.tokenizer) if old else None
        kept = Checkpoint(state, chosen, folder) if state else None
        run = Run(source, chosen, Start(known, given, freeze), kept, folder)

        def model(matrices: Iterable[NDArray[np.float32]]) -> Model:
            inputs, outputs = (Vectors(run.vocabulary.keys, m, run.tokenizer) for m in matrices)
            history = (old.history if old else []) + run.history()
            return Model(inputs, outputs, run.vocabulary, run.settings, history)

        def after_epoch() -> None:
            if callback:
                callback(model(matrix.copy() for matrix in run.runner.matrices()))

        run.train(after_epoch, checkpoint_seconds)
        result = model(run.runner.finish())
        if saved:
            is_export = files.format_suffix(saved) in word2vec.SUFFIXES
            (result.vectors if is_export else result).save(saved)
            say(f"Saved {saved}")
        if kept:
            kept.remove()
        return result


def _starting_vectors(start: Model | Vectors | files.PathLike | None) -> list[Vectors]:
    if isinstance(start, str | os.PathLike):
        with native.opened(Path(start)) as contents:
            whole = "settings" in contents.description
        start = Model.load(start) if whole else Vectors.load(start)
    if isinstance(start, Model):
        return [start.vectors, start.output_vectors]
    if not isinstance(start, Vectors | None):
        raise SettingError(f"init is a {type(start).__name__}. Give negvec.Vectors(keys, matrix).")
    return [] if start is None else [start]


def _settings(values: dict[str, Any], old: Model | None, given: list[Vectors]) -> Settings:
    """An update inherits the model's settings, and starting vectors fix the dimensions."""
    for name in values.keys() & {field.name for field in dataclasses.fields(Text)}:
        raise SettingError(f"{name} is about the text: train on negvec.Text(path, {name}=...).")
    inherited = dataclasses.asdict(old.settings) | {"threads": None} if old else {}
    for vectors in given:
        dim = inherited["dim"] = vectors.matrix.shape[1]
        if values.get("dim", dim) != dim:
            raise SettingError(f"dim is {values['dim']}, but the starting vectors have {dim}.")
    return Settings.named(inherited | values)
