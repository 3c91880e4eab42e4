"""The processes that do the work, and what is said to them.

Go's runtime would hang in a forked copy of this process, so it has processes of its own. Everything goes through
their pipes, and nothing through a file. cmd/nadir/serve.go is the other end.
"""

import atexit
import json
import os
import struct
import subprocess
import weakref
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

BINARY = Path(__file__).parent / "bin" / ("nadir.exe" if os.name == "nt" else "nadir")
SLOTS = 32  # models that a worker keeps ready
LENGTH = struct.Struct("<Q")

Flags = Mapping[str, list[str]]
Frame = bytes | memoryview


class Rows(NamedTuple):
    """An Arrow stream of named columns, and an .npz file of a sparse matrix. Either may be empty."""

    columns: Frame = b""
    matrix: Frame = b""


NO_ROWS = Rows()


class Reply(NamedTuple):
    """A worker's JSON, and the file or array that follows it."""

    head: dict[str, Any]
    payload: bytearray


class Worker:
    """One process, which takes one request at a time. It ends when its input does."""

    def __init__(self) -> None:
        """Start the process."""
        environment = os.environ | {"NADIR_ALONE": "1"}  # even if this program is a rank of an MPI job
        if (threads := environment.get("OMP_NUM_THREADS", "")).isdigit():  # so joblib shares out the cores
            environment.setdefault("GOMAXPROCS", threads)
        # With no buffers, a forked child can close the pipes without writing to them.
        pipe = subprocess.PIPE
        self.process = subprocess.Popen([BINARY, "serve"], bufsize=0, stdin=pipe, stdout=pipe, env=environment)
        self.input: Any = self.process.stdin
        self.output: Any = self.process.stdout
        self.slots: dict[bytes, int] = {}  # by model file, the least recently used first
        _living.add(self)

    def ask(self, action: str, flags: Flags, model: bytes, rows: Rows) -> Reply:
        """Send a request, with the model's file unless the process has it, and wait for the reply."""
        known = model in self.slots
        if known or len(self.slots) == SLOTS:
            slot = self.slots.pop(model if known else next(iter(self.slots)))
        else:
            slot = min(set(range(SLOTS)).difference(self.slots.values()))
        head = json.dumps({"action": action, "options": flags, "slot": slot}).encode()
        try:
            for frame in (head, b"" if known else model, *rows):
                self._write(LENGTH.pack(len(frame)))
                self._write(frame)
            reply = Reply(json.loads(self._read_frame()), self._read_frame())
        except (BrokenPipeError, EOFError):
            message = f"Nadir's process ended with the status {self.process.wait()}; memory may have run out"
            raise RuntimeError(message) from None
        if known or "error" not in reply.head:
            self.slots[model] = slot
        return reply

    def _write(self, content: Frame) -> None:
        rest = memoryview(content)
        while rest:
            rest = rest[self.input.write(rest) :]

    def _read(self, size: int) -> bytearray:
        content = bytearray(size)
        rest = memoryview(content)
        while rest:
            if not (count := self.output.readinto(rest)):
                raise EOFError
            rest = rest[count:]
        return content

    def _read_frame(self) -> bytearray:
        return self._read(*LENGTH.unpack(self._read(LENGTH.size)))

    def end(self) -> None:
        """End the process, which has nothing to save."""
        self.process.kill()
        self.input.close()
        self.output.close()
        self.process.wait()


_living: weakref.WeakSet[Worker] = weakref.WeakSet()
_idle: list[Worker] = []  # a thread takes one out to use it, and so needs no lock


def _take_idle() -> Worker | None:
    while True:
        try:
            worker = _idle.pop()
        except IndexError:
            return None
        if worker.process.poll() is None:
            return worker
        worker.end()


def ask(action: str, flags: Flags, model: bytes, rows: Rows, *, resident: bool) -> Reply:
    """Have a worker answer. A resident one stays for the next request; any other gives back its memory by ending."""
    worker = (resident and _take_idle()) or Worker()
    try:
        reply = worker.ask(action, flags, model, rows)
    except BaseException:  # such as KeyboardInterrupt
        worker.end()
        _end_idle()
        raise
    if resident:
        _idle.append(worker)
    else:
        worker.end()
    return reply


@atexit.register
def _end_idle() -> None:
    while worker := _take_idle():
        worker.end()


def _disown() -> None:
    """Leave the parent its workers. While a child held their pipes, they could not tell that the parent had died."""
    for worker in list(_living):
        worker.input.close()
        worker.output.close()
        worker.process.returncode = 0  # so that nothing here waits for it or signals it
    _idle.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown)
