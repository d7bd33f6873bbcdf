"""Libraries that only some features need."""

import importlib
from typing import Any

from negvec.errors import MissingLibraryError

_PACKAGES = {"sklearn": "scikit-learn"}
_EXTRAS = {"torch": "gpu", "triton": "gpu", "ray": "ray"}


def require(module: str) -> Any:
    library = module.partition(".")[0]
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] != library:
            raise
        package = _PACKAGES.get(library, library)
        wanted = f"'negvec[{_EXTRAS[library]}]'" if library in _EXTRAS else package
        raise MissingLibraryError(f"This needs {package}. Run: pip install {wanted}") from None
