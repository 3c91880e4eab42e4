"""Running programs on this machine, and describing it."""

import os
import platform
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from generators import UnavailableError

REPOSITORY = Path(__file__).resolve().parent.parent
CORES = len(os.sched_getaffinity(0))


def program(name: str) -> str:
    """Find a program beside this Python, or on PATH."""
    found = shutil.which(name, path=Path(sys.executable).parent) or shutil.which(name)
    if found is None:
        message = f"needs {name}"
        raise UnavailableError(message)
    return found


def installed(name: str, executable: str, *packages: str) -> Path:
    """Find a program in a prefix of its own, which NADIR_BENCH_NAME overrides, and install it on first use."""
    if given := os.environ.get(f"NADIR_BENCH_{name.upper()}"):
        return Path(given)
    prefix = Path(os.environ["NADIR_BENCH_CACHE"], name)
    if not (prefix / "bin" / executable).exists():
        output("micromamba", "create", "-y", "-p", prefix, "-c", "conda-forge", *packages)
    return prefix / "bin" / executable


def output(*command: object, env: dict[str, str] | None = None) -> str:
    """Run a command that must succeed, and return what it printed."""
    words = [program(str(command[0])), *map(str, command[1:])]
    return subprocess.run(
        words, capture_output=True, text=True, check=True, env=os.environ | (env or {})
    ).stdout.strip()


def seconds(call: Callable[[], object]) -> float:
    """Time a call by the wall clock."""
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


# A child's peak starts from its parent's, so a small Python stands between this one and the command.
WATCHER = """import resource, subprocess, sys, threading, time
start, child = time.perf_counter(), subprocess.Popen(sys.argv[2:], stdout=subprocess.DEVNULL)
timer = threading.Timer(float(sys.argv[1]), child.kill)
timer.daemon = True
timer.start()
print(child.wait(), time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


def watch(*command: object, patience: float) -> tuple[int, float, int]:
    """Run a command for at most so many seconds. Return its exit status, its seconds and its peak resident bytes."""
    status, taken, kibibytes = output(sys.executable, "-c", WATCHER, patience, *command).split()
    return int(status), float(taken), 1024 * int(kibibytes)


def processor(field: str) -> str:
    """Return what Linux says of the first processor."""
    found = re.search(rf"^{field}\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return found[1] if found else ""


def vector_instructions() -> str:
    """Name the widest that Nadir has kernels for."""
    flags = set(processor("(?:flags|Features)").split())
    needs = {"AVX-512": {"avx512f", "avx512dq", "avx512vl"}, "AVX2": {"avx2", "fma"}, "NEON": {"asimd"}}
    return next((name for name, needed in needs.items() if needed <= flags), "no vector kernels")


def hardware() -> str:
    """Describe the machine in a line."""
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return f"{processor('model name') or platform.machine()}, {CORES} cores, {vector_instructions()}, {memory:.0f} GiB"


def say(line: str = "") -> None:
    """Print a line at once, since the next may be minutes away."""
    sys.stdout.write(line + "\n")
    sys.stdout.flush()


def row(cells: Iterable[str]) -> None:
    """Print a row of a Markdown table."""
    say(f"| {' | '.join(cells)} |")


def heading(*cells: str) -> None:
    """Start a Markdown table."""
    row(cells)
    say("|---" * len(cells) + "|")
