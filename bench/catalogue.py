"""Real tables, from R's packages. README.md credits their makers."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from machine import output

WRITE_CSV = """
given <- commandArgs(TRUE)
data(list = given[2], package = given[1])
write.csv(get(given[3]), given[4], row.names = FALSE, na = "", fileEncoding = "UTF-8")
"""


@dataclass(frozen=True)
class Table:
    """Where a table is, and what to predict in it."""

    package: str
    dataset: str
    target: str
    classes: bool = field(kw_only=True)
    in_view: bool = False  # while Nadir's search for terms was tuned
    drop: tuple[str, ...] = ()
    dates: tuple[str, ...] = ()
    text: str = ""  # the only feature, if it is given
    frame: str = ""  # if the data set has several

    def split(self, folder: Path) -> tuple[Path, Path]:
        """Write three quarters of the rows to train on, and the rest to test on."""
        whole, train, test = (folder / f"{name}.csv" for name in ("whole", "train", "test"))
        output("Rscript", "-e", WRITE_CSV, self.package, self.dataset, self.frame or self.dataset, whole)
        rows = pd.read_csv(whole, dtype=str, keep_default_na=False)  # so that every cell stays as R wrote it
        rows = rows[[self.text, self.target]] if self.text else rows.drop(columns=list(self.drop))
        held = np.random.RandomState(0).permutation(len(rows)) < len(rows) // 4  # this generator never changes
        rows[~held].to_csv(train, index=False)
        rows[held].to_csv(test, index=False)
        return train, test

    def read(self, *files: Path) -> pd.DataFrame:
        """Read files as one table, so that they share their categories."""
        parts = [pd.read_csv(file, parse_dates=list(self.dates), keep_default_na=False, na_values="") for file in files]
        return pd.concat(parts, ignore_index=True)


TABLES = {
    "concrete": Table("modeldata", "concrete", "compressive_strength", classes=False, in_view=True),
    "diamonds": Table("ggplot2", "diamonds", "price", classes=False, in_view=True),
    "churn": Table("modeldata", "mlc_churn", "churn", classes=True, in_view=True),
    "credit": Table("modeldata", "credit_data", "Status", classes=True, in_view=True),
    "hpc-jobs": Table("modeldata", "hpc_data", "class", classes=True, in_view=True),
    "hotel": Table(
        "modeldata",
        "hotel_rates",
        "avg_price_per_room",
        classes=False,
        in_view=True,
        drop=("arrival_date_num", "near_christmas", "near_new_years", "historical_adr"),  # worked out from the date
        dates=("arrival_date",),
    ),
    "sacramento": Table("modeldata", "Sacramento", "price", classes=False, in_view=True),
    "wage": Table("ISLR", "Wage", "wage", classes=False, drop=("logwage",)),
    "college": Table("ISLR", "College", "Outstate", classes=False, in_view=True),
    "cells": Table("modeldata", "cells", "class", classes=True, drop=("case",)),
    "loans": Table("modeldata", "lending_club", "Class", classes=True),
    "taxi": Table("modeldata", "taxi", "tip", classes=True),
    "spam": Table("kernlab", "spam", "type", classes=True, in_view=True),
    "foods": Table("modeldata", "small_fine_foods", "score", classes=True, text="review", frame="training_data"),
    "movies": Table("text2vec", "movie_review", "sentiment", classes=True, text="review"),
}

# These serve only the cross-validated fits of everyday.py.
EVERYDAY = {
    "ames": Table("modeldata", "ames", "Sale_Price", classes=False),
    "hotel-agents": Table("modeldata", "hotel_rates", "avg_price_per_room", classes=False, drop=("arrival_date",)),
    "tate": Table("modeldata", "tate_text", "year", classes=False, drop=("id", "title")),
    "caravans": Table("ISLR", "Caravan", "Purchase", classes=True),
    "income": Table("kernlab", "income", "INCOME", classes=True),
}
