"""The commands that read a saved model."""

import dataclasses
from pathlib import Path
from typing import Annotated, Any

import typer

import negvec
from negvec import files, native
from negvec.cli.output import AsJson, show
from negvec.vectors.evaluation import ANALOGY_LIMIT, mean_score
from negvec.vectors.mapping import COUNT, Neighbors
from negvec.vocabulary import Key

ModelPath = Annotated[Path, typer.Argument(metavar="MODEL", help="A native negvec file.")]
Count = Annotated[int, typer.Option("-k", help=COUNT.help)]


def similar(model: ModelPath, key: str, k: Count = 10, as_json: AsJson = False) -> None:
    """Show the keys nearest to KEY, with their cosines."""
    vectors = negvec.Vectors.load(model)
    _show_neighbors(vectors.similar(_key(vectors, key), k), as_json)


def analogy(
    model: ModelPath, a: str, b: str, c: str, k: Count = 10, as_json: AsJson = False
) -> None:
    """A is to B as C is to what? Try: man king woman."""
    vectors = negvec.Vectors.load(model)
    _show_neighbors(
        vectors.analogy(_key(vectors, a), _key(vectors, b), _key(vectors, c), k), as_json
    )


def predict(
    model: ModelPath,
    words: list[str],
    k: Count = 10,
    include_given: Annotated[bool, typer.Option(help="Let WORDS be results too.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show the likeliest words near WORDS, with their probabilities."""
    whole = negvec.Model.load(model)
    given = [_key(whole.vectors, word) for word in words]
    found = whole.predict(given, k, include_given=include_given)
    show([{"key": key, "probability": chance} for key, chance in found], found, as_json)


def evaluate(
    model: ModelPath,
    sets: Annotated[list[Path], typer.Argument(help="Analogy or word-pair files, or folders.")],
    limit: Annotated[
        int, typer.Option(help="Answer analogies among this many of the commonest keys.")
    ] = ANALOGY_LIMIT,
    as_json: AsJson = False,
) -> None:
    """Score a model on analogies (accuracy) and word pairs (Spearman's correlation)."""
    vectors = negvec.Vectors.load(model)
    scores = {path: negvec.evaluate(vectors, path, limit=limit) for path in files.expand(sets)}
    if not scores:
        raise negvec.InputError(f"There are no files in {sets[0]}.")
    mean = mean_score(score.value for score in scores.values())
    table: list[tuple[Any, ...]] = [("set", "metric", "score", "coverage")]
    table += [
        (path.name, s.metric, s.value, f"{s.answered:,} of {s.total:,} ({s.coverage:.0%})")
        for path, s in scores.items()
    ]
    table += [("mean", "", mean, "")] if len(scores) > 1 else []
    result = [{"path": str(p), **s._asdict(), "coverage": s.coverage} for p, s in scores.items()]
    show({"sets": result, "mean": mean}, table, as_json)


def info(model: ModelPath, as_json: AsJson = False) -> None:
    """Show a model's size, settings and loss."""
    with native.opened(model) as contents:
        keys, dim = contents.tensors["vectors"].shape
        result = {
            "format_version": contents.description["format_version"],
            "keys": keys,
            "dim": dim,
        }
        result["tokenizer"] = (contents.description["tokenizer"] or {}).get("name")
    history = []
    if "settings" in contents.description:
        whole = negvec.Model.load(model)
        result |= {"words": int(whole.counts.sum()), **dataclasses.asdict(whole.settings)}
        history = whole.history
    table = [(name, str(value)) for name, value in result.items()]
    table += [("loss", " ".join(f"{epoch.loss:.4f}" for epoch in history))] if history else []
    show(result | {"history": [epoch._asdict() for epoch in history]}, table, as_json)


def _key(vectors: negvec.Vectors, text: str) -> Key:
    """A command line has only strings, so digits may stand for an integer key."""
    if text not in vectors and text.removeprefix("-").isdecimal() and int(text) in vectors:
        return int(text)
    return text


def _show_neighbors(neighbors: Neighbors, as_json: bool) -> None:
    show([{"key": key, "cosine": cosine} for key, cosine in neighbors], neighbors, as_json)
