"""The commands that train."""

import dataclasses
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

import negvec
from negvec import files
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


def _number_or_word(text: str) -> int | str:
    return int(text) if text.removeprefix("-").isdecimal() else text


@_with_settings
def train(
    inputs: Annotated[
        list[Path], typer.Argument(help="Text files or folders; - is standard input.")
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
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Show no progress.")] = False,
    **settings: Any,
) -> None:
    """Train on UTF-8 text: words between whitespace, a sentence or document on each line."""
    files.check_writable(output)
    paths = files.expand(inputs)
    if output.exists() and any(path.exists() and path.samefile(output) for path in paths):
        raise negvec.InputError(f"{output} is also an input, and would be lost. Choose another -o.")
    with silenced(quiet):
        model = negvec.train(paths, **settings)
        is_export = files.format_suffix(output) in word2vec.SUFFIXES
        (model.vectors if is_export else model).save(output)
        say(f"Saved {output}")


def demo() -> None:
    """Train on the comments in Python's own library, and show some neighbors."""
    from negvec.sources import standard_library

    say("Reading the docstrings and comments of Python's standard library.")
    vectors = negvec.train(standard_library.sentences()).vectors
    words = [word for word in ("thread", "socket", "file", "float", "year") if word in vectors]
    neighbors = vectors.similar_many(words, k=6)
    rows = [", ".join(str(key) for key, _ in found) for found in neighbors]
    show(None, [("word", "nearest words"), *zip(words, rows, strict=True)], as_json=False)
    print(
        "\nNow try your own text, with spaces between its words:\n"
        "  negvec train corpus.txt -o corpus.negvec\n"
        "  negvec similar corpus.negvec WORD"
    )
