"""Compare package optimize with scipy and gonum on standard problems, and print Markdown."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
import scipy
from numpy.typing import NDArray
from scipy.optimize import Bounds, NonlinearConstraint, minimize

from machine import REPOSITORY, heading, output, row, say

Array = NDArray[np.float64]
KINDS = ("small", "1000", "10000", "constrained")
SETS = [*KINDS, *(f"other-{kind}" for kind in KINDS), "mixed", "held-out"]


@dataclass
class Run:
    """Where an optimizer ended, what it said, and what it spent."""

    x: Array
    converged: bool
    evaluations: int


def limits(values: list[Any]) -> Array:
    """Restore the infinities that JSON lacks."""
    array = np.array(values, dtype=float)
    return np.where(np.abs(array) == sys.float_info.max, np.copysign(np.inf, array), array)


class Problem:
    """A function that the Go program evaluates."""

    def __init__(self, report: dict[str, Any], requests: IO[bytes], answers: IO[bytes]) -> None:
        """Take the program's description of it, and the pipes to and from the program."""
        self.requests, self.answers = requests, answers
        self.name, self.minima, self.start = report["Name"], report["Minima"] or [], np.array(report["Start"], float)
        self.bounds = Bounds(limits(report["Lower"]), limits(report["Upper"])) if report["Lower"] else None
        self.limits = limits(report["Limits"] or []).reshape(-1, 2)
        self.runs = {
            name: Run(np.array(run["X"], float), run["Converged"], run["Evaluations"])
            for name in ("Nadir", "Gonum")
            if (run := report[name])
        }

    def at(self, x: Array) -> Array:
        """Return a row for the function and for each constraint: the value, and then the gradient."""
        self.requests.write(b"\1" + x.astype("<f8").tobytes())
        self.requests.flush()
        shape = (1 + len(self.limits), 1 + len(x))
        return np.frombuffer(self.answers.read(8 * shape[0] * shape[1]), "<f8").reshape(shape).copy()

    def by_scipy(self, start: Array) -> Run:
        """Run L-BFGS-B, or SLSQP if there are constraints, at tight tolerances."""

        def function(x: Array) -> tuple[float, Array]:
            first = self.at(x)[0]
            return first[0], first[1:]

        def constraint(i: int) -> object:
            low, high = self.limits[i - 1]
            return NonlinearConstraint(lambda x: self.at(x)[i, 0], low, high, lambda x: self.at(x)[i : i + 1, 1:])

        how: dict[str, object] = {"method": "L-BFGS-B", "options": {"ftol": 1e-15, "gtol": 1e-10}}
        if len(self.limits):
            constraints = [constraint(i + 1) for i in range(len(self.limits))]
            how = {"method": "SLSQP", "constraints": constraints, "options": {"ftol": 1e-10, "maxiter": 1000}}
        found = minimize(function, start, jac=True, bounds=self.bounds, **how)
        return Run(found.x, found.success, found.nfev)

    def value(self, x: Array) -> float:
        """Return the function, or infinity if x is more than a millionth of its size outside a constraint."""
        rows = self.at(x)
        slack = 1e-6 * np.abs(rows[1:, 1:]) @ np.maximum(np.abs(x), 1)
        met = np.all((rows[1:, 0] >= self.limits[:, 0] - slack) & (rows[1:, 0] <= self.limits[:, 1] + slack))
        return float(rows[0, 0]) if met and np.isfinite(rows[0, 0]) else np.inf


def problems(program: Path, name: str) -> Iterator[Problem]:
    """Yield each problem of a set, which can be evaluated until the next is asked for."""
    with subprocess.Popen([program, name], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        if process.stdin is None or process.stdout is None:
            raise BrokenPipeError
        for line in iter(process.stdout.readline, b""):
            yield Problem(json.loads(line), process.stdin, process.stdout)
            process.stdin.write(b"\0")
            process.stdin.flush()


def above(value: float, least: float) -> bool:
    """Report whether a value is higher by more than the six digits that are published."""
    return value > least + 1e-5 * abs(least) + 1e-10


@dataclass
class Score:
    """How one run went."""

    value: float
    solved: bool  # it says that it converged, and is at a published minimum or the least value found
    false: bool  # it says so, but scipy can go lower from there
    evaluations: int


def score(problem: Problem) -> dict[str, Score]:
    """Run scipy, and judge every optimizer."""
    runs = problem.runs | {"scipy": problem.by_scipy(problem.start)}
    values = {name: problem.value(run.x) for name, run in runs.items()}
    best = min(problem.minima or values.values())
    scores = {}
    for name, run in runs.items():
        value = values[name]
        known = not above(value, best) or any(not above(value, m) and not above(m, value) for m in problem.minima)
        false = run.converged and not known
        if false and np.isfinite(value):
            nudge = 1e-6 * np.random.default_rng(0).standard_normal(len(run.x))
            false = above(value, problem.value(problem.by_scipy(run.x + nudge * (np.abs(run.x) + 1e-3)).x))
        scores[name] = Score(value, run.converged and known, false, run.evaluations)
    return scores


def summarise(name: str, scores: list[dict[str, Score]]) -> None:
    """Print a set's row."""
    cells = [name, str(len(scores))]
    for who in ("Nadir", "scipy", "Gonum"):
        own = [s[who] for s in scores if who in s]
        of = f" of {len(own)}" if len(own) < len(scores) else ""
        cells.append(f"{sum(s.solved for s in own)}{of} ({sum(s.false for s in own)})" if own else "")
    for who in ("Nadir", "Gonum"):
        ratios = [s[who].evaluations / s["scipy"].evaluations for s in scores if who in s]
        cells.append(f"{statistics.geometric_mean(ratios):.2f}" if ratios else "")
    row(cells)


def describe(s: Score | None) -> str:
    """Give a run's value and evaluations."""
    if s is None:
        return ""
    return f"{s.value:.7g} in {s.evaluations}" + (", falsely" if s.false else "" if s.solved else ", unsolved")


def main() -> None:
    """Do what the command line asks."""
    parser = argparse.ArgumentParser(prog="bench/run optimizers", description=__doc__)
    parser.add_argument("sets", nargs="*", metavar="SET", help=", ".join(SETS))
    parser.add_argument("--each", action="store_true", help="also print a row for each problem")
    given = parser.parse_args()
    if unknown := set(given.sets) - set(SETS):
        parser.error(f"{unknown.pop()} is not one of {', '.join(SETS)}")
    warnings.simplefilter("ignore", RuntimeWarning)  # trial steps overflow
    with tempfile.TemporaryDirectory() as scratch:
        program = Path(scratch, "race")
        output("go", "build", "-C", REPOSITORY, "-o", program, "./bench/problems/race")
        scores = {name: {p.name: score(p) for p in problems(program, name)} for name in given.sets or SETS}
    if given.each:
        heading("Problem", "Nadir", "scipy", "gonum")
        for of_set in scores.values():
            for name, s in of_set.items():
                row([name, *(describe(s.get(who)) for who in ("Nadir", "scipy", "Gonum"))])
        say()
    heading("Set", "Problems", "Nadir solves", "scipy", "gonum", "Nadir's evaluations", "gonum's")
    for name, of_set in scores.items():
        summarise(name, list(of_set.values()))
    say("\nIn brackets are false claims to have converged. Evaluations are a geometric mean of the ratios to scipy's.")
    say(f"scipy {scipy.__version__}, {output('go', 'env', 'GOVERSION')}.")


if __name__ == "__main__":
    main()
