"""Made-up inputs of any size, which no default was tuned on."""

from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

import negvec


class Inputs:
    """`scale` is 1 for the usual size: 500,000 words or events, or 20,000 vectors."""

    def __init__(self, folder: Path, scale: float) -> None:
        self.folder, self.scale = folder, scale
        self.words, self.random = int(500_000 * scale), np.random.default_rng(0)

    def zipf(self, distinct: int, size: int) -> np.ndarray:
        return (distinct ** self.random.random(size)).astype(int)

    def sentences(self, distinct: int = 30_000, length: int = 20) -> list[list[str]]:
        ids = self.zipf(distinct, self.words).reshape(-1, length)
        return np.char.add("w", ids.astype(str)).tolist()

    def write(self, name: str, lines: list[list[str]], end: str = "\n") -> Path:
        (path := self.folder / name).write_text("".join(" ".join(line) + end for line in lines))
        return path

    @cached_property
    def text(self) -> Path:
        return self.write("text.txt", self.sentences())

    @cached_property
    def many_words(self) -> Path:
        """Two words in five are new, so ten times the usual size has 2 million."""
        ids = np.append(self.zipf(1000, self.words * 3 // 5), np.arange(self.words * 2 // 5))
        rows = self.random.permutation(ids).reshape(-1, 20)
        return self.write("many.txt", np.char.add("w", rows.astype(str)).tolist())

    @cached_property
    def model(self) -> negvec.Model:
        return negvec.train(self.text, epochs=1, min_count=1, quiet=True)

    @cached_property
    def saved(self) -> Path:
        self.model.save(path := self.folder / "model.negvec")
        return path

    @cached_property
    def vectors(self) -> negvec.Vectors:
        size = max(int(20_000 * self.scale), 100)
        return negvec.Vectors(map("w{}".format, range(size)), self.random.normal(size=(size, 100)))

    def exported(self, suffix: str) -> Path:
        if not (path := self.folder / f"vectors{suffix}").exists():
            self.vectors.save(path)
        return path

    @cached_property
    def analogies(self) -> Path:
        ids = self.random.integers(100, size=(1000, 4)).astype(str)
        return self.write("analogies.txt", [[": all"], *np.char.add("w", ids).tolist()])

    @cached_property
    def pairs(self) -> Path:
        rows = self.random.integers(1, 100, size=(1000, 3))
        return self.write("pairs.tsv", [[f"w{a}\tw{b}\t{score}"] for a, b, score in rows])

    @cached_property
    def edges(self) -> Path:
        """With 10 walks of 40 from each node, there are as many steps as words."""
        nodes = max(self.words // 400, 10)
        ends = np.arange(nodes).repeat(8), self.zipf(nodes, 8 * nodes)
        return self.write("edges.txt", np.column_stack(ends).astype(str).tolist())

    @cached_property
    def graph_vectors(self) -> negvec.Vectors:
        return negvec.train(negvec.Walks(self.edges, length=40), epochs=1, quiet=True).vectors

    @cached_property
    def frame(self) -> pd.DataFrame:
        times = pd.to_datetime(self.random.integers(10**9, size=self.words), unit="s")
        users = self.random.integers(self.words // 25, size=self.words)
        return pd.DataFrame({"user": users, "item": self.zipf(10_000, self.words), "time": times})

    def events(self, suffix: str, dates: str | None = None) -> Path:
        path = self.folder / f"events{bool(dates):d}{suffix}"
        if suffix == ".parquet":
            self.frame.to_parquet(path)
        elif not path.exists():
            self.frame.to_csv(path, index=False, date_format=dates)
        return path
