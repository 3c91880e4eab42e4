"""Fit each row of docs/reference/penalties.md with Nadir and with its peer, and compare the coefficients.

usage: python penalties.py NADIR, with scikit-learn, Rscript with glmnet, and liblinear-train at hand.
"""

import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import linear_model as lm
from sklearn.datasets import dump_svmlight_file
from sklearn.svm import LinearSVC

from machine import output

Array = NDArray[np.float64]
# The peer, its coefficients, and the model and options that should give Nadir the same.
Mapping = tuple[str, Any, str, list[object]]

N, C, ALPHA, R = 300, 0.2, 0.05, 0.3
PER_ROW = 1 / (C * N)
AGREEMENT = 1e-4

rng = np.random.default_rng(0)
X = rng.normal(size=(N, 6)) * [1, 2, 0.5, 1, 3, 1] + 0.5
score = X @ [1, -0.4, 0.8, 0, 0.1, 0] + rng.normal(size=N)
TARGETS: dict[str, Array] = {
    "linear": 3 * score,
    "logistic": np.sign(score),
    "svm": np.sign(score),
    "softmax": np.digitize(score, [0, 1.5]).astype(float),
    "poisson": rng.poisson(np.exp(score / 3)).astype(float),
}


def scikit_learn() -> Iterator[Mapping]:
    """Yield scikit-learn's estimators."""
    tight = {"tol": 1e-10, "max_iter": 100_000}
    elastic: list[object] = ["--l1", R * PER_ROW, "--l2", (1 - R) * PER_ROW]
    estimators: list[tuple[Any, str, list[object]]] = [
        (lm.LogisticRegression(C=C, **tight), "logistic", ["--l2", PER_ROW]),
        (lm.LogisticRegression(C=C, **tight), "softmax", ["--l2", PER_ROW]),
        (lm.LogisticRegression(C=C, l1_ratio=R, solver="saga", **tight), "logistic", elastic),
        (lm.LogisticRegression(C=C, l1_ratio=R, solver="saga", **tight), "softmax", elastic),
        (lm.Ridge(alpha=40), "linear", ["--l2", 40 / N]),
        (lm.Lasso(alpha=ALPHA, **tight), "linear", ["--l1", ALPHA]),
        (lm.ElasticNet(alpha=ALPHA, l1_ratio=R, **tight), "linear", ["--l1", ALPHA * R, "--l2", ALPHA * (1 - R)]),
        (lm.PoissonRegressor(alpha=ALPHA, **tight), "poisson", ["--l2", ALPHA]),
        (LinearSVC(C=C, fit_intercept=False, **tight), "svm", ["--l2", PER_ROW, "--no-intercept"]),
    ]
    for estimator, model, options in estimators:
        yield type(estimator).__name__, estimator.fit(X, TARGETS[model]).coef_, model, options


def glmnet() -> Iterator[Mapping]:
    """Yield glmnet's families, standardised or not."""
    families = {"linear": "gaussian", "logistic": "binomial", "softmax": "multinomial", "poisson": "poisson"}
    for model, family in families.items():
        np.savetxt("rows.txt", np.column_stack([TARGETS[model], X]))
        spread = TARGETS[model].std() if model == "linear" else 1
        for standardize, flag in ("TRUE", "--standardize"), ("FALSE", "--no-standardize"):
            program = f"""rows <- as.matrix(read.table("rows.txt"))
                fit <- glmnet::glmnet(rows[, -1], rows[, 1], "{family}", lambda = {ALPHA}, alpha = {R},
                    standardize = {standardize}, thresh = 1e-16)
                cat(unlist(lapply(c(fit$beta), as.vector)))"""
            coef = np.array(output("Rscript", "-e", program).split(), float)
            options = ["--l1", ALPHA * R, "--l2", ALPHA * (1 - R) / spread, flag]
            yield f"glmnet, standardize={standardize}", coef, model, options


def liblinear() -> Iterator[Mapping]:
    """Yield LIBLINEAR's solvers."""
    solvers = [(0, "logistic", "--l2", 1), (7, "logistic", "--l2", 1), (6, "logistic", "--l1", 1)]
    solvers += [(1, "svm", "--l2", 1), (2, "svm", "--l2", 1), (5, "svm", "--l1", 1), (11, "linear", "--l2", 2)]
    for solver, model, penalty, divisor in solvers:
        output("liblinear-train", "-s", solver, "-c", C, "-p", 0, "-e", "1e-9", f"{model}.svm", "fit")
        coef = np.array(Path("fit").read_text().split("\nw\n")[1].split(), float)
        yield f"LIBLINEAR -s {solver}", coef, model, [penalty, PER_ROW / divisor, "--no-intercept"]


def main(nadir: str) -> bool:
    """Print each largest difference, and return whether all are small."""
    for model, y in TARGETS.items():
        dump_svmlight_file(X, y, f"{model}.svm", zero_based=False)
    differences = []
    for peer, theirs, model, options in (*scikit_learn(), *glmnet(), *liblinear()):
        output(nadir, "fit", f"{model}.svm", "--model", model, "--tol", "1e-13", *options)
        ours = json.loads(output(nadir, "show", "model.json", "--json"))["coef"]
        differences.append(np.abs(np.ravel(ours) - np.ravel(theirs)).max())
        sys.stdout.write(f"{peer:28}{model:10}{differences[-1]:.1e}\n")
    return bool(max(differences) <= AGREEMENT)


if __name__ == "__main__":
    binary = Path(sys.argv[1]).resolve()
    with TemporaryDirectory() as scratch:
        os.chdir(scratch)
        sys.exit(not main(str(binary)))
