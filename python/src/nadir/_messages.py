"""A worker's messages, as exceptions and warnings."""

import inspect
import warnings
from typing import Any

from sklearn.exceptions import ConvergenceWarning

from nadir._parameters import name_of


class Error(ValueError):
    """Nadir refused the parameters or the data, or the fit has no optimum."""

    __module__ = "nadir"


class Remark(UserWarning):
    """Something that you should know about how the data was taken or fitted."""

    __module__ = "nadir"


def deliver(head: dict[str, Any]) -> None:
    """Raise a reply's error, or give its warnings."""
    if "errno" in head:
        raise OSError(head["errno"], _join(head["error"]))
    if "error" in head:
        raise Error(_join(head["error"]))
    for remark in head.get("remarks", ()):
        warnings.warn(_join(remark), Remark, stacklevel=_callers_level())
    if "unfinished" in head:
        warnings.warn(_join(head["unfinished"]), ConvergenceWarning, stacklevel=_callers_level())


def _join(message: list[str]) -> str:
    """Join words and flags, which come by turns."""
    return "".join(name_of(part) if place % 2 else part for place, part in enumerate(message))


def _callers_level() -> int:
    """Count the frames up to the first outside this package, so that a warning points at the user's line."""
    level, frame = 0, inspect.currentframe()
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    return level
