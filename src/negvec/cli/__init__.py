"""The `negvec` command: a thin door to the Python API."""

import gc
import sys
import warnings
from typing import Annotated, Any

import typer

from negvec.cli import analysis, evaluation, queries, structured, training
from negvec.errors import NegvecError
from negvec.messages import say

app = typer.Typer(
    help="Word2vec with negative sampling. To see it work, run: negvec demo",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    training.demo,
    training.train,
    structured.graph,
    structured.items,
    queries.similar,
    queries.analogy,
    queries.predict,
    evaluation.evaluate,
    queries.convert,
    queries.info,
    analysis.report,
    analysis.samples,
    analysis.compare,
):
    app.command()(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print("negvec", version("negvec"))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    pass


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    say(f"Warning: {message}")


def main() -> None:
    warnings.showwarning = _show_warning
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name="negvec")
    except NegvecError as error:
        say(f"Error: {error}")
        sys.exit(1)
    finally:
        gc.freeze()  # or Python spends 0.2 s at exit, collecting Numba's objects
