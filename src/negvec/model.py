"""Training a model, and saving it."""

import dataclasses
import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from negvec import destinations, files, native
from negvec.corpus import Known, Reading
from negvec.errors import InputError, NegvecError, SettingError
from negvec.messages import html_summary, say, silenced
from negvec.settings import MACHINE, Rule, Settings, check_cluster
from negvec.sources.structured import Structured, defaults_of
from negvec.sources.text import Text
from negvec.tokenizers import Tokenizer
from negvec.training.objectives import Objective
from negvec.training.schedule import Epoch
from negvec.vectors import Vectors, formats, search
from negvec.vectors.queries import COUNT
from negvec.vocabulary import Key, Vocabulary

__all__ = ["Epoch", "Model", "train"]

CHECKPOINT_SECONDS = 300

Source = (
    Text
    | Structured
    | Reading
    | files.PathLike
    | Iterable[files.PathLike]
    | Iterable[Iterable[Key]]
)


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
        self.__dict__ = vars(train(source, update=self, **options))
        return self

    def probability(self, center: Any, word: Any) -> Any:
        """σ(θ_word · e_center): the chance that this pair came from the corpus, not from noise.

        Two keys give a float. Lists or arrays of keys are broadcast, and give an array.
        """
        if self.settings.objective != "negative":
            raise SettingError(
                f"σ(θ · e) means nothing with objective={self.settings.objective}. "
                "Use predict or distribution."
            )
        rows = np.vectorize(self.vectors.row, [np.intp])
        centers, words = (rows(np.array(keys, object)) for keys in (center, word))
        try:
            np.broadcast_shapes(centers.shape, words.shape)
        except ValueError:
            raise InputError(
                f"Centers of shape {centers.shape} do not pair up with words of {words.shape}."
            ) from None
        scores = np.vecdot(self.vectors.matrix[centers], self.output_vectors.matrix[words])
        chances = np.exp(-np.logaddexp(0, -scores.astype(np.float64)))
        return chances if chances.ndim else float(chances)

    def distribution(self, words: Key | Iterable[Key]) -> NDArray[np.float64]:
        """For each key, its chance of being the word near these. They count as their mean."""
        if not (rows := self.vectors.rows(words)):
            raise InputError("There are no words to predict from. Give at least one.")
        (logits,) = self.logits(self.vectors.matrix[rows].mean(0, keepdims=True))
        weights = np.exp(logits - logits.max())
        return np.asarray(weights / weights.sum())

    def logits(self, inputs: NDArray[np.float32]) -> Iterator[NDArray[np.float64]]:
        """For each input vector, the log of its `distribution` up to a constant."""
        for scores in inputs @ self.output_vectors.matrix.T:
            logits = self._objective.logits(scores.astype(np.float64))
            logits[self.vectors.zero_rows] = -np.inf  # never trained
            yield logits

    def predict(
        self,
        words: Key | Iterable[Key],
        k: int = 10,
        *,
        include_given: bool = False,
        recent: int | None = None,
    ) -> list[tuple[Key, float]]:
        """The k likeliest other words in `distribution(words)`, with their chances.

        recent: predict from only this many of the last words, as for the next item of a history.
        """
        k, keys, rows = COUNT.check("k", k), self.vocabulary.keys, self._known_rows(words)
        first = 0 if recent is None else -COUNT.check("recent", recent)
        chances, skipped = self.distribution(keys[row] for row in rows[first:]), set(rows)
        best = search.highest(chances, k + len(skipped)).tolist()
        kept = (row for row in best if chances[row] and (include_given or row not in skipped))
        return [(keys[row], float(chances[row])) for row in kept][:k]

    def _known_rows(self, words: Any) -> list[int]:
        words = (
            list(words) if isinstance(words, Iterable) and not isinstance(words, str) else [words]
        )
        unknown = [word for word in words if self.vectors.find(word) is None]
        if 0 < len(unknown) < len(words):
            warnings.warn(f"Left out as unknown: {unknown!r:.200}", stacklevel=3)
            words = [word for word in words if word not in unknown]
        return self.vectors.rows(words)

    def loss(self, source: Source) -> float:
        """The mean loss for a pair in other text, as in `history`. Unknown words are dropped."""
        from negvec.run import measure_loss

        known = Known(self.vocabulary, self.vectors.tokenizer)
        return measure_loss(source, self.settings, known, [self.vectors, self.output_vectors])

    @cached_property
    def _objective(self) -> Objective:
        return Objective.of(self.settings, self.counts, self.vocabulary.tree)

    def save(self, path: files.PathLike) -> None:
        """Write the whole model as a native file, whatever the suffix."""
        native.write(Path(path), self.contents())

    def contents(self) -> native.Contents:
        contents = formats.contents(self.vectors)
        contents.tensors.update(
            self.vocabulary.tensors(), output_vectors=self.output_vectors.matrix
        )
        contents.description.update(
            settings=dataclasses.asdict(self.settings),
            history=[epoch._asdict() for epoch in self.history],
        )
        return contents

    @classmethod
    def load(cls, path: files.PathLike) -> Self:
        """Map a native file. Nothing is read until it is used."""
        with native.opened(Path(path)) as contents:
            tensors, description = contents
            if "settings" not in description:
                raise NegvecError(
                    f"{path} is not a whole model. If it holds only vectors, use Vectors.load."
                )
            vectors = formats.from_contents(contents, Vectors)
            vocabulary = Vocabulary.from_tensors(tensors)
            return cls(
                vectors,
                Vectors(vocabulary.output_keys, tensors["output_vectors"], vectors.tokenizer),
                vocabulary,
                Settings(**description["settings"]),
                [Epoch(**epoch) for epoch in description["history"]],
            )

    def __repr__(self) -> str:
        return (
            f"<Model: {len(self.vectors):,} keys, {self.settings.dim} dimensions, "
            f"{len(self.history)} epochs>"
        )

    def _repr_html_(self) -> str:
        loss = " → ".join(f"{e.loss:.3f}" for e in self.history[:1] + self.history[1:][-1:])
        facts = {"words": f"{self.counts.sum():,}", "loss": loss, "settings": self.settings}
        return html_summary("negvec.Model", self.vectors.facts() | facts)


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
    cluster: str | None = None,
    workers: int | str | None = None,
    callback: Callable[[Model], object] | None = None,
    quiet: bool = False,
    **settings: Any,
) -> Model:
    """Train word2vec. `settings` are the fields of `Settings`.

    source: a text file, a folder, several of those, a `Text`, any iterable of token lists,
        `Walks` or `Events`.
    output: where to save the result, in the format that the suffix names.
    update: a model whose vocabulary and vectors to go on from; it is not changed.
    init: vectors to start from, for the keys that the text shares with them.
    freeze: the keys whose starting vectors must not move, or True for all.
    checkpoint: a file to save the run in, every `checkpoint_seconds`, and to resume it from.
    work_dir: where a large encoded corpus goes.
    cluster: the address of a Ray cluster to train on, or "local" to start one.
    workers: how many to train with there; by default one on each machine.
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
    given = _starting_vectors(init if old is None else old, settings, old is not None)
    chosen = _settings(settings, old, given, defaults_of(source))
    check_cluster(cluster, workers, chosen)
    saved, state, folder = (None if p is None else Path(p) for p in (output, checkpoint, work_dir))

    from negvec.checkpoint import Checkpoint  # these load Numba, which queries have no use for
    from negvec.run import Run, Start
    from negvec.sources.reading import recognize

    source = recognize(source)
    inputs = source.names() if isinstance(source, Text | Structured) else []
    destinations.check(inputs, saved, state, folder)
    with silenced(quiet), ExitStack() as stack:
        known = Known(old.vocabulary, old.vectors.tokenizer) if old else None
        kept = Checkpoint(state, chosen, folder) if state else None
        crew = None
        if cluster is not None:
            from negvec.cluster import connected

            crew = stack.enter_context(connected(cluster, workers, settings.get("threads")))
            chosen = dataclasses.replace(chosen, threads=crew.threads)
        run = Run(source, chosen, Start(known, given, freeze), kept, folder, crew)

        def model(matrices: Iterable[NDArray[np.float32]]) -> Model:
            history = (old.history if old else []) + run.history()
            return _assemble(matrices, run.vocabulary, run.tokenizer, run.settings, history)

        def after_epoch() -> None:
            if callback:
                callback(model(matrix.copy() for matrix in run.runner.matrices()))

        run.train(after_epoch, checkpoint_seconds)
        result = model(run.finish())
        if saved:
            is_export = formats.format_of(saved) != "native"
            (result.vectors if is_export else result).save(saved)
            say(f"Saved {saved}")
        if kept:
            kept.remove()
        return result


def load_any(source: Any) -> Any:
    """For a path, the model that it holds or else its vectors. Anything else stays as it is."""
    if not isinstance(source, str | os.PathLike):
        return source
    return Model.load(source) if native.holds_model(Path(source)) else Vectors.load(source)


def untrained(vocabulary: Vocabulary, settings: Settings, old: Model | None = None) -> Model:
    """A model as training would start it. The vocabulary may extend an old model's."""
    from negvec.run import with_tree
    from negvec.training.trainer import initialize

    settings = settings.for_corpus(int(vocabulary.counts.sum()))
    matrices = [np.zeros((len(vocabulary), settings.dim), np.float32) for _ in range(2)]
    initialize(matrices[0], settings.seed)
    for matrix, given in zip(matrices, _starting_vectors(old, {}, True), strict=False):
        matrix[: len(given)] = given.matrix
    tokenizer, history = (old.vectors.tokenizer, old.history) if old else (None, [])
    return _assemble(matrices, with_tree(vocabulary, settings), tokenizer, settings, history)


