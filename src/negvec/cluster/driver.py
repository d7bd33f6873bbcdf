"""The driver's side of a cluster: hiring workers, and making one vocabulary of their shares."""

import functools
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from negvec import files
from negvec.cluster.crew import Crew
from negvec.cluster.runner import ClusterRunner
from negvec.cluster.session import ray, session
from negvec.cluster.shares import divide
from negvec.cluster.worker import Reader
from negvec.corpus import Corpus, Known, Reading
from negvec.errors import SettingError
from negvec.machine import usable_cores
from negvec.messages import say
from negvec.settings import Settings
from negvec.sources.interning import Interner, Tokens
from negvec.sources.ranking import choose
from negvec.sources.reading import read
from negvec.sources.text import Text
from negvec.sources.text_inputs import choose_tokenizer, inputs_of
from negvec.vocabulary import Vocabulary

_LOCAL_WORKERS = 2


class Cluster:
    """Stands in for one machine's `read` and runner."""

    def __init__(self, crew: Crew, threads: int) -> None:
        self._crew, self.threads = crew, threads
        self.workers = len(crew.workers)
        self.runner = functools.partial(ClusterRunner, crew)

    def read(
        self, source: Any, settings: Settings, known: Known | None, work_dir: Path | None
    ) -> Reading:
        learned = known.vocabulary.phrases if known else []
        if _is_files(source) and source.phrases <= len(learned):
            return self._read_shares(source, settings, known, work_dir)
        reading = read(source, settings, known, work_dir)
        say("This input must be seen whole, so it was read here. Each worker gets a copy.")
        corpus = ray.put(replace(reading.corpus, vocabulary=Vocabulary()))
        self._crew.teach("keep", [[corpus]] * self.workers)
        return reading

    def _read_shares(
        self, text: Text, settings: Settings, known: Known | None, work_dir: Path | None
    ) -> Reading:
        tokenizer = choose_tokenizer(text, inputs_of(text), known)
        old = known.vocabulary if known else Vocabulary()
        reader = ray.put(
            Reader(text, tokenizer, old.phrases, settings, work_dir and work_dir.absolute())
        )
        shares = divide(text, self.workers)
        sizes = [sum(part.stop - part.start for part in parts) / 1e6 for parts in shares]
        say(f"Tokenizer {tokenizer.name}. Shares of {min(sizes):,.1f} to {max(sizes):,.1f} MB")
        if not all(shares):
            say("Some have nothing. Files are cut only if they are plain UTF-8 text: give more.")

        interner, numbers = Interner(), []
        censuses = self._crew.teach("count", [(parts, reader) for parts in shares])
        for tokens, _ in censuses:
            numbers.append(interner.add(Tokens(*map(np.array, tokens))))
        totals = np.zeros(interner.size, np.int64)
        for ids, (_, counts) in zip(numbers, censuses, strict=True):
            totals[ids] += counts
        vocabulary, rows, counts = choose(interner, totals, settings, old, list(old.phrases))

        numbered = self._crew.teach("number", [[rows[ids]] for ids in numbers])
        held, samples = zip(*numbered, strict=True)
        return Reading(Corpus(vocabulary, np.concatenate(samples), counts, shares=held), tokenizer)


def _is_files(source: Any) -> bool:
    paths = source.expanded() if isinstance(source, Text) else []
    return bool(paths) and all(map(files.is_on_disk, paths))


@contextmanager
def connected(address: str, workers: Any, threads: Any) -> Iterator[Cluster]:
    """By default each machine has one worker, and a machine's workers share its cores."""
    with session(address):
        local = address == "local"
        nodes = [node["Resources"].get("CPU", 0) for node in ray.nodes() if node["Alive"]]
        cores = [usable_cores()] if local else [int(count) for count in nodes if count >= 1]
        if not cores:
            raise SettingError(f"The cluster at {address} has no CPUs to give. Add a machine.")
        if workers in (None, "auto"):
            workers = _LOCAL_WORKERS if local else len(cores)
        if threads in (None, "all", -1):
            threads = max(min(cores) // math.ceil(workers / len(cores)), 1)
        if not local and sum(count // threads for count in cores) < workers:
            raise SettingError(
                f"{workers} workers of {threads} threads do not fit on the cluster's {sum(cores)} "
                "cores. Lower workers or threads."
            )
        say(f"Starting on the cluster with workers={workers} threads={threads}")
        crew = Crew(workers, 0 if local else threads)
        try:
            crew.wait()
            yield Cluster(crew, threads)
        finally:
            crew.dismiss()
