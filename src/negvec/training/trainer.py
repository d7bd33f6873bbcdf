"""A training run: threads take chunks from the schedule, epoch by epoch."""

import math
import time
from collections.abc import Generator
from concurrent.futures import FIRST_EXCEPTION, Executor, ThreadPoolExecutor, wait
from dataclasses import replace

import numpy as np

from negvec.corpus import BREAK, Corpus
from negvec.errors import DivergenceError, InputError
from negvec.messages import say
from negvec.settings import Settings
from negvec.training.batch import Reals
from negvec.training.cpu import CpuRunner
from negvec.training.progress import Show, progress_bar, speed
from negvec.training.schedule import Epoch, Schedule, Tally


class Trainer:
    def __init__(self, corpus: Corpus, settings: Settings) -> None:
        _require_neighbors(corpus, settings)
        self._words, self._schedule = corpus.words, Schedule(len(corpus.ids), settings)
        # A thread with no chunk would still be given a share of the hot rows' changes.
        self._settings = replace(settings, threads=min(settings.threads, self._schedule.chunks))
        self.runner = CpuRunner(corpus, self._settings, self._schedule.chunk_size)
        _initialize(self.runner.matrices()[0], settings.seed)

    def run(self) -> Generator[Epoch, None, None]:
        """Train, pausing after each epoch to give its result."""
        epochs = self._settings.epochs
        self.runner.compile()
        with (
            ThreadPoolExecutor(self._settings.threads) as pool,
            progress_bar(self._words * epochs) as show,
        ):
            for epoch in range(epochs):
                start = time.perf_counter()
                result = self._epoch(epoch, pool, show)
                self._check(result)
                if (epoch + 1) % math.ceil(epochs / 10) == 0 or epoch + 1 == epochs:
                    pace = speed(self._words, time.perf_counter() - start)
                    say(f"Epoch {epoch + 1}/{epochs}: loss {result.loss:.4f}, {pace}")
                yield result

    def _epoch(self, epoch: int, pool: Executor, show: Show) -> Epoch:
        plan = self._schedule.epoch(epoch)
        chunks = iter(plan)  # shared by the threads
        tallies: list[Tally] = []

        def work(thread: int) -> None:
            for chunk in chunks:
                tallies.append(self.runner.train(thread, chunk))

        try:
            running = {pool.submit(work, thread) for thread in range(self._settings.threads)}
            while running:
                finished, running = wait(running, 0.2, FIRST_EXCEPTION)
                for future in finished:
                    future.result()
                done = (epoch + len(tallies) / self._schedule.chunks) / self._settings.epochs
                show(done, _mean(tallies[-1000:]).loss)
        finally:
            plan.clear()  # after Ctrl-C or an error, threads stop with their current chunk
        return _mean(tallies)

    def _check(self, epoch: Epoch) -> None:
        settings = self._settings
        if not epoch.pairs:
            raise InputError(
                f"An epoch trained nothing: subsample={settings.subsample} discarded every pair of "
                "neighbors. Set subsample to 0, or give more text."
            )
        untrained = (1 + settings.negative) * math.log(2)
        if not epoch.loss < 1.2 * untrained:
            raise DivergenceError(
                f"Training diverged: the loss rose from {untrained:.3g} to {epoch.loss:.3g}. "
                f"Lower learning_rate from {settings.learning_rate}."
            )


def _mean(tallies: list[Tally]) -> Epoch:
    pairs = sum(tally.pairs for tally in tallies)
    return Epoch(math.fsum(tally.loss for tally in tallies) / max(pairs, 1), pairs)


def _initialize(inputs: Reals, seed: int) -> None:
    """Inputs start uniform within ±1/dim, and outputs at zero."""
    random = np.random.default_rng([seed, 0])
    for start in range(0, len(inputs), 4096):
        block = inputs[start : start + 4096]
        block[:] = (2 * random.random(block.shape, np.float32) - 1) / block.shape[1]


def _require_neighbors(corpus: Corpus, settings: Settings) -> None:
    for start in range(0, len(corpus.ids), 1 << 20):
        is_word = corpus.ids[start : start + (1 << 20) + 1] != BREAK
        if (is_word[1:] & is_word[:-1]).any():
            return
    raise InputError(
        "There is nothing to train on: no line or sequence holds two words that occur "
        f"min_count={settings.min_count} times. Put words that belong together on one line, "
        "with spaces between them, or lower min_count."
    )
