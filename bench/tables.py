"""Compare the test loss of Nadir's default model with its peers', on real tables, and print Markdown."""

import json
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

import lightgbm
import pandas as pd
import sklearn
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, root_mean_squared_error
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import suite
from catalogue import TABLES, Table
from machine import CORES, hardware, heading, output, row, say, seconds
from nadir import Nadir

FOLDS, RATE, MOST_ROUNDS, PATIENCE = 5, 0.05, 5000, 50
BINARY = 2


@dataclass(frozen=True)
class Result:
    """The loss on the test rows, and the seconds of the fit."""

    loss: float
    seconds: float


@dataclass(frozen=True)
class Comparison:
    """The results on one table. Lines cannot read text."""

    table: Table
    ours: Result
    lines: Result | None
    peer: Result


def fit(nadir: Nadir, table: Table, train: Path, test: Path, *options: str) -> Result:
    """Time the whole command, from reading the file to saving the model."""
    model = nadir.scratch / "model.json"
    took = seconds(lambda: output(nadir.binary, "fit", train, "--target", table.target, "-o", model, *options))
    scores = json.loads(output(nadir.binary, "eval", model, test, "--json"))
    return Result(scores["log_loss" if table.classes else "rmse"], took)


def for_trees(x: pd.DataFrame, dates: tuple[str, ...]) -> pd.DataFrame:
    """Mark the categories, and give trees the parts of a date that they could not find."""
    for name in dates:
        when = x[name]
        parts = {name: when.astype("int64"), f"{name}_season": when.dt.dayofyear, f"{name}_weekday": when.dt.weekday}
        x = x.assign(**parts)
    return x.astype(dict.fromkeys(x.select_dtypes(exclude="number"), "category"))


def boosted_trees(table: Table, rows: pd.DataFrame, first_test: int) -> Result:
    """Choose LightGBM's rounds by cross-validation, and then fit all the training rows."""
    x, y = for_trees(rows.drop(columns=table.target), table.dates), rows[table.target]
    settings = {"objective": "regression", "learning_rate": RATE, "num_threads": CORES, "seed": 0, "verbose": -1}
    if table.classes:
        y, classes = pd.factorize(y)
        many = {"objective": "multiclass", "num_class": len(classes)}
        settings |= {"objective": "binary"} if len(classes) == BINARY else many
    start = time.perf_counter()
    data, stop = lightgbm.Dataset(x[:first_test], y[:first_test]), lightgbm.early_stopping(PATIENCE, verbose=False)
    history = lightgbm.cv(settings, data, MOST_ROUNDS, nfold=FOLDS, stratified=table.classes, callbacks=[stop])
    model = lightgbm.train(settings, data, min(map(len, history.values())))  # the history ends at the best round
    took = time.perf_counter() - start
    loss = log_loss if table.classes else root_mean_squared_error
    return Result(loss(y[first_test:], model.predict(x[first_test:])), took)


def bag_of_words(table: Table, rows: pd.DataFrame, first_test: int) -> Result:
    """Fit logistic regression to the TF-IDF of words and their pairs, choosing C by cross-validation."""
    x, y = rows[table.text], rows[table.target]
    grid = {"C": [0.1, 1, 10, 100, 1000]}
    search = GridSearchCV(LogisticRegression(max_iter=1000), grid, scoring="neg_log_loss", cv=FOLDS, n_jobs=CORES)
    model = make_pipeline(TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True), search)
    took = seconds(lambda: model.fit(x[:first_test], y[:first_test]))
    return Result(log_loss(y[first_test:], model.predict_proba(x[first_test:])), took)


def compare(nadir: Nadir, name: str) -> Comparison:
    """Fit one table in every way, and print its row."""
    table = TABLES[name]
    train, test = table.split(nadir.scratch)
    rows = table.read(train, test)
    ours = fit(nadir, table, train, test)
    lines = None if table.text else fit(nadir, table, train, test, "--terms", "lines")
    peer = (bag_of_words if table.text else boosted_trees)(table, rows, len(table.read(train)))
    about = [name + " †" * table.in_view, f"{len(rows):,} by {rows.shape[1] - 1}", "log" if table.classes else "RMSE"]
    losses = [f"{result.loss:.5g}" if result else "" for result in (ours, lines, peer)]
    times = [f"{result.seconds:.2f} s" if result else "" for result in (ours, lines, peer)]
    row([*about, *losses, f"{ours.loss / peer.loss:.3f}", *times, f"{peer.seconds / ours.seconds:.1f}"])
    return Comparison(table, ours, lines, peer)


def summarise(title: str, group: list[Comparison]) -> None:
    """Print a row of ratios to the peer."""
    losses = [c.ours.loss / c.peer.loss for c in group]
    lines = [c.lines.loss / c.peer.loss for c in group if c.lines]
    speed = geometric_mean(c.peer.seconds / c.ours.seconds for c in group)
    ours = f"{geometric_mean(losses):.3f}", f"{max(losses):.3f}"
    row([title, str(len(group)), *ours, f"{geometric_mean(lines):.3f}" if lines else "", f"{speed:.1f}"])


def report(nadir: Nadir, names: list[str]) -> None:
    """Print each table's results, and then their geometric means."""
    programs = "Nadir", "Lines", "Peer"
    heading("Table", "Size", "Loss", *programs, "Loss ratio", *(f"{name}, time" for name in programs), "Speed ratio")
    found = [compare(nadir, name) for name in names]
    groups = {
        "against LightGBM": [c for c in found if not c.table.text],
        "of those, without †": [c for c in found if not c.table.text and not c.table.in_view],
        "against TF-IDF": [c for c in found if c.table.text],
    }
    say("\n† was in view while the search for terms was tuned. The means below are geometric.\n")
    heading("Tables", "Count", "Mean loss ratio", "Worst", "Mean loss ratio of lines", "Mean speed ratio")
    for title, group in groups.items():
        if group:
            summarise(title, group)
    peers = f"LightGBM {lightgbm.__version__}, scikit-learn {sklearn.__version__}"
    say(f"\n{hardware()}.\n{output('go', 'env', 'GOVERSION')}, {peers}.")


if __name__ == "__main__":
    suite.run("tables", __doc__, TABLES, report)
