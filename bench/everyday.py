"""Time cross-validated ridge and lasso fits of real tables against glmnet, and print Markdown."""

import json
import sys
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, median
from typing import Literal

import suite
from catalogue import EVERYDAY, TABLES
from machine import CORES, hardware, heading, output, row, say, seconds
from nadir import Nadir

FAMILIES = {"linear": "gaussian", "logistic": "binomial", "softmax": "multinomial"}
SAME_LOSS = 1.02  # the most that Nadir's test loss may be, as a multiple of glmnet's, for its time to count


@dataclass(frozen=True)
class Job:
    """A table of the catalogue, and the model whose penalty is to be chosen."""

    table: str
    model: Literal["linear", "logistic", "softmax"]
    penalty: Literal["l1", "l2"]

    @property
    def name(self) -> str:
        """What the command line calls it."""
        return f"{self.table}-{self.penalty}"

    @property
    def folds(self) -> int:
        """Fewer for softmax, whose fits are long."""
        return 5 if self.model == "softmax" else 10


JOBS = {
    job.name: job
    for job in (
        Job("ames", "linear", "l2"),
        Job("ames", "linear", "l1"),
        Job("hotel-agents", "linear", "l2"),
        Job("hotel-agents", "linear", "l1"),
        Job("tate", "linear", "l2"),
        Job("diamonds", "linear", "l1"),
        Job("loans", "logistic", "l2"),
        Job("caravans", "logistic", "l1"),
        Job("spam", "logistic", "l1"),
        Job("income", "softmax", "l2"),
        Job("hpc-jobs", "softmax", "l1"),
    )
}


def race(nadir: Nadir, job: Job) -> float | None:
    """Print a job's row. Return glmnet's time over Nadir's, or None if Nadir's model is worse."""
    table, model = (TABLES | EVERYDAY)[job.table], nadir.scratch / "model.json"
    train, test = table.split(nadir.scratch)
    problem = table.target, FAMILIES[job.model], int(job.penalty == "l1"), job.folds
    printed = output("Rscript", Path(__file__).with_name("everyday.R"), train, test, *problem, CORES)
    theirs, their_loss, features = map(float, printed.split())

    rows = table.read(train)
    categories = rows.drop(columns=table.target).select_dtypes(exclude="number").columns
    options = ["--model", job.model, "--penalty", job.penalty, "--cv", f"kfold:{job.folds}", "--terms", "lines"]
    options += [f"--categorical={name}" for name in categories]
    command = nadir.binary, "fit", train, "--target", table.target, "-o", model, *options
    ours = median(seconds(lambda: output(*command)) for _ in range(3))
    scores = json.loads(output(nadir.binary, "eval", model, test, "--json"))
    loss = scores["log_loss" if table.classes else "mse"] / their_loss

    ratio = theirs / ours if loss <= SAME_LOSS else None
    about = job.name, job.model, f"{len(rows):,} by {features:,.0f}"
    row([*about, f"{ours:.2f} s", f"{theirs:.2f} s", f"{loss:.3f}", f"{ratio:.1f}" if ratio else "none: a worse model"])
    return ratio


def report(nadir: Nadir, names: list[str]) -> None:
    """Print each job's results, and then their geometric mean."""
    heading("Job", "Model", "Size", "Nadir", "glmnet", "Loss ratio", "Speed ratio")
    found = [race(nadir, JOBS[name]) for name in names]
    if ratios := [ratio for ratio in found if ratio]:
        say(
            f"\nThe speed ratios have a geometric mean of {geometric_mean(ratios):.1f}. The least is {min(ratios):.1f}."
        )
    glmnet = output("Rscript", "-e", 'cat("glmnet", format(packageVersion("glmnet")))')
    say(f"\n{hardware()}.\n{output('go', 'env', 'GOVERSION')}, {glmnet}.")
    if None in found:
        sys.exit("bench: one of Nadir's models was worse than glmnet's")


if __name__ == "__main__":
    suite.run("everyday", __doc__, JOBS, report)
