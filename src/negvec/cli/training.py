"""The commands that train."""

import dataclasses
import inspect
import os
import shutil
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer

import negvec
from negvec import files, native
from negvec.cli.output import show
from negvec.messages import say, silenced
from negvec.settings import RULES
from negvec.vectors import word2vec


def _with_settings(command: Callable[..., None]) -> Callable[..., None]:
    """Turn a command's `**settings` into one option for each field of `Settings`."""
    *parameters, _ = inspect.signature(command).parameters.values()
    for field in dataclasses.fields(negvec.Settings):
        rule = RULES[field.name]
        options: dict[str, Any] = {"help": rule.help, "rich_help_panel": "Settings"}
        if rule.word:
            options |= {"parser": _number_or_word, "metavar": f"N|{rule.word}"}
        parameters.append(
            inspect.Parameter(
                field.name,
                inspect.Parameter.KEYWORD_ONLY,
                default=rule.word or field.default,
                annotation=Annotated[rule.kind, typer.Option(**options)],
            )
        )
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return command


def _number_or_word(text: str) -> float | str:
    for kind in (int, float):
        with suppress(ValueError):
            return kind(text)
    return text


@_with_settings
def train(
    inputs: Annotated[
        list[str], typer.Argument(help="Text files or folders; - is standard input.")
    ],
    output: Annotated[
        Path,
        typer.Option(
            "--output",
            "-o",
            help="Where to save: .txt, .vec and .bin are word2vec's formats, for other tools; "
            "anything else is the whole model.",
        ),
    ],
    tokenizer: Annotated[
        str, typer.Option(help="auto, whitespace (tokens as they are), words (prose) or chinese.")
    ] = negvec.Text.tokenizer,  # type: ignore[assignment]
    lowercase: Annotated[bool, typer.Option(help="For words and chinese.")] = negvec.Text.lowercase,
    dictionary: Annotated[
        Path | None, typer.Option(help="Terms for chinese to keep whole, one on each line.")
    ] = None,
    encoding: Annotated[str, typer.Option(help="Of the inputs.")] = negvec.Text.encoding,
    encoding_errors: Annotated[
        str, typer.Option(help="What to do with bad bytes: strict, replace or ignore.")
    ] = negvec.Text.encoding_errors,
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Show no progress.")] = False,
    **settings: Any,
) -> None:
    """Train on text, raw or tokenized, with a sentence or document on each line."""
    paths = files.expand(inputs)
    _check_output(output, paths)
    text = negvec.Text(
        paths,
        tokenizer=tokenizer,
        lowercase=lowercase,
        dictionary=dictionary or (),
        encoding=encoding,
        encoding_errors=encoding_errors,
    )
    with silenced(quiet):
        model = negvec.train(text, **settings)
        is_export = files.format_suffix(output) in word2vec.SUFFIXES
        (model.vectors if is_export else model).save(output)
        say(f"Saved {output}")


def _check_output(output: Path, inputs: list[Path]) -> None:
    """Refuse, before any work, a path that cannot be written or a corpus that would be lost."""
    files.check_writable(output)
    if not output.exists() or not output.stat().st_size:
        return
    for path in inputs:
        given = os.fstat(sys.stdin.fileno()) if path == files.STANDARD_INPUT else path.stat()
        if os.path.samestat(given, output.stat()):
            raise negvec.InputError(f"{output} is also an input. Choose another -o.")
    with files.reading(output) as file:
        start = file.read(64)
    if not (native.is_native(start) or word2vec.HEADER.match(start)):
        raise negvec.InputError(
            f"{output} exists and does not hold vectors. Choose another -o, or delete it first."
        )


def demo() -> None:
    """Train on the comments in Python's own library, and show some neighbors."""
    from negvec.sources import standard_library

    say("Reading the docstrings and comments of Python's standard library.")
    vectors = negvec.train(standard_library.sentences()).vectors
    words = [word for word in ("thread", "socket", "file", "float", "year") if word in vectors]
    neighbors = vectors.similar_many(words, k=6)
    rows = [", ".join(str(key) for key, _ in found) for found in neighbors]
    show(None, [("word", "nearest words"), *zip(words, rows, strict=True)], as_json=False)
    command = "negvec" if shutil.which("negvec") else f"{sys.executable} -m negvec"
    print(
        "\nNow try your own text:\n"
        f"  {command} train corpus.txt -o corpus.negvec\n"
        f"  {command} similar corpus.negvec WORD"
    )
