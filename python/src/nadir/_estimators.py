"""The scikit-learn estimators."""

import os
import re
import reprlib
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_is_fitted, validate_data

from nadir import _data
from nadir._data import Data, Floats
from nadir._messages import Error, warn
from nadir._model import Answer, Model, request
from nadir._parameters import ClassifierParameters, Parameters, RegressorParameters, flags_of
from nadir._report import Report
from nadir._worker import Flags, Rows

VALUE, CLASS, PROBABILITIES = 0, 1, slice(2, None)  # the columns of a prediction


class Estimator(Parameters, BaseEstimator, ABC):
    """What a classifier and a regressor share."""

    _model: Model
    n_features_in_: int

    def fit(self, X: Data, y: Data, sample_weight: Data = None) -> Self:
        """Fit a model to the rows of X, and prove that it is at its optimum."""
        data = _data.checked(X, fewest_rows=2)
        own = _data.names_in(data)
        names = None if sparse.issparse(data) else [n.strip() for n in own or _data.positional_names(data.shape[1])]
        rows, reserved = self._training_rows(data, names, y, sample_weight)
        flags = self._defaults() | flags_of(self, names or range(1, data.shape[1] + 1))
        answer = request("fit", flags | reserved, rows=rows, resident=False)
        self._adopt_target(answer.result, y)
        model = Model(bytes(answer.payload), answer.result["target"], names, flags, _data.keys_in(data))
        self._adopt(model, answer.result["summary"])
        self.n_features_in_ = data.shape[1]
        if own:
            self.feature_names_in_ = np.array(own, dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        return self

    @abstractmethod
    def _target(self, y: Data) -> pa.Array:
        """Check the target, and convert it."""

    @abstractmethod
    def _adopt_target(self, outline: dict[str, Any], y: Data) -> None:
        """Refuse a model of the wrong kind, and keep what it says of the target."""

    def _check_learnable(self, target: pa.Array, weights: Floats | None) -> None:
        """Refuse a target in the words that scikit-learn's checks look for."""

    def _defaults(self) -> dict[str, list[str]]:
        return {}

    def _outputs(self, count: int, alone: str) -> pd.Index:
        """Name the columns of a frame that has one for each of the model's outputs."""
        return pd.Index([alone] * count)

    def _adopt(self, model: Model, summary: dict[str, Any]) -> None:
        self._model, self.summary_ = model, summary
        self.status_: str = summary["status"]
        self.gap_: float | None = summary["gap"]
        self.held_out_: dict[str, float | None] = summary.get("held_out", {})

    def _check_lengths(self, data: Data, y: Data, weights: Data = None) -> None:
        if y is None:
            message = f"{type(self).__name__} requires y to be passed, but the target y is None"
            raise ValueError(message)
        for name, cells in (("y", y), ("sample_weight", weights)):
            shape = getattr(cells, "shape", None) or np.asarray(cells, dtype=object).shape
            if cells is not None and shape[:1] != data.shape[:1]:
                message = f"`{name}` needs a value for each of the {data.shape[0]} rows of X, but has the shape {shape}"
                raise ValueError(message)
            if _data.is_reordered(cells, data):
                warn(f"`{name}` has the index of X in another order. Rows are paired by position, not by the index.")

    def _training_rows(
        self, data: Data, names: list[str] | None, y: Data, weights: Data
    ) -> tuple[Rows, dict[str, list[str]]]:
        """Put the target and any weights beside the features, and return the flags that name them."""
        self._check_lengths(data, y, weights)
        title, reserved = getattr(y, "name", None), {}
        if weights is not None:
            weights = _data.amounts(weights, "sample_weight")
            reserved["weights"] = "sample_weight", pa.array(weights)
        target = self._target(y)
        self._check_learnable(target, weights)
        reserved["target"] = (isinstance(title, str) and title.strip()) or "y", target
        taken, more, flags = {name.strip() for name in names or ()}, {}, {}
        for flag, (wanted, cells) in reserved.items():
            name = wanted
            while name in taken or name in more:
                name += "_"
            more[name], flags[flag] = cells, [name]
        return _data.encode(data, names, more), flags

    def _fitted(self) -> Model:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        return self._model

    def _linear(self) -> Model:
        model = self._fitted()
        if "network" in self.summary_:
            message = "a network has weights in layers, and no coefficients or terms"
            raise AttributeError(message)  # as `hasattr` and `dir` need
        return model

    def _match(self, X: Data) -> tuple[Data, list[str] | None]:
        """Check new rows, and name their columns. Those of a frame are found by name, and any others by position."""
        model, data = self._fitted(), _data.checked(X)
        named, own = hasattr(self, "feature_names_in_"), _data.names_in(data)
        if own and (named or (model.names and set(model.names) <= set(own))):
            return data, own
        if named and model.flags is None:
            message = "a model file has its columns' names but not their order, so X must be a frame with those names"
            raise Error(message)
        if model.keys != (keys := _data.keys_in(data)) and set(model.keys) == set(keys):
            # To match them could be as wrong as not to, since pandas numbers any new frame's columns.
            message = f"X has the columns of the fit in another order; they were {reprlib.repr(model.keys)}"
            raise Error(message)
        validate_data(self, data, reset=False, skip_check_array=True)
        return data, model.names

    def _apply(self, action: str, X: Data, flags: Flags | None = None) -> tuple[Floats, Answer]:
        data, names = self._match(X)
        answer = self._model.ask(action, flags, _data.encode(data, names, {}))
        return answer.array(data.shape[0]), answer

    def explain(self, X: Data) -> pd.DataFrame:
        """Split each row's score into a base and the effect of each term.

        They add up to the prediction, its logarithm or the log odds. With over two classes, each has its own columns.
        """
        parts, answer = self._apply("explain", X)
        columns = pd.Index(answer.result)
        if (outputs := parts.shape[1] // len(columns)) > 1:
            columns = pd.MultiIndex.from_product([self._outputs(outputs, ""), columns])
        return pd.DataFrame(parts, index=_index_of(X), columns=columns)

    @property
    def terms_(self) -> pd.DataFrame:
        """The terms with their kind, columns and importance, the most important first."""
        effects = self._linear().ask("effects").result or []
        return pd.DataFrame(effects, columns=["name", "kind", "columns", "importance"]).set_index("name")

    def effect(self, term: str) -> pd.DataFrame:
        """Return what one of `terms_` adds to the score, at each of its points or levels."""
        effects = {e["name"]: e for e in self._linear().ask("effects").result or []}
        if term not in effects:
            message = f"the model has no term {term!r}; `terms_` lists them"
            raise KeyError(message)
        axes, values = [_places(axis) for axis in effects[term]["axes"]], np.array(effects[term]["values"])
        index = axes[0] if len(axes) == 1 else pd.MultiIndex.from_product(axes)
        return pd.DataFrame(values.T, index=index, columns=self._outputs(len(values), "effect"))

    @property
    def coefficients_(self) -> pd.DataFrame:
        """The intercept and each feature's coefficient, in the data's own units."""
        answer = self._linear().ask("coefficients")
        values, features = answer.array(len(answer.result)), pd.Index(answer.result, name="feature")
        return pd.DataFrame(values, index=features, columns=self._outputs(values.shape[1], "coef"))

    @property
    def coef_(self) -> Floats:
        """The coefficients as scikit-learn lays them out, if the model is one line for each column of X."""
        return self._lines()[..., 1:]

    @property
    def intercept_(self) -> Floats:
        """The intercept that goes with `coef_`."""
        return self._lines()[..., 0]

    def _lines(self) -> Floats:
        table, names = self.coefficients_, self._model.names
        if len(table) - 1 == getattr(self, "n_features_in_", None) and names in (None, list(table.index[1:])):
            return self._lay_out(table.to_numpy().T)
        message = "the model is not one line for each column of X; see `terms_` and `coefficients_`"
        raise AttributeError(message)

    def _lay_out(self, outputs: Floats) -> Floats:
        return np.ravel(outputs).copy()

    def standard_errors(self, level: float = 0.95, *, robust: bool = False) -> pd.DataFrame:
        """Return the coefficients of a fit with no penalty, with their standard errors, p-values and intervals."""
        terms = pd.DataFrame(self._fitted().ask("errors", {"level": [str(level)], "robust": [str(robust)]}).result)
        return terms.set_index(["class", "feature"] if "class" in terms else "feature")

    def describe(self) -> str:
        """Return the account of the model that `nadir show` prints."""
        return str(self._fitted().ask("describe").result)

    def report(self, X: Data = None, y: Data = None) -> Report:
        """Draw the model or, given some rows such as a test set's, its predictions of them beside their targets."""
        model = self._fitted()
        if X is None and y is None:
            return Report(model.ask("report").payload.decode())
        data, names = self._match(X)
        self._check_lengths(data, y)
        rows = _data.encode(data, names, {model.target: self._target(y)})
        return Report(model.ask("evaluate", rows=rows).payload.decode())

    def training_report(self, X: Data, y: Data, sample_weight: Data = None) -> Report:
        """Draw the model with its held-out predictions. It takes what `fit` took, and fits parts of that again."""
        model = self._fitted()
        if model.flags is None:
            message = "a model file lacks the parameters of its fit, which `training_report` needs"
            raise Error(message)
        rows, reserved = self._training_rows(*self._match(X), y, sample_weight)
        return Report(request("report", {**model.flags, **reserved}, model.file, rows, resident=False).payload.decode())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model file, which `nadir.load`, the command and the Go library read."""
        self._fitted().ask("save", {"output": [_absolute(path)]})

    def export(self, path: str | os.PathLike[str], *, float64: bool = False, package: str = "") -> None:
        """Write the model as ONNX or as Go, by the ending of the path."""
        self._fitted().ask("export", {"output": [_absolute(path)], "float64": [str(float64)], "package": [package]})

    def __sklearn_is_fitted__(self) -> bool:
        """Say whether there is a model."""
        return "_model" in vars(self)

    def __sklearn_tags__(self) -> Tags:
        """Tell scikit-learn what the estimator takes."""
        tags = super().__sklearn_tags__()
        takes = tags.input_tags
        takes.allow_nan = takes.sparse = takes.string = True
        return tags

    def _repr_mimebundle_(self, **given: object) -> dict[str, str]:
        if self.__sklearn_is_fitted__():
            return {"text/plain": repr(self), "text/html": self.report()._repr_html_()}
        return dict(super()._repr_mimebundle_(**given))

    def _repr_html_(self) -> str | None:
        return self._repr_mimebundle_().get("text/html")


class Classifier(ClassifierMixin, ClassifierParameters, Estimator):
    """Predicts classes, by logistic or softmax regression on the curves, pairs, seasons and words that help.

    X may be a pandas or Polars frame with numbers, categories, dates, text and missing cells, an array, or a sparse
    matrix. A parameter means what the option of `nadir fit` with that name does, and any other option goes in
    `options`. The manual's page reference/python.md lists them.

    A fitted one has `classes_`, `status_`, `gap_`, `held_out_`, `terms_` and `coefficients_`.
    """

    __module__ = "nadir"

    def _target(self, y: Data) -> pa.Array:
        classes, places = _data.labels(y)
        if type_of_target(classes, input_name="y") == "continuous":
            message = "Unknown label type: continuous. A Classifier's y is classes; for amounts, use a Regressor"
            raise ValueError(message)
        return pa.DictionaryArray.from_arrays(pa.array(places, mask=places < 0), _data.column(classes))

    def _check_learnable(self, target: pa.Array, weights: Floats | None) -> None:
        counted = target if weights is None else target.filter(weights != 0)
        if len(counted.indices.drop_null().unique()) == 1:
            message = "y has one class in all the rows that count, so there is nothing to learn"
            raise ValueError(message)

    def _adopt_target(self, outline: dict[str, Any], y: Data) -> None:
        if outline["classes"] is None:
            message = f"`model` {outline['summary']['model']} predicts amounts, so it needs a Regressor"
            raise Error(message)
        if y is None:  # a model file has only the labels' text
            self.classes_, self._places = np.unique(_parse_labels(outline["classes"]), return_inverse=True)
            return
        classes, places = _data.labels(y, warn=False)
        places = places[outline["class_rows"]]  # of the model's classes, which have an order of their own
        if lost := np.delete(classes, places).tolist():
            warn(
                f"The model never predicts {reprlib.repr(lost)}. "
                "Such a label is blank, has no weight, or was taken for another spelling of a word or a number."
            )
        self.classes_, self._places = classes, places

    def _outputs(self, count: int, alone: str) -> pd.Index:
        return pd.Index(self.classes_[self._places] if count > 1 else [alone])

    def _lay_out(self, outputs: Floats) -> Floats:
        return outputs[np.argsort(self._places)] if len(outputs) > 1 else outputs * self._sign()

    def _sign(self) -> float:
        """Return what makes a score of two classes one for the later of them in `classes_`."""
        return 1.0 if self._places[1] > self._places[0] else -1.0

    def predict(self, X: Data) -> NDArray[Any]:
        """Return each row's likeliest class, or the class that `threshold` gives it."""
        predictions, _ = self._apply("predict", X)
        classes: NDArray[Any] = self.classes_[self._places[predictions[:, CLASS].astype(np.intp)]]
        return classes

    @available_if(lambda self: self.model != "svm")
    def predict_proba(self, X: Data) -> Floats:
        """Return each row's probability of each of `classes_`."""
        predictions, _ = self._apply("predict", X)
        probabilities = np.zeros((len(predictions), len(self.classes_)))
        probabilities[:, self._places] = predictions[:, PROBABILITIES]
        return probabilities

    @available_if(lambda self: self.model != "svm")
    def predict_log_proba(self, X: Data) -> Floats:
        """Return the logarithms of `predict_proba`."""
        with np.errstate(divide="ignore"):
            logarithms: Floats = np.log(self.predict_proba(X))
        return logarithms

    @available_if(lambda self: self.model == "svm")
    def decision_function(self, X: Data) -> Floats:
        """Return an SVM's score for the last of `classes_`."""
        predictions, _ = self._apply("predict", X)
        return predictions[:, VALUE] * self._sign()


class Regressor(RegressorMixin, RegressorParameters, Estimator):
    """Predicts amounts, by regression on the curves, pairs, seasons and words that help.

    X may be a pandas or Polars frame with numbers, categories, dates, text and missing cells, an array, or a sparse
    matrix. A parameter means what the option of `nadir fit` with that name does, and any other option goes in
    `options`. The manual's page reference/python.md lists them.

    A fitted one has `status_`, `gap_`, `held_out_`, `terms_` and `coefficients_`.
    """

    __module__ = "nadir"

    def _defaults(self) -> dict[str, list[str]]:
        return {"model": ["amounts"]}

    def _target(self, y: Data) -> pa.Array:
        return pa.array(_data.amounts(y, "y"), from_pandas=True)

    def _adopt_target(self, outline: dict[str, Any], _: Data) -> None:
        if outline["classes"] is not None:
            message = f"`model` {outline['summary']['model']} takes this y for classes, so it needs a Classifier"
            raise Error(message)

    def predict(self, X: Data) -> Floats:
        """Return each row's predicted amount."""
        predictions, _ = self._apply("predict", X)
        return predictions[:, VALUE].copy()

    def predict_interval(self, X: Data, level: float = 0.9) -> pd.DataFrame:
        """Return each row's prediction, and the ends between which its target falls with the probability `level`."""
        intervals, _ = self._apply("intervals", X, {"interval": [str(level)]})
        return pd.DataFrame(intervals, index=_index_of(X), columns=["prediction", "low", "high"])


def load(path: str | os.PathLike[str]) -> Classifier | Regressor:
    """Read a model file that `save`, the command or the Go library wrote."""
    file = Path(path).read_bytes()
    if not file:
        message = f"{path} is empty"
        raise Error(message)
    outline = request("load", {}, file).result
    summary, numbered = outline["summary"], outline["numbered"]
    columns = [decision["column"] for decision in summary.get("columns", [])]
    positional = _data.positional_names(len(columns))
    named = set(columns) != set(positional)
    estimator = Classifier(model="svm" if summary["model"] == "svm" else None) if outline["classes"] else Regressor()
    estimator._adopt_target(outline, None)  # noqa: SLF001
    model = Model(file, outline["target"], None if numbered else columns if named else positional)
    estimator._adopt(model, summary)  # noqa: SLF001
    if named:
        estimator.feature_names_in_ = np.array(columns, dtype=object)
    if not (numbered and numbered.get("libsvm")):  # whose width is unknown
        estimator.n_features_in_ = numbered["count"] if numbered else len(columns)
    return estimator


def _parse_labels(texts: list[str]) -> NDArray[Any]:
    if {text.lower() for text in texts} == {"false", "true"}:
        return np.array([text.lower() == "true" for text in texts])
    if all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", text) for text in texts):
        return np.array([int(text) for text in texts])
    return np.array(texts, dtype=object)


def _places(axis: dict[str, Any]) -> pd.Index:
    points = axis.get("points", [])
    if axis.get("unit") == "date":
        points = list(pd.to_datetime(points, unit="D").round("s"))
    return pd.Index(points + axis.get("labels", []), name=axis["name"])


def _index_of(data: Data) -> pd.Index | None:
    return data.index if isinstance(data, pd.DataFrame) else None


def _absolute(path: str | os.PathLike[str]) -> str:
    return str(Path(path).absolute())  # the worker stays in the folder where it started
