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
        warn(_join(remark))
    if "unfinished" in head:
        warn(_join(head["unfinished"]), ConvergenceWarning)


def warn(message: str, category: type[Warning] = Remark) -> None:
    """Give a warning that points at the user's line, which is the first outside this package."""
    level, frame = 1, inspect.currentframe()
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(message, category, stacklevel=level)


def _join(message: list[str]) -> str:
    """Join words and flags, which come by turns."""
    return "".join(name_of(part) if place % 2 else part for place, part in enumerate(message))