def _assemble(
    matrices: Iterable[NDArray[np.float32]],
    vocabulary: Vocabulary,
    tokenizer: Tokenizer | None,
    settings: Settings,
    history: list[Epoch],
) -> Model:
    inputs, outputs = matrices
    return Model(
        Vectors(vocabulary.keys, inputs, tokenizer, vocabulary.phrases),
        Vectors(vocabulary.output_keys, outputs, tokenizer),
        vocabulary,
        settings,
        history,
    )


def _starting_vectors(
    start: Model | Vectors | files.PathLike | None, settings: dict[str, Any], is_update: bool
) -> list[Vectors]:
    start = load_any(start)
    if isinstance(start, Model):
        # Output vectors mean something only to their own objective, and their own tree.
        alike = start.settings.objective == settings.get("objective", Settings.objective)
        carried = is_update or (alike and not len(start.vocabulary.tree))
        return [start.vectors, start.output_vectors][: 1 + carried]
    if not isinstance(start, Vectors | None):
        raise SettingError(f"init is a {type(start).__name__}. Give negvec.Vectors(keys, matrix).")
    return [] if start is None else [start]


def _settings(
    values: dict[str, Any], old: Model | None, given: list[Vectors], defaults: dict[str, Any]
) -> Settings:
    """An update inherits the model's settings, and starting vectors fix the dimensions."""
    for name in values.keys() & {field.name for field in dataclasses.fields(Text)}:
        raise SettingError(f"{name} is about the text: train on negvec.Text(path, {name}=...).")
    inherited = dataclasses.asdict(old.settings) | MACHINE if old else dict(defaults)
    for name in ("architecture", "objective") if old else ():
        if values.get(name, inherited[name]) != inherited[name]:
            raise SettingError(
                f"An update keeps the model's {name}, {inherited[name]}. To change it, use init."
            )
    for vectors in given:
        dim = inherited["dim"] = vectors.matrix.shape[1]
        if values.get("dim", dim) != dim:
            raise SettingError(f"dim is {values['dim']}, but the starting vectors have {dim}.")
    return Settings.named(inherited | values)
