"""Race a cross-validated Tweedie model of motor claims against glum's, and print Markdown."""

import argparse
import json
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from subprocess import CalledProcessError

import glum
import numpy as np
import pandas as pd
from sklearn.metrics import mean_tweedie_deviance

from generators import UnavailableError
from machine import CORES, hardware, heading, output, row, say, seconds
from nadir import Nadir

TARGET, EXPOSURE, POWER, FOLDS, REPEATS = "amount", "expo", 1.5, 5, 3
NUMBERS = ["ageph", "bm", "power", "agec", "long", "lat"]
CATEGORIES = ["coverage", "sex", "fuel", "use", "fleet"]
AGREEMENT = 1.002  # the most that Nadir's deviance may be, over glum's


@dataclass(frozen=True)
class Job:
    """L1's share of the penalty, and the columns to take for categories."""

    mix: int
    categories: list[str]


JOBS = {
    "ridge": Job(0, CATEGORIES),
    "lasso": Job(1, CATEGORIES),
    "postcodes-ridge": Job(0, [*CATEGORIES, "postcode"]),
    "postcodes-lasso": Job(1, [*CATEGORIES, "postcode"]),
}


@dataclass(frozen=True)
class Result:
    """The mean deviance of the test rows, the seconds from the file to the model, and the penalties tried."""

    deviance: float
    seconds: float
    penalties: int


def split(motor: Path, folder: Path) -> tuple[Path, Path]:
    """Write three quarters of the rows to train on, and the rest to test on."""
    rows = pd.read_csv(motor)[[TARGET, EXPOSURE, *NUMBERS, *CATEGORIES, "postcode"]]
    held = np.random.RandomState(0).permutation(len(rows)) < len(rows) // 4  # this generator never changes
    train, test = folder / "train.csv", folder / "test.csv"
    rows[~held].to_csv(train, index=False)
    rows[held].to_csv(test, index=False)
    return train, test


def deviance(rows: pd.DataFrame, predicted: object) -> float:
    """Score either program in the same way."""
    return float(mean_tweedie_deviance(rows[TARGET], predicted, power=POWER))


def ours(nadir: Nadir, job: Job, train: Path, test: Path) -> Result:
    """Time the whole command."""
    model, predictions = nadir.scratch / "model.json", nadir.scratch / "predictions.csv"
    command = [nadir.binary, "fit", train, "--target", TARGET, "--exposure", EXPOSURE, "-o", model]
    command += ["--model", "tweedie", "--power", POWER, "--cv", f"kfold:{FOLDS}"]
    command += ["--penalty", "l1" if job.mix else "l2"]
    command += ["--features", ",".join(NUMBERS), "--categorical", ",".join(job.categories)]
    took = median(seconds(lambda: output(*command)) for _ in range(REPEATS))
    output(nadir.binary, "predict", model, test, "-o", predictions)
    tried = json.loads(model.read_text())["training"]["validation"]["points"]
    return Result(deviance(pd.read_csv(test), pd.read_csv(predictions).prediction), took, len(tried))


def theirs(job: Job, train: Path, test: Path, penalties: int) -> Result:
    """Time glum once it is imported. As in Nadir, numbers are standardised and indicators are not."""
    start = time.perf_counter()
    rows = pd.read_csv(train)
    center, scale = rows[NUMBERS].mean(), rows[NUMBERS].std()
    levels = {name: pd.CategoricalDtype(rows[name].unique()) for name in job.categories}

    def features(some: pd.DataFrame) -> pd.DataFrame:
        return pd.concat([(some[NUMBERS] - center) / scale, some[job.categories].astype(levels)], axis=1)

    model = glum.GeneralizedLinearRegressorCV(
        family=glum.TweedieDistribution(POWER), link="log", l1_ratio=job.mix, n_alphas=penalties, cv=FOLDS, n_jobs=CORES
    )
    model.fit(features(rows), rows[TARGET], offset=np.log(rows[EXPOSURE]))
    took = time.perf_counter() - start
    new = pd.read_csv(test)
    return Result(deviance(new, model.predict(features(new), offset=np.log(new[EXPOSURE]))), took, penalties)


def race(nadir: Nadir, motor: Path, names: list[str]) -> bool:
    """Print a row for each job, and report whether Nadir's models were as good."""
    train, test = split(motor, nadir.scratch)
    heading("Job", "Penalties", "Nadir's deviance", "glum's", "Nadir", "glum", "Speed ratio")
    good = True
    for name in names:
        mine = ours(nadir, JOBS[name], train, test)
        tries = [theirs(JOBS[name], train, test, mine.penalties) for _ in range(REPEATS)]
        peer = sorted(tries, key=lambda result: result.seconds)[REPEATS // 2]
        figures = [*(f"{r.deviance:.5g}" for r in (mine, peer)), *(f"{r.seconds:.2f} s" for r in (mine, peer))]
        row([name, str(mine.penalties), *figures, f"{peer.seconds / mine.seconds:.1f}"])
        good = good and mine.deviance <= AGREEMENT * peer.deviance
    say(f"\nBoth use {FOLDS} folds. glum tries as many penalties as Nadir did, where its default is 100.")
    say(f"\n{hardware()}.\n{output('go', 'env', 'GOVERSION')}, glum {glum.__version__}.")
    return good


def main() -> None:
    """Do what the command line asks."""
    parser = argparse.ArgumentParser(prog="bench/run pricing", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(JOBS))
    parser.add_argument("--motor", type=Path, metavar="FILE", required=True, help="CASdatasets' beMTPL97, as CSV")
    parser.add_argument("--nadir", type=Path, metavar="FILE", help="a binary to use instead of building one")
    given = parser.parse_intermixed_args()
    if unknown := [name for name in given.names if name not in JOBS]:
        parser.error(f"{unknown[0]} is not one of {', '.join(JOBS)}")
    with tempfile.TemporaryDirectory() as scratch:
        nadir = Nadir(given.nadir.resolve(), Path(scratch)) if given.nadir else Nadir.build(Path(scratch))
        if not race(nadir, given.motor, given.names or list(JOBS)):
            sys.exit("bench: one of Nadir's models was worse than glum's")


if __name__ == "__main__":
    try:
        main()
    except CalledProcessError as failure:
        sys.exit(f"bench: {' '.join(failure.cmd)} failed:\n{failure.stderr or failure.stdout}")
    except (UnavailableError, OSError) as failure:
        sys.exit(f"bench: {failure}")
