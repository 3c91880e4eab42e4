"""Nadir, as its users run it: the command."""

import json
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from machine import REPOSITORY, output
from workloads import Answer, Workload

ACCURACY = 1e-6


@dataclass(frozen=True)
class Run:
    """The whole process's seconds, and the JSON that it printed."""

    seconds: float
    report: dict[str, Any]

    @property
    def solving(self) -> float:
        """The seconds less those of reading and writing files."""
        parts = self.report.get("seconds")
        return self.seconds - (float(parts["read"] + parts["write"]) if isinstance(parts, dict) else 0)


@dataclass(frozen=True)
class Nadir:
    """A build of the command, and a folder for what it writes."""

    binary: Path
    scratch: Path
    launcher: tuple[object, ...] = ()

    @classmethod
    def build(cls, scratch: Path, tags: str = "") -> "Nadir":
        """Compile this checkout."""
        output("go", "build", "-C", REPOSITORY, f"-tags={tags}", "-o", scratch / "nadir", "./cmd/nadir")
        return cls(scratch / "nadir", scratch)

    def command(self, w: Workload, *options: object) -> list[object]:
        """Return the words that solve a workload, or that choose its penalty if it has none."""
        words: list[object] = [*self.launcher, self.binary]
        if w.model == "graph":
            words += ["graph", w.files[0], "--precision", self.scratch / "precision.npy"]
        else:
            words += ["fit", w.files[0], "--model", w.model, "--no-standardize", "-o", self.scratch / "model.json"]
        words += [f"--labels={labels}" for labels in w.files[1:]]
        words += [f"--{name}={value}" for name, value in (("l2", w.l2), ("l1", w.l1)) if value]
        return [*words, *([] if w.intercept else ["--no-intercept"]), *options, "--json"]

    def run(self, w: Workload, *options: object, env: dict[str, str] | None = None) -> Run:
        """Solve a workload once."""
        start = time.perf_counter()
        printed = output(*self.command(w, *options), env=env)
        return Run(time.perf_counter() - start, json.loads(printed))

    def median(self, w: Workload, *options: object, env: dict[str, str] | None = None) -> Run:
        """Solve a workload three times, to the races' accuracy."""
        runs = [self.run(w, "--tol", ACCURACY, *options, env=env) for _ in range(3)]
        return sorted(runs, key=lambda run: run.seconds)[1]

    def answer(self, w: Workload, seconds: float) -> Answer:
        """Read what the last run saved."""
        if w.model == "graph":
            return Answer(seconds, np.load(self.scratch / "precision.npy"))
        model = json.loads(output(self.binary, "show", self.scratch / "model.json", "--json"))
        coef = np.zeros((len(model["coef"]), w.data[0].shape[1]))
        # A sparse model lists only the indices that occur.
        coef[:, [int(index) - 1 for index in model["features"]] if w.is_text else slice(None)] = model["coef"]
        return Answer(seconds, coef, np.array(model["intercept"]))
