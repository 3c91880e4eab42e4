"""The programs that Nadir races. Each gets its data in memory and in its own layout, unless the race is from a file."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from subprocess import CalledProcessError

import numpy as np
import scipy
import sklearn
from sklearn.linear_model import Lasso, LogisticRegression
from threadpoolctl import threadpool_info

from generators import UnavailableError
from machine import CORES, installed, output, seconds
from workloads import Answer, Workload


@dataclass(frozen=True)
class Peer:
    """A solver, and the loosest tolerance that is worth trying."""

    name: str
    solve: Callable[[Workload, float], Answer]
    tolerance: float


def inverse_penalty(w: Workload) -> float:
    """Return the C that multiplies the sum of the losses, for a workload with one kind of penalty."""
    return 1 / (len(w.data[1]) * (w.l2 or w.l1))


def logistic(solver: str, dtype: str = "float64", *, dual: bool = False) -> Callable[[Workload, float], Answer]:
    """Return one of scikit-learn's solvers, which include a copy of LIBLINEAR."""

    def solve(w: Workload, tolerance: float) -> Answer:
        x, y = w.data[0].astype(dtype), w.data[1]
        model = LogisticRegression(solver=solver, dual=dual, tol=tolerance, max_iter=10_000, random_state=0)
        model.set_params(C=inverse_penalty(w), l1_ratio=1 if w.l1 else 0, fit_intercept=w.intercept)
        return Answer(seconds(lambda: model.fit(x, y)), model.coef_, model.intercept_)

    return solve


@cache
def old_rscript() -> Path:
    """Find an R that has glassoFast. conda-forge builds it for none later than 4.2."""
    return installed("glassofast", "Rscript", "r-glassofast", "libblas=*=*openblas")


def glasso_fast(w: Workload, tolerance: float) -> Answer:
    """Run R's glassoFast, from the rows."""
    x, script = w.data[0], Path(__file__).with_name("glasso.R")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "rows")
        x.tofile(file)
        taken = output(old_rscript(), script, file, len(x), w.l1, tolerance)
        return Answer(float(taken), np.fromfile(file).reshape(x.shape[1], -1))


def liblinear_train(w: Workload, tolerance: float) -> Answer:
    """Run LIBLINEAR's own command, with its dual solver, from the file to a saved model."""
    cost = inverse_penalty(w)
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "model")
        taken = seconds(lambda: output("liblinear-train", "-s", 7, "-c", cost, "-e", tolerance, w.files[0], model))
        header, weights = model.read_text().split("\nw\n")
    sign = -1 if "label -1" in header else 1  # the weights are for the first label
    return Answer(taken, sign * np.array(weights.split(), float))


def exact_lasso(w: Workload) -> Answer:
    """Solve a lasso far more closely than a race asks."""
    model = Lasso(w.l1, tol=1e-10, max_iter=100_000)
    return Answer(seconds(lambda: model.fit(*w.data)), model.coef_, model.intercept_)


def glmnet(w: Workload) -> tuple[float, float]:
    """Cross-validate a lasso at glmnet's default accuracy, and return the seconds and the penalty chosen."""
    x, y = w.data
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "rows")
        np.column_stack([y, x]).tofile(file)
        taken, penalty = output("Rscript", Path(__file__).with_name("glmnet.R"), file, len(y), CORES).split()
    return float(taken), float(penalty)


def versions() -> Iterator[str]:
    """Name the peers that are installed, and what they compute with."""
    yield from (f"scikit-learn {sklearn.__version__}", f"NumPy {np.__version__}", f"SciPy {scipy.__version__}")
    yield from {f"{pool['internal_api']} {pool['version']}" for pool in threadpool_info() if pool["user_api"] == "blas"}
    with suppress(UnavailableError, CalledProcessError):
        yield output("Rscript", "-e", 'cat("glmnet", format(packageVersion("glmnet")), "on R", format(getRversion()))')
    if old_rscript.cache_info().currsize:  # it has run
        yield output(old_rscript(), "-e", 'cat("glassoFast", format(packageVersion("glassoFast")))')
    with suppress(UnavailableError, CalledProcessError):
        yield output("dpkg-query", "--show", "--showformat=liblinear-train ${Version}", "liblinear-tools")
