"""The two decorators that compile negvec's kernels, and the cache behind them."""

import contextlib
import functools
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache

from negvec.messages import say

Function = TypeVar("Function", bound=Callable[..., Any])

# Without Numba's runtime a kernel cannot allocate, and counts no references in its loops.
_OPTIONS = {"nogil": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    dispatcher = numba.njit(**_OPTIONS)(function)
    with contextlib.suppress(RuntimeError):  # no writable cache folder: compile in every process
        dispatcher._cache = _KernelCache(function)
    return cast(Function, dispatcher)


def inline(function: Function) -> Function:
    """Compile a function that only kernels call, into its callers."""
    return cast(
        Function, numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)
    )


class _KernelCache(FunctionCache):
    def _index_key(self, signature: Any, codegen: Any) -> Any:
        # Numba watches only the kernel's own file, and would miss an upgrade of its callees.
        return super()._index_key(signature, codegen), _source_digest()

    def load_overload(self, signature: Any, context: Any) -> Any:
        # The base class first imports the whole compiler (0.4 s), which a hit does not need.
        with self._guard_against_spurious_io_errors():
            if found := self._load_overload(signature, context):
                return found
        _announce_compilation()
        context.refresh()
        return None


@functools.cache
def _source_digest() -> str:
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()


@functools.cache
def _announce_compilation() -> None:
    say("Compiling for this processor: a few seconds, then cached for later runs.")
