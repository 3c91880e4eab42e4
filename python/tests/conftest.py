"""Data that several tests share."""

from pathlib import Path

import pandas as pd
import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def penguins() -> tuple[pd.DataFrame, pd.Series]:
    table = pd.read_csv(EXAMPLES / "penguins.csv")
    return table.drop(columns="species"), table["species"]


@pytest.fixture
def concrete() -> tuple[pd.DataFrame, pd.Series]:
    table = pd.read_csv(EXAMPLES / "concrete.csv")
    return table.drop(columns="compressive_strength"), table["compressive_strength"]


@pytest.fixture
def eight() -> tuple[pd.DataFrame, pd.Series]:
    """Return one positive in four at x = 0, and three in four at x = 1."""
    return pd.DataFrame({"x": [0.0] * 4 + [1.0] * 4}), pd.Series([1, 0, 0, 0, 1, 1, 1, 0])
