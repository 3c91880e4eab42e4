"""Time the package against the command that it holds: a whole fit, and the prediction of one row."""

import argparse
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from statistics import median, quantiles

import pandas as pd
import polars as pl

import nadir
from nadir._worker import BINARY

FITS, PREDICTIONS = 15, 300


def seconds(call: Callable[..., object], *arguments: object) -> float:
    """Time a call by the wall clock."""
    start = time.perf_counter()
    call(*arguments)
    return time.perf_counter() - start


def main() -> None:
    """Print a table in Markdown."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="CSV with a header, in which missing cells are blank")
    parser.add_argument("target", help="a column of words is classes, and one of numbers is amounts")
    given = parser.parse_args()
    warnings.simplefilter("ignore", nadir.Remark)
    x = pd.read_csv(given.file)
    y = x.pop(given.target)
    amounts = pd.api.types.is_numeric_dtype(y)
    model = nadir.Regressor() if amounts else nadir.Classifier()
    with tempfile.TemporaryDirectory() as folder:
        command = [BINARY, "fit", given.file.absolute(), "--target", given.target, *["--model=amounts"] * amounts]
        pairs = [
            (seconds(lambda: subprocess.check_output(command, cwd=folder)), seconds(model.fit, x, y))
            for _ in range(FITS)
        ]
    theirs, ours = (median(times) for times in zip(*pairs, strict=True))
    lines = [
        f"| {given.file.name}, {len(x):,} rows by {x.shape[1]} | Median | |\n|---|---|---|",
        f"| `nadir fit` | {theirs:.3f} s | |",
        f"| `fit` from pandas | {ours:.3f} s | {ours / theirs:.2f} times the command's |",
    ]
    for library, frame in (("pandas", x), ("Polars", pl.from_pandas(x))):
        model.predict(frame[:1])
        times = [1000 * seconds(model.predict, frame[row % len(x) :][:1]) for row in range(PREDICTIONS)]
        slow = quantiles(times, n=100)[-1]
        lines.append(f"| `predict`, one row of {library} | {median(times):.2f} ms | 99% within {slow:.2f} ms |")
    lines.append(f"| `predict`, all the rows | {median(seconds(model.predict, x) for _ in range(FITS)):.3f} s | |")
    sys.stdout.write("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
