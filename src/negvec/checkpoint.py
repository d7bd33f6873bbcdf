"""Keeping a run on disk so that it can resume: its state, and beside that its encoded corpus."""

import dataclasses
from pathlib import Path
from typing import Any

import numpy as np

from negvec import native
from negvec.corpus import Corpus, Reading, digest
from negvec.errors import InputError, NegvecError
from negvec.settings import MACHINE, Settings
from negvec.tokenizers import Tokenizer
from negvec.training.batch import Reals
from negvec.training.schedule import Tally
from negvec.vocabulary import Vocabulary, spell


class Checkpoint:
    """One run's checkpoint. Making it refuses a file left by a run with other settings."""

    def __init__(self, path: Path, settings: Settings, work_dir: Path | None) -> None:
        self.path, self._data = path, ""
        place = digest([bytes(path.resolve())])[:8]
        self._corpus_path = (work_dir or path.parent) / f"{path.name}.{place}.corpus"
        self._settings = {k: v for k, v in vars(settings).items() if k not in MACHINE}
        if path.exists():
            with native.opened(path) as (_, description):
                if "checkpoint" not in description:
                    raise self._refusal("is not a checkpoint")
                for name, value in description["checkpoint"]["settings"].items():
                    if value != self._settings[name]:
                        raise self._refusal(f"is for {name}={value or 'auto'}")

    def _refusal(self, reason: str) -> NegvecError:
        return NegvecError(
            f"{self.path} {reason}. Repeat the run that made it, delete it, or name another "
            "--checkpoint."
        )

    def load_corpus(self, stamp: str | None) -> Reading | None:
        """The corpus that was encoded from inputs with this stamp, if it is still there."""
        if stamp is None or not self.path.exists():
            return None
        try:
            with native.opened(self._corpus_path) as (tensors, description):
                if description["stamp"] != stamp:
                    return None
                vocabulary = Vocabulary.from_tensors(tensors)
                corpus = Corpus(vocabulary, tensors["ids"], tensors["corpus_counts"])
                return Reading(corpus, Tokenizer.from_json(description["tokenizer"]))
        except InputError:
            return None

    def save_corpus(self, stamp: str, corpus: Corpus, tokenizer: Tokenizer | None) -> None:
        tensors = corpus.vocabulary.tensors()
        tensors.update(ids=corpus.ids, corpus_counts=corpus.counts)
        description = {"stamp": stamp, "tokenizer": tokenizer and dataclasses.asdict(tokenizer)}
        native.write(self._corpus_path, native.Contents(tensors, description))

    def restore(
        self, corpus: Corpus, matrices: tuple[Reals, Reals], frozen: Any, workers: int
    ) -> list[Tally]:
        """Replace the starting vectors by the saved ones, if any, and return the work done."""
        made = [*corpus.maker.identity(), corpus.groups] if corpus.maker else []
        made += [repr((workers, corpus.shares)).encode()] if workers else []
        self._data = digest([spell(corpus.vocabulary.keys), corpus.ids, *made, *matrices, frozen])
        if not self.path.exists():
            return []
        with native.opened(self.path) as (tensors, description):
            if description["checkpoint"]["data"] != self._data:
                raise self._refusal("is for other data, starting vectors or workers")
            matrices[0][:], matrices[1][:] = tensors["inputs"], tensors["outputs"]
            return list(map(Tally, tensors["losses"].tolist(), tensors["pairs"].tolist()))

    def save(self, matrices: tuple[Reals, Reals], tallies: list[Tally]) -> None:
        tensors: native.Tensors = {
            "inputs": matrices[0],
            "outputs": matrices[1],
            "losses": np.array([tally.loss for tally in tallies], np.float64),
            "pairs": np.array([tally.pairs for tally in tallies], np.int64),
        }
        description = {"checkpoint": {"settings": self._settings, "data": self._data}}
        native.write(self.path, native.Contents(tensors, description))

    def remove(self) -> None:
        self.path.unlink(missing_ok=True)
        self._corpus_path.unlink(missing_ok=True)
