"""One run from source to vectors: reading, starting vectors, training and checkpoints."""

import signal
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from negvec import tree
from negvec.checkpoint import Checkpoint
from negvec.corpus import BREAK, Corpus, Known, digest
from negvec.errors import ClusterError, InputError
from negvec.messages import say
from negvec.settings import Settings
from negvec.sources.reading import read, read_known
from negvec.sources.text import Text
from negvec.training.pacing import keep_probability
from negvec.training.schedule import Epoch
from negvec.training.trainer import Trainer, clear_untrained, runner_for
from negvec.vectors import Vectors
from negvec.vocabulary import Key, Vocabulary

if TYPE_CHECKING:
    from negvec.cluster import Cluster


class Start(NamedTuple):
    """What a run starts from, if not from nothing."""

    known: Known | None
    vectors: list[Vectors]  # input vectors, and perhaps output vectors
    freeze: bool | Iterable[Key]


class Run:
    def __init__(
        self,
        source: Any,
        settings: Settings,
        start: Start,
        checkpoint: Checkpoint | None,
        work_dir: Path | None,
        cluster: "Cluster | None",
    ) -> None:
        self._checkpoint = checkpoint
        reader, workers = (cluster.read, cluster.workers) if cluster else (read, 0)
        make_runner = cluster.runner if cluster else runner_for(settings.device)
        stamp = source.stamp() if checkpoint and isinstance(source, Text) and not cluster else None
        if stamp and start.known:
            stamp += digest(start.known.vocabulary.tensors().values())
        kept = checkpoint and checkpoint.load_corpus(stamp)
        corpus, self.tokenizer = kept or reader(source, settings, start.known, work_dir)
        self.settings = settings.for_corpus(corpus.words, corpus.auto)
        corpus = replace(corpus, vocabulary=with_tree(corpus.vocabulary, self.settings))
        self.vocabulary, self._marks_untrained = corpus.vocabulary, corpus.marks_untrained

        frozen = _frozen(corpus, start)
        self._trainer = Trainer(corpus, self.settings, frozen, make_runner, workers)
        self.runner = self._trainer.runner
        sides = self.vocabulary.keys, self.vocabulary.output_keys
        for vectors, keys, matrix in zip(
            start.vectors, sides, self.runner.matrices(), strict=False
        ):
            _copy(vectors, keys, matrix)
        if checkpoint:
            self._trainer.tallies += checkpoint.restore(
                corpus, self.runner.matrices(), frozen, workers
            )
            if stamp and not kept:
                checkpoint.save_corpus(stamp, corpus, self.tokenizer)

        size = len(self.vocabulary)
        say(f"Training {size:,} vectors on {corpus.words:,} words with {self.settings}")
        if start.vectors:
            shared = sum(key in start.vectors[0] for key in self.vocabulary.keys)
            say(
                f"{shared:,} keys start from given vectors, {frozen.sum():,} of them frozen; "
                f"{size - shared:,} are new, and {len(start.vectors[0]) - shared:,} are left out"
            )
        if checkpoint and self._trainer.tallies:
            say(f"Resuming from {checkpoint.path} at {self._trainer.done:.0%}")

    def history(self) -> list[Epoch]:
        return self._trainer.history()

    def finish(self) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        inputs, outputs = self.runner.finish()
        if self._marks_untrained and len(rows := clear_untrained(inputs, self.settings.seed)):
            some = ", ".join(f"{self.vocabulary.keys[row]!r:.40}" for row in rows[:5])
            say(f"{len(rows):,} keys had no neighbor to train on, and their vectors are 0: {some}")
        return inputs, outputs

    def train(self, after_epoch: Callable[[], None], checkpoint_seconds: float) -> None:
        if not self._checkpoint:
            with closing(self._trainer.run()) as pauses:
                for _ in pauses:
                    after_epoch()
            return
        try:
            with _sigterm_exits(), closing(self._trainer.run(checkpoint_seconds)) as pauses:
                for pause in pauses:
                    if pause.overdue:
                        self._checkpoint.save(self.runner.matrices(), self._trainer.tallies)
                    if pause.epoch_ended:
                        after_epoch()
        except (KeyboardInterrupt, SystemExit, ClusterError):  # no chunk is half done by now
            self._checkpoint.save(self.runner.matrices(), self._trainer.tallies)
            say(f"Saved {self._checkpoint.path}. The same command resumes from it.")
            raise


def with_tree(vocabulary: Vocabulary, settings: Settings) -> Vocabulary:
    """A tree, if one is needed, goes by the counts that subsampling leaves: paths are shortest."""
    if settings.objective != "hierarchical":
        return vocabulary
    kept = vocabulary.counts * keep_probability(vocabulary.counts, settings.subsample)
    return replace(vocabulary, tree=tree.grow(vocabulary.tree, kept))


def measure_loss(source: Any, settings: Settings, known: Known, vectors: list[Vectors]) -> float:
    """The loss of these vectors on a source, with noise and subsampling by their own counts."""
    settings = replace(settings, threads=-1, device="cpu")
    corpus = read_known(source, settings, known)[0].corpus
    if (corpus.ids == BREAK).all():
        raise InputError("The text has none of the model's words. Check its tokenizer.")
    trainer = Trainer(corpus, settings, np.zeros(len(corpus.counts), bool))
    for given, matrix in zip(vectors, trainer.runner.matrices(), strict=True):
        matrix[:] = given.matrix
    if not (epoch := trainer.measure()).pairs:
        raise InputError("Subsampling discarded every pair of neighbors. Give more text.")
    return epoch.loss


def _frozen(corpus: Corpus, start: Start) -> NDArray[np.bool_]:
    keys = corpus.vocabulary.keys
    if start.freeze is False:
        return np.zeros(len(keys), bool)
    given = start.vectors[0]
    wanted = set(given) if start.freeze is True else {given.key(key) for key in start.freeze}
    return np.array([key in wanted for key in keys])


def _copy(vectors: Vectors, keys: Sequence[Key], matrix: NDArray[np.float32]) -> None:
    rows = [row for row, key in enumerate(keys) if key in vectors]
    if not rows:
        raise InputError("The starting vectors share no key with the text. Check its tokenizer.")
    matrix[rows] = given = vectors.matrix[[vectors.row(keys[row]) for row in rows]]
    if not np.isfinite(given).all():
        raise InputError("Some starting vectors are not finite. Leave them out.")


@contextmanager
def _sigterm_exits() -> Iterator[None]:
    """Unless the program handles SIGTERM itself, turn it into `SystemExit`."""

    def leave(number: int, _: object) -> None:
        raise SystemExit(128 + number)

    is_main = threading.current_thread() is threading.main_thread()
    ours = is_main and signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
    if ours:
        signal.signal(signal.SIGTERM, leave)
    try:
        yield
    finally:
        if ours:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
