"""The commands that train."""

import dataclasses
import inspect
import shutil
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer

import negvec
from negvec import Text, files
from negvec.cli.output import show
from negvec.messages import say
from negvec.model import CHECKPOINT_SECONDS
from negvec.settings import RULES


def _with_settings(command: Callable[..., None]) -> Callable[..., None]:
    """Turn a command's `**settings` into an option for each field of `Settings`, None if unused."""
    *parameters, _ = inspect.signature(command).parameters.values()
    for field in dataclasses.fields(negvec.Settings):
        rule = RULES[field.name]
        options: dict[str, Any] = {"help": rule.help, "rich_help_panel": "Settings"}
        options["show_default"] = rule.word or str(field.default)
        if rule.word:
            options |= {"parser": _number_or_word, "metavar": f"N|{rule.word}"}
        annotation: Any = Annotated[rule.kind | None, typer.Option(**options)]
        kind = inspect.Parameter.KEYWORD_ONLY
        parameters.append(inspect.Parameter(field.name, kind, default=None, annotation=annotation))
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return command


def _text(help: str) -> Any:
    return typer.Option(help=help, rich_help_panel="Text")


def _run(help: str) -> Any:
    return typer.Option(help=help, rich_help_panel="Long runs and updates")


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
        str, _text("auto, whitespace (tokens as they are), words (prose) or chinese.")
    ] = "auto",
    lowercase: Annotated[bool, _text("For words and chinese.")] = Text.lowercase,
    dictionary: Annotated[
        Path | None, _text("Terms for chinese to keep whole, one a line.")
    ] = None,
    column: Annotated[str | None, _text("The text in JSON Lines, CSV or Parquet.")] = None,
    encoding: Annotated[str, _text("Of the inputs.")] = Text.encoding,
    encoding_errors: Annotated[str, _text("strict, replace or ignore.")] = Text.encoding_errors,
    phrases: Annotated[bool, _text("Join pairs such as new_york.")] = False,
    phrase_rounds: Annotated[int, _text("Join this many times, for longer phrases.")] = 0,
    phrase_score: Annotated[str, _text("mikolov or npmi.")] = Text.phrase_score,
    phrase_threshold: Annotated[float | None, _text("By default 100, or 0.5 for npmi.")] = None,
    update: Annotated[Path | None, _run("A model to add this text and its new words to.")] = None,
    init: Annotated[Path | None, _run("A model or vectors to start from.")] = None,
    freeze: Annotated[Path | None, _run("Keys whose vectors must not move, one a line.")] = None,
    checkpoint: Annotated[Path | None, _run("Save the run here, and resume it from here.")] = None,
    checkpoint_seconds: Annotated[float, _run("Between checkpoints.")] = CHECKPOINT_SECONDS,
    work_dir: Annotated[Path | None, _run("Where a large encoded corpus goes.")] = None,
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Show no progress.")] = False,
    **settings: Any,
) -> None:
    """Train on text, raw or tokenized, with a sentence or document on each line."""
    text = Text(
        inputs,
        tokenizer=tokenizer,
        lowercase=lowercase,
        dictionary=dictionary or (),
        column=column,
        encoding=encoding,
        encoding_errors=encoding_errors,
        phrases=phrase_rounds or phrases,
        phrase_score=phrase_score,
        phrase_threshold=phrase_threshold,
    )
    negvec.train(
        text,
        output=output,
        update=update,
        init=init,
        freeze=list(filter(None, map(str.strip, files.read_lines(freeze)))) if freeze else False,
        checkpoint=checkpoint,
        checkpoint_seconds=checkpoint_seconds,
        work_dir=work_dir,
        quiet=quiet,
        **{name: value for name, value in settings.items() if value is not None},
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
