"""The problems that are solved: their files, and the objective that judges an answer."""

import tempfile
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Literal

import numpy as np
from scipy import sparse, special
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

import generators
from generators import Array, Data


@dataclass(frozen=True)
class Shelf:
    """A folder that keeps each data set, at one scale, once it has been made."""

    folder: Path
    scale: float
    news20: Path | None

    def files(self, name: str) -> list[Path]:
        """Return a LIBSVM file, or a float32 matrix and perhaps its targets."""
        home = self.folder / f"{name}-{self.scale:g}"
        if not home.is_dir():
            make = partial(generators.news20, source=self.news20) if name == "news20" else getattr(generators, name)
            self.folder.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=self.folder) as draft:  # so that Ctrl-C leaves no half of a file
                save(Path(draft), name, make(self.scale))
                Path(draft).rename(home)
        return [path for path in (home / f"{name}{end}" for end in (".svm", ".npy", "-y.npy")) if path.exists()]


def save(folder: Path, name: str, data: Data) -> None:
    """Write the files that `Shelf.files` returns."""
    x, y = data
    if sparse.issparse(x):
        dump_svmlight_file(with_short_indices(x), y, str(folder / f"{name}.svm"), zero_based=False)
        return
    np.save(folder / f"{name}.npy", x.astype(np.float32, order="C"))
    if y.size:
        np.save(folder / f"{name}-y.npy", y)


def with_short_indices(x: generators.Matrix) -> generators.Matrix:
    """Give a sparse matrix the 32-bit indices that LIBLINEAR demands."""
    x.indices, x.indptr = x.indices.astype(np.int32), x.indptr.astype(np.int32)
    return x


@dataclass(frozen=True)
class Answer:
    """A row of coefficients for each output, or a graph's precision matrix, and the time that it took."""

    seconds: float
    coef: Array
    intercept: Array | float = 0.0


@dataclass(frozen=True)
class Workload:
    """Mean loss + l2/2·‖W‖² + l1·‖W‖₁, in the data's own units and with a free intercept, or a graphical lasso."""

    files: list[Path]
    model: Literal["softmax", "logistic", "linear", "graph"]
    l2: float = 0.0
    l1: float = 0.0
    intercept: bool = True

    @property
    def is_text(self) -> bool:
        """Whether the file has to be parsed."""
        return self.files[0].suffix == ".svm"

    @cached_property
    def data(self) -> Data:
        """The values in the files, as float64."""
        if self.is_text:
            x, y = load_svmlight_file(str(self.files[0]), zero_based=False)
            return with_short_indices(x), y.astype(int)
        x, *targets = map(np.load, self.files)
        return x.astype(float), targets[0] if targets else np.empty(0)

    def objective(self, answer: Answer) -> float:
        """Evaluate an answer in float64, with none of the code that found it."""
        (x, y), coef = self.data, np.atleast_2d(answer.coef).astype(float)
        if self.model == "graph":
            try:
                log_determinant = 2 * np.log(np.linalg.cholesky(coef).diagonal()).sum()
            except np.linalg.LinAlgError:  # a peer's loose answer need not be positive definite
                return np.inf
            edges = np.abs(coef - np.diag(coef.diagonal())).sum()
            return float(np.vdot(np.corrcoef(x, rowvar=False), coef) - log_determinant + self.l1 * edges)
        scores = x @ coef.T + answer.intercept
        if self.model == "softmax":
            losses = -np.take_along_axis(special.log_softmax(scores, axis=1), y[:, None], axis=1)
        elif self.model == "logistic":
            losses = -special.log_expit(np.where(y > 0, 1, -1) * scores.ravel())
        else:
            losses = (scores.ravel() - y) ** 2 / 2
        return float(losses.mean() + self.l2 / 2 * np.vdot(coef, coef) + self.l1 * np.abs(coef).sum())

    def gap(self, objective: float, optimum: float) -> float:
        """Return the excess as a share of the optimum or, as a graph's can have either sign, for each variable."""
        return (objective - optimum) / float(self.data[0].shape[1] if self.model == "graph" else optimum)


def workload(name: str, shelf: Shelf) -> Workload:
    """Return a race's problem. A penalty that is set by the number of rows follows the scale."""
    files, scale = shelf.files({"text-l1": "text", "text-file": "text", "wide-cv": "wide"}.get(name, name)), shelf.scale
    text = Workload(files, "logistic", l2=0.1 / (300_000 * scale), intercept=False)
    return {
        "fashion": Workload(files, "softmax", l2=1 / (60_000 * scale)),
        "speech": Workload(files, "softmax", l2=1 / (168_000 * scale)),
        "tall": Workload(files, "logistic", l2=1 / (1_000_000 * scale)),
        "news20": Workload(files, "softmax", l2=1e-3),
        "text": text,
        "text-l1": Workload(files, "logistic", l1=1 / (300_000 * scale), intercept=False),
        "text-file": text,
        "wide-cv": Workload(files, "linear"),
        "network": Workload(files, "graph", l1=0.05),
    }[name]
