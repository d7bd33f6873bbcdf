"""Refusing what gensim can do and negvec cannot."""

from typing import Any

from negvec.errors import SettingError


def only(**arguments: tuple[Any, ...]) -> None:
    """Each argument is its value, followed by the values that are supported."""
    for name, (value, *supported) in arguments.items():
        if value not in supported:
            raise SettingError(
                f"negvec does not support {name}={value!r:.60}. Use {name}={supported[0]!r}."
            )
