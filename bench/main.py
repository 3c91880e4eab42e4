"""Measure Nadir against its peers and against this machine's limits, and print Markdown."""

import argparse
import os
import sys
import tempfile
import warnings
from pathlib import Path
from subprocess import CalledProcessError

from sklearn.exceptions import ConvergenceWarning

import limits
import networks
import peers
import races
import shapes
from generators import UnavailableError
from machine import hardware, output, say
from nadir import Nadir
from workloads import Shelf, workload

OF_KERNELS = {"pass": limits.passes, "product": limits.products}
OF_FITS = {
    f.__name__: f for f in (limits.tiers, limits.threads, limits.ranks, limits.memory, limits.growth, limits.validation)
}


def arguments() -> argparse.Namespace:
    """Read the command line."""
    others = "bench/run tables and bench/run everyday fit real tables, and each has its own --help."
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__, epilog=others)
    parser.add_argument(
        "what", nargs="?", default="races", choices=["races", "shapes", *networks.RACES, *OF_KERNELS, *OF_FITS, "data"]
    )
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help=f"{', '.join(races.NAMES)}; or of shapes: {', '.join(shapes.SHAPES)}"
    )
    parser.add_argument("--scale", type=float, default=1, help="shrink the workloads to this share, for a quick try")
    parser.add_argument("--news20", type=Path, metavar="FILE", help="news20.bz2, from the LIBSVM data sets")
    parser.add_argument("--nadir", type=Path, metavar="FILE", help="a binary to use instead of building one")
    parser.add_argument("--data", type=Path, metavar="FOLDER", help="where the workloads' files are kept")
    parser.set_defaults(data=Path(os.environ["NADIR_BENCH_CACHE"], "data"))
    given = parser.parse_intermixed_args()
    known = list(shapes.SHAPES) if given.what == "shapes" else races.NAMES
    if unknown := [name for name in given.names if name not in known]:
        parser.error(f"{unknown[0]} is not one of {', '.join(known)}")
    if not 0 < given.scale <= 1:
        parser.error("--scale must be above 0 and at most 1")
    if given.what == "data" and not given.names:
        parser.error("name the workloads whose files you want")
    return given


def measure(given: argparse.Namespace, shelf: Shelf) -> bool:
    """Print a table, and report whether Nadir's answers passed, where they are checked."""
    if given.what in OF_KERNELS:
        OF_KERNELS[given.what]()
        return True
    with tempfile.TemporaryDirectory() as scratch:
        tags = "mpi" if given.what == "ranks" else ""
        nadir = Nadir(given.nadir.resolve(), Path(scratch)) if given.nadir else Nadir.build(Path(scratch), tags)
        if given.what in networks.RACES:
            return networks.RACES[given.what](nadir, shelf)
        if given.what in OF_FITS:
            OF_FITS[given.what](nadir, shelf, given.names)
            return True
        return (shapes.report if given.what == "shapes" else races.race)(nadir, shelf, given.names)


def main() -> None:
    """Do what the command line asks."""
    given = arguments()
    shelf = Shelf(given.data, given.scale, given.news20)
    if given.what == "data":
        say("\n".join(str(file) for name in given.names for file in workload(name, shelf).files))
        return
    warnings.simplefilter("ignore", ConvergenceWarning)  # every answer's gap is measured
    passed = measure(given, shelf)
    say(f"\n{hardware()}.\n{', '.join([output('go', 'env', 'GOVERSION'), *peers.versions()])}.")
    if given.scale < 1:
        say(f"The workloads were shrunk to {given.scale:g} of their size.")
    if not passed:
        fault = "broke a bound" if given.what == "shapes" else "was not accurate"
        sys.exit(f"bench: one of Nadir's answers {fault}")


if __name__ == "__main__":
    try:
        main()
    except CalledProcessError as failure:
        sys.exit(f"bench: {' '.join(failure.cmd)} failed:\n{failure.stderr or failure.stdout}")
    except (UnavailableError, OSError) as failure:
        sys.exit(f"bench: {failure}")
