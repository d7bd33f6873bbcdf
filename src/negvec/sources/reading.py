"""Reading any source: what kind it is, which tokenizer it needs, and then its encoding."""

import functools
import itertools
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from negvec import files
from negvec.corpus import Reading
from negvec.errors import InputError, SettingError
from negvec.messages import say, silenced
from negvec.settings import Settings
from negvec.sources import decoding, phrases, tables, token_lists
from negvec.sources.encoding import Encoded, encode
from negvec.sources.interning import byte_classes
from negvec.sources.ranking import rank
from negvec.sources.spool import Spool
from negvec.sources.structured import Structured
from negvec.sources.text import Text, is_series
from negvec.tokenizers import Tokenizer, detection, words
from negvec.vocabulary import Key, Vocabulary, phrase

_SAMPLED_FILES = 64
_SAMPLE_BYTES = 1 << 16  # of each, in eight stretches of its first block


class Known(NamedTuple):
    """What a model has already read. An update reads on in the same way."""

    vocabulary: Vocabulary
    tokenizer: Tokenizer | None  # none for token lists


class _Input(NamedTuple):
    name: str
    open: Callable[[], Iterator[bytes]]
    rereadable: bool


def recognize(source: Any) -> Text | Structured | Reading | Iterator[Any]:
    """Whatever users give `train`, as a `Text`, a structured source or token lists."""
    if isinstance(source, Text | Structured | Reading):
        return source
    if isinstance(source, str | os.PathLike):
        return Text(source)
    if is_series(source):
        is_text = any(isinstance(value, str) for value in itertools.islice(source, 1000))
        return Text(source) if is_text else iter(source)
    if not isinstance(source, Iterable) or hasattr(source, "columns") or hasattr(source, "edges"):
        raise InputError(
            f"Cannot train on a {type(source).__name__}. Give a path, one column of text or "
            "lists of tokens; or use negvec.Walks or negvec.Events."
        )
    items = iter(source)
    first = list(itertools.islice(items, 1))
    items = itertools.chain(first, items)
    return Text(list(items)) if first and _is_path(first[0]) else items


def read(
    source: Any, settings: Settings, known: Known | None = None, work_dir: Path | None = None
) -> Reading:
    source, spool = recognize(source), Spool(work_dir)
    if isinstance(source, Reading):
        return source
    vocabulary, tokenizer = known or (Vocabulary(), None)
    if isinstance(source, Structured):
        corpus = source.read(settings, vocabulary, work_dir)
        _refuse_twins(corpus.vocabulary.keys)
        return Reading(corpus, tokenizer)
    if isinstance(source, Text):
        encoded, tokenizer = _encode_text(source, settings, known, spool)
    else:
        encoded = encode(token_lists.blocks(source), token_lists.CLASSES, settings, spool)

    rounds = list(vocabulary.phrases)
    for pairs in rounds:
        encoded = phrases.apply(encoded, pairs)
    while isinstance(source, Text) and len(rounds) < source.phrases:
        score, threshold = source.phrase_score, source.phrase_threshold
        rounds.append(pairs := phrases.learn(encoded, score, threshold, settings.min_count))
        encoded = phrases.apply(encoded, pairs)
        say(f"Learned {len(pairs):,} phrases: {' '.join(phrase(*pair) for pair in pairs[:5])}")
    return Reading(rank(encoded, settings, vocabulary, rounds), tokenizer)


def read_known(source: Any, settings: Settings, known: Known) -> tuple[Reading, int]:
    """Only the known words, with their known counts for noise and subsampling.

    Also return how many words there were in all.
    """
    vocabulary = known.vocabulary
    with silenced(True):
        corpus, tokenizer = read(source, replace(settings, max_vocab=len(vocabulary)), known)
    unknown = int(corpus.vocabulary.rare_counts.sum() - vocabulary.rare_counts.sum())
    reading = Reading(replace(corpus, vocabulary=vocabulary, counts=vocabulary.counts), tokenizer)
    return reading, corpus.words + unknown


def _refuse_twins(keys: list[Key]) -> None:
    for key in {str(key) for key in keys if isinstance(key, int)}.intersection(keys):
        raise InputError(
            f"The id {key} is both an integer and text, which would be two keys. Text files give "
            "text, so make the ids of the other inputs, and of any earlier model, the same kind."
        )


def _is_path(item: object) -> bool:
    if isinstance(item, str):
        return item == "-" or os.path.exists(item)  # noqa: PTH110 (never raises; "" is no path)
    return isinstance(item, os.PathLike)


