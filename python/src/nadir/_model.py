"""A fitted model, which is its file, and the requests that a worker answers about it."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from nadir import _worker
from nadir._data import Floats
from nadir._messages import deliver
from nadir._worker import NO_ROWS, Flags, Rows


@dataclass(frozen=True)
class Answer:
    """What a worker gave for a request that succeeded."""

    result: Any
    payload: bytearray

    def array(self, length: int) -> Floats:
        """Return the payload as columns of some length."""
        return np.frombuffer(self.payload, "<f8").reshape(-1, length).T


def request(action: str, flags: Flags, file: bytes = b"", rows: Rows = NO_ROWS, *, resident: bool = True) -> Answer:
    """Ask a worker, and turn its messages into exceptions and warnings."""
    head, payload = _worker.ask(action, flags, file, rows, resident=resident)
    deliver(head)
    return Answer(head["result"], payload)


@dataclass(frozen=True)
class Model:
    """All that an estimator keeps of a fit. It holds no process and no rows, so it can be pickled."""

    file: bytes = field(repr=False)
    target: str
    names: list[str] | None  # of the columns; None for a matrix
    flags: Flags | None = None  # of the fit; None if the model was loaded
    keys: tuple[object, ...] = ()  # of a frame's columns, if they had no names

    def ask(self, action: str, flags: Flags | None = None, rows: Rows = NO_ROWS) -> Answer:
        """Make a request about this model."""
        return request(action, flags or {}, self.file, rows)
