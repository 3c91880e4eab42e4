"""The estimators' parameters, and the command's flags that they stand for. The Go library checks their values."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any

import numpy as np

Column = str | int  # a name, or a position from 0
Columns = Column | Sequence[Column]


@dataclass(kw_only=True, repr=False, eq=False)
class Parameters:
    """Each has the name of its flag, unless it is in `RENAMED`. One that is left at its default is not passed on."""

    model: str | None = None
    terms: str | None = None
    features: Columns | None = None
    drop: Columns | None = None
    categorical: Columns | None = None
    text: Columns | None = None
    add: str | Sequence[str] | None = None
    monotone: Mapping[Any, str] | None = None
    missing: str | float | Sequence[str | float] | None = None
    counts: Column | None = None
    offset: Column | None = None
    cluster: Column | None = None
    reference: Mapping[Any, object] | None = None
    penalty: str | None = "auto"
    l1: float | None = None
    l2: float | None = None
    l1_ratio: float | None = None
    rule: str | None = None
    penalty_factors: Mapping[Any, float] | None = None
    bounds: Mapping[Any, tuple[float | None, float | None]] | None = None
    standardize: bool | None = None
    fit_intercept: bool = True
    cv: int | str | None = None
    metric: str | None = None
    hidden: int | Sequence[int] | None = None
    solver: str | None = None
    tol: float | None = None
    max_iterations: int | None = None
    max_time: float | str | None = None
    random_state: int | np.random.RandomState | None = None
    threads: int | None = None
    options: Mapping[str, object] | None = None


@dataclass(kw_only=True, repr=False, eq=False)
class ClassifierParameters(Parameters):
    """Those for classes."""

    class_weight: str | Mapping[Any, float] | None = None
    positive: object = None
    threshold: float | str | None = None


@dataclass(kw_only=True, repr=False, eq=False)
class RegressorParameters(Parameters):
    """Those for amounts."""

    exposure: Column | None = None
    power: float | None = None
    quantile: float | None = None
    delta: float | None = None


# Where scikit-learn has a name of its own, or a method has an argument.
RENAMED = {
    "class_weight": "class-weights",
    "fit_intercept": "intercept",
    "random_state": "seed",
    "sample_weight": "weights",
    "y": "target",
    "level": "interval",
    "path": "o",
}
NAMING_COLUMNS = {
    *("features", "drop", "categorical", "text", "monotone", "reference", "penalty_factors", "bounds"),
    *("counts", "offset", "exposure", "cluster"),
}
PLAIN_NUMBER = {"cv": "kfold:{}", "max_time": "{:f}s"}


def flag_of(name: str) -> str:
    """Return a parameter's flag, with no dashes in front."""
    return RENAMED.get(name, name.replace("_", "-"))


def flags_of(parameters: Parameters, columns: Sequence[object]) -> dict[str, list[str]]:
    """Spell the parameters that were given as flags, each with its values."""
    given = {f.name: value for f in fields(parameters) if _differs(value := getattr(parameters, f.name), f.default)}
    for name, value in dict(given.pop("options", {})).items():
        if name in {f.name for f in fields(parameters)} or name in RENAMED or name in RENAMED.values():
            message = f"`options` is for what has no parameter or argument of its own, and {name} has one"
            raise ValueError(message)
        if value is not None:
            given[name] = value
    flags = {}
    for name, value in given.items():
        if (isinstance(value, bool | np.bool_) and name != "positive") or name == "fit_intercept":
            flags[flag_of(name) if value else "no-" + flag_of(name)] = ["true"]
        elif values := _spell(name, value, columns):
            flags[flag_of(name)] = values
        elif name == "features":  # with no flag, it would be all of them
            message = "`features` is empty; name at least one column, or give None for all"
            raise ValueError(message)
    return flags


def _differs(value: object, default: object) -> bool:
    return value is not default and not (np.isscalar(value) and value == default)


def _spell(name: str, value: object, columns: Sequence[object]) -> list[str]:
    def word(item: object) -> str:
        if name not in NAMING_COLUMNS:
            return str(item)
        if isinstance(item, Integral) and not isinstance(item, bool) and -len(columns) <= int(item) < len(columns):
            return str(columns[int(item)])
        text = str(item).strip()
        # The command would take digits that name no column for a position from 1.
        if isinstance(item, Integral | np.bool_) or (text.isdigit() and text not in map(str, columns)):
            message = f"`{name}` has {item!r}, which is not the name or position of one of the {len(columns)} columns"
            raise ValueError(message)
        return text

    if value is None:
        return ["none"]  # as in penalty=None
    if isinstance(value, np.random.RandomState):
        return [str(value.randint(2**31 - 1))]
    if isinstance(value, Real) and name in PLAIN_NUMBER:
        return [PLAIN_NUMBER[name].format(value)]
    if isinstance(value, Mapping):
        return [f"{word(key)}={_spell_assigned(assigned)}" for key, assigned in value.items()]
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [word(item) for item in value]
    return [word(value)]


def _spell_assigned(value: object) -> str:
    if isinstance(value, tuple | list):  # an interval
        return ":".join("" if end is None else str(end) for end in value)
    return str(value)


_NAMES = {"level": "level", "robust": "robust", "package": "package", "float64": "float64"} | {
    flag_of(name): name
    for name in (*RENAMED, *(f.name for f in fields(ClassifierParameters) + fields(RegressorParameters)))
}


def name_of(flag: str) -> str:
    """Say in Python what a message says as a flag, such as --l1-ratio or --penalty none."""
    if flag == "nadir cv":
        return "scikit-learn's `cross_validate`"
    word, _, value = flag.lstrip("-").partition(" ")
    if word.startswith("no-"):
        word, value = word.removeprefix("no-"), "False"
    elif value and not value.isdigit():
        value = f'"{value}"'
    name = _NAMES.get(word, f'options["{word.replace("-", "_")}"]')
    return f"`{name}={value}`" if value else f"`{name}`"