def _encode_text(
    text: Text, settings: Settings, known: Known | None, spool: Spool
) -> tuple[Encoded, Tokenizer]:
    paths = text.expanded()
    inputs = [_input(path, text) for path in paths]
    if is_series(text.paths):
        inputs = [_Input("The column", lambda: tables.series_pieces(text.paths), True)]
    elif text.column is None:
        spool.expect(sum(path.stat().st_size for path in paths if path.is_file()))

    tokenizer = _tokenizer(text, inputs, known)
    blocks: Iterator[bytes] = itertools.chain.from_iterable(
        decoding.whole_tokens(each.open(), each.name, tokenizer.name == "chinese")
        for each in inputs
    )
    if callable(text.tokenizer):
        lines = filter(None, map(str.strip, decoding.lines(blocks)))
        blocks = token_lists.blocks(map(text.tokenizer, lines))
        return encode(blocks, token_lists.CLASSES, settings, spool), tokenizer

    first = next(blocks, b"")
    line = first[:2000].decode(errors="ignore").strip().partition("\n")[0]
    say(f"Tokenizer {tokenizer.name}: {' | '.join(tokenizer(line)[:12]):.200}")
    spaces = words.SEPARATORS if tokenizer.name == "words" else decoding.SPACES
    classes = byte_classes(spaces, decoding.LINE_ENDS)
    return encode(itertools.chain([first], blocks), classes, settings, spool, tokenizer), tokenizer


def _input(path: Path, text: Text) -> _Input:
    opener = functools.partial(decoding.pieces, path, text)
    if text.column is not None:
        opener = functools.partial(tables.pieces, path, text.column, text)
    return _Input(files.describe(path), opener, path != files.STANDARD_INPUT and path.is_file())


def _tokenizer(text: Text, inputs: list[_Input], known: Known | None) -> Tokenizer:
    name, terms = "function" if callable(text.tokenizer) else text.tokenizer, text.terms()
    if known and (stored := known.tokenizer):
        if stored.name == "function" != name:
            raise SettingError(
                "This model's text was tokenized by a function, which is never stored. Give it "
                "again: model.update(negvec.Text(path, tokenizer=function))."
            )
        recased = stored.lowercase and not text.lowercase
        if name not in ("auto", stored.name) or terms not in ((), stored.dictionary) or recased:
            raise SettingError(
                f"An update uses the model's own tokenizer, {stored.name}, with its case and "
                "terms. Leave those options out."
            )
        if name == "auto" and stored.name != "chinese" and _is_raw_chinese(inputs):
            raise InputError(
                f"This is unsegmented Chinese, but the model's tokenizer is {stored.name}. Segment "
                f"it first or, to read it as it is, name --tokenizer {stored.name}."
            )
        return stored
    if name == "auto":
        name = detection.choose(_samples(inputs))
        if known and name != "whitespace":
            raise SettingError(
                "This text is raw, but the model was trained on token lists. Tokenize it in the "
                "same way, or name a --tokenizer."
            )
    if terms and name != "chinese":
        raise SettingError(
            "A dictionary needs the chinese tokenizer. Use --tokenizer chinese, or leave it out."
        )
    tokenizer = Tokenizer(name, text.lowercase and name in ("words", "chinese"), terms)
    for term in terms:
        if len(parts := tokenizer(term)) != 1:
            raise InputError(
                f"The dictionary's term {term!r} would still be cut into {parts}. A term may hold "
                "Han characters, ASCII letters, digits and + # & . _ % -. Mend or remove it."
            )
    return tokenizer


def _is_raw_chinese(inputs: list[_Input]) -> bool:
    return any(map(detection.is_raw_chinese, _samples(inputs).values()))


def _samples(inputs: list[_Input]) -> dict[str, str]:
    """Text from inputs spread over the list. A pipe is given back what was taken from it."""
    samples, size = {}, _SAMPLE_BYTES // 8
    for index in range(0, len(inputs), len(inputs) // _SAMPLED_FILES + 1):
        name, stream = inputs[index].name, inputs[index].open()
        first = next(stream, b"")
        if not inputs[index].rereadable:
            inputs[index] = _Input(name, functools.partial(itertools.chain, [first], stream), False)
        starts = range(0, len(first), max(len(first) // 8, size))
        sample = b"".join(first[start : start + size] for start in starts)
        samples[name] = sample.decode(errors="ignore")
    return samples
