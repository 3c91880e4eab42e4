"""The command line of a suite that has named jobs and an environment of its own."""

import argparse
import sys
import tempfile
from collections.abc import Callable, Collection
from pathlib import Path
from subprocess import CalledProcessError

from generators import UnavailableError
from nadir import Nadir


def run(suite: str, description: str | None, jobs: Collection[str], report: Callable[[Nadir, list[str]], None]) -> None:
    """Report on the jobs that the command line names, or on all."""
    parser = argparse.ArgumentParser(prog=f"bench/run {suite}", description=description)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(jobs))
    parser.add_argument("--nadir", type=Path, metavar="FILE", help="a binary to use instead of building one")
    given = parser.parse_intermixed_args()
    if unknown := [name for name in given.names if name not in jobs]:
        parser.error(f"{unknown[0]} is not one of {', '.join(jobs)}")
    try:
        with tempfile.TemporaryDirectory() as scratch:
            nadir = Nadir(given.nadir.resolve(), Path(scratch)) if given.nadir else Nadir.build(Path(scratch))
            report(nadir, given.names or list(jobs))
    except CalledProcessError as failure:
        sys.exit(f"bench: {' '.join(failure.cmd)} failed:\n{failure.stderr or failure.stdout}")
    except (UnavailableError, OSError) as failure:
        sys.exit(f"bench: {failure}")
