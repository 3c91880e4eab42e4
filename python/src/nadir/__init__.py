"""Nadir fits machine-learning models to their optimum, and says how close it got.

`Classifier` and `Regressor` are scikit-learn estimators that take a table as it is.
"""

from nadir._estimators import Classifier, Regressor, load
from nadir._messages import Error, Remark
from nadir._report import Report

__version__ = "0.1.0.dev0"
__all__ = ["Classifier", "Error", "Regressor", "Remark", "Report", "load"]
