"""Checking, before any work, that what a run writes can be written and destroys nothing."""

import os
import sys
from pathlib import Path

from negvec import files
from negvec.errors import InputError, SettingError
from negvec.vectors import formats


def check(
    inputs: list[files.PathLike],
    output: Path | None,
    checkpoint: Path | None,
    work_dir: Path | None,
) -> None:
    if output and checkpoint and output.resolve() == checkpoint.resolve():
        raise SettingError("The checkpoint is removed at the end, so it cannot be the output.")
    written = [path for path in (output, checkpoint, work_dir and work_dir / "corpus") if path]
    for path in written:
        files.check_writable(path)
    for folder in map(Path, inputs):
        for path in written:
            if path.resolve().parent.is_relative_to(folder.resolve()):
                raise InputError(
                    f"{path} is inside the input folder {folder}, so the next run would read it "
                    "too. Put it elsewhere."
                )
    if output:
        check_replaceable(output, files.expand(inputs))


def check_replaceable(output: Path, inputs: list[Path]) -> None:
    if not (output.exists() and output.stat().st_size):
        return
    for path in inputs:
        given = os.fstat(sys.stdin.fileno()) if path == files.STANDARD_INPUT else path.stat()
        if os.path.samestat(given, output.stat()):
            raise InputError(f"{output} is also an input. Choose another output.")
    if not formats.holds_vectors(output):
        raise InputError(
            f"{output} exists and does not hold vectors. Choose another output, or delete it."
        )
