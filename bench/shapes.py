"""Awkward shapes of data, on which a default command must not crawl or swell."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import RandomState

from generators import SEED, Array, autoregressive, coin_flips, scaled, word_counts
from machine import heading, row, watch
from nadir import Nadir
from workloads import Shelf, save

SECONDS, MEGABYTES = 30, 1500  # for each shape, on two cores
LEVELS = 3, 4, 7, 12, 30, 60, 150, 600
Columns = dict[str, Array]


def zipf(random: RandomState, levels: int, rows: int) -> Array:
    """Draw levels, of which the k-th is 1/k times as common as the first."""
    frequency = 1 / (1 + np.arange(levels))
    return random.choice(levels, rows, p=frequency / frequency.sum())


def named(prefix: str, codes: Array) -> Array:
    """Turn whole numbers into words."""
    return np.char.add(prefix, codes.astype(str))


def numbers(x: Array) -> Columns:
    """Name the columns of a matrix, and keep three decimals."""
    return {f"x{j}": column for j, column in enumerate(x.round(3).T)}


def customers(random: RandomState, rows: int) -> tuple[Columns, Array]:
    """Draw 24 correlated numbers, eight skewed categories, and a score to which each adds a little."""
    x = autoregressive(random, rows, 24, 0.4)
    columns, score = numbers(x), x @ random.normal(0, 0.25, x.shape[1])
    for levels in LEVELS:
        codes = zipf(random, levels, rows)
        columns[f"of{levels}"] = named("level", codes)
        score += random.normal(0, 0.35, levels)[codes]
    return columns, score


def answers(random: RandomState, rows: int) -> Columns:
    """Draw customers who say yes or no."""
    columns, score = customers(random, rows)
    return columns | {"y": np.array(["no", "yes"])[coin_flips(random, score)]}


def bills(random: RandomState, rows: int) -> Columns:
    """Draw customers with amounts whose tail is long."""
    columns, score = customers(random, rows)
    return columns | {"y": random.lognormal(score / 2, 0.6).round(2)}


def regions(random: RandomState, rows: int) -> Columns:
    """Draw customers in 200 skewed classes, which their columns say nothing about."""
    return customers(random, rows)[0] | {"y": named("region", zipf(random, 200, rows))}


def species(random: RandomState, rows: int) -> Columns:
    """Draw 20 numbers around the centres of skewed classes, a class for every 20 rows."""
    centres = random.standard_normal((rows // 20, 20))
    codes = zipf(random, len(centres), rows)
    return numbers(random.normal(centres[codes])) | {"y": named("species", codes)}


def returns(random: RandomState, rows: int) -> Columns:
    """Draw two variables for every three rows. Each follows its neighbour, and a factor that is common to all."""
    own = autoregressive(random, rows, rows * 2 // 3, 0.5)
    return numbers(own + np.outer(random.standard_normal(rows), random.uniform(0.4, 0.8, own.shape[1])))


def table(draw: Callable[[RandomState, int], Columns]) -> Callable[[Path, int], Path]:
    """Return a function that writes so many rows as CSV."""

    def write(folder: Path, rows: int) -> Path:
        columns, file, step = draw(RandomState(SEED), rows), folder / "data.csv", 10_000
        with file.open("w") as out:
            out.write(",".join(columns) + "\n")
            for first in range(0, rows, step):
                cells = (map(str, column[first : first + step].tolist()) for column in columns.values())
                out.writelines(",".join(line) + "\n" for line in zip(*cells, strict=True))
        return file

    return write


def documents(classes: int, words_per_row: int) -> Callable[[Path, int], Path]:
    """Return a function that writes word counts as LIBSVM, in classes that each depend on a few of the words."""

    def write(folder: Path, rows: int) -> Path:
        random, words, telling_share = RandomState(SEED), words_per_row * rows, 0.02
        counts = word_counts(random, rows, words)
        effects = random.standard_normal((words, classes)) * (random.random_sample((words, classes)) < telling_share)
        scores = counts @ effects
        scores = 3 * (scores - scores.mean(axis=0)) / scores.std(axis=0)
        save(folder, "data", (counts, random.gumbel(scores).argmax(axis=1)))
        return folder / "data.svm"

    return write


@dataclass(frozen=True)
class Shape:
    """How to write the data, its rows at full scale, and the command to run on it."""

    write: Callable[[Path, int], Path]
    rows: int
    command: str


SHAPES = {
    "million": Shape(table(answers), 1_000_000, "fit --target y"),
    "mixed-l1": Shape(table(answers), 100_000, "fit --target y --penalty l1"),
    "huber": Shape(table(bills), 100_000, "fit --target y --model huber"),
    "leave-one-out": Shape(table(answers), 1000, "fit --target y --penalty l2 --cv leave-out:1"),
    "skewed-classes": Shape(table(regions), 100_000, "fit --target y"),
    "many-classes": Shape(table(species), 40_000, "fit --target y"),
    "words-l1": Shape(documents(20, 4), 15_000, "fit --model softmax --penalty l1"),
    "words-classes": Shape(documents(100, 9), 6000, "fit --model softmax"),
    "market": Shape(table(returns), 3000, "graph"),
}


def within(nadir: Nadir, name: str, scale: float) -> bool:
    """Print a shape's row, and report whether it kept to the bounds."""
    shape = SHAPES[name]
    rows = scaled(shape.rows, scale, 300)
    data = shape.write(nadir.scratch, rows)
    model = ["-o", nadir.scratch / "model.json"] if shape.command.startswith("fit") else []
    status, taken, peak = watch(nadir.binary, *shape.command.split(), data, *model, patience=2 * SECONDS)
    faults = {"too slow": taken > SECONDS, "too large": peak > MEGABYTES * 1e6, f"exit status {status}": status != 0}
    found = ", ".join(fault for fault, holds in faults.items() if holds)
    about = name, f"`{shape.command}`", f"{rows:,}", f"{data.stat().st_size / 1e6:.1f} MB"
    row([*about, f"{taken:.1f} s", f"{peak / 1e6:.0f} MB", found or "yes"])
    return not found


def report(nadir: Nadir, shelf: Shelf, names: list[str]) -> bool:
    """Print the table, and report whether every shape kept to the bounds."""
    heading("Shape", "Command", "Rows", "File", "Time", "Peak", f"Within {SECONDS} s and {MEGABYTES:,} MB")
    kept = [within(nadir, name, shelf.scale) for name in names or SHAPES]
    return all(kept)
