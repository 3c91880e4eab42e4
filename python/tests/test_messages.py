"""Errors and warnings, which speak of parameters and never of flags."""

import re
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import ConvergenceWarning

import nadir

Table = tuple[pd.DataFrame, pd.Series]


@pytest.mark.parametrize(
    ("parameters", "said"),
    [
        ({"l2": -1}, "`l2` must be a finite number"),
        ({"l2": "much"}, '`l2` takes a number, not "much"'),
        ({"l1_ratio": 0.5}, "`l1_ratio` goes with `penalty` elastic"),
        ({"penalty": "--l1"}, '`penalty` takes one of l2, l1, elastic, none, not "--l1"'),
        ({"random_state": -1}, "`random_state` takes a whole number"),
        ({"hidden": (3, 2), "fit_intercept": False}, "it cannot take `fit_intercept=False`"),
        ({"reference": {"x": 0}}, '`reference` goes with `penalty="none"`'),
        ({"class_weight": {0: -1}}, "`class_weight` takes balanced"),
        ({"cv": 1}, "`cv`: "),
        ({"cv": 4, "l2": 1}, "use scikit-learn's `cross_validate`"),
        ({"drop": [1]}, "`drop` has 1, which is not the name or position"),
        ({"drop": "1"}, "`drop` has '1', which is not the name or position"),
        ({"drop": "--l2"}, 'X has no column "--l2"'),
        ({"features": []}, "`features` is empty"),
        ({"model": "linear"}, "needs a Regressor"),
        ({"options": {"step": 1}}, '`options["step"]` is only for `solver` gd'),
        ({"options": {"stepp": 1}}, 'there is no option `options["stepp"]`'),
        ({"options": {"weights": "x"}}, "weights has one"),
    ],
)
def test_an_error_names_the_parameter(eight: Table, parameters: dict[str, Any], said: str) -> None:
    with pytest.raises(ValueError, match=re.escape(said)):
        nadir.Classifier(**parameters).fit(*eight)


@pytest.mark.parametrize(
    ("y", "weights", "said"),
    [
        ([1, 2], None, "`y` needs a value for each of the 8 rows"),
        (list("abcdefgh"), None, "`y` takes a number for each row"),
        (pd.Series(pd.to_timedelta([*range(7), None], "D")), None, "`y` takes numbers, not dates or times"),
        (pd.Series(pd.date_range("2020", periods=8, tz="UTC")), None, "`y` takes numbers, not dates or times"),
        (range(8), 2.0, "`sample_weight` needs a value for each of the 8 rows"),
        (range(8), [-1] * 8, "sample_weight: a weight cannot be negative"),
    ],
)
def test_an_error_names_the_argument(eight: Table, y: object, weights: object, said: str) -> None:
    with pytest.raises(ValueError, match=said):
        nadir.Regressor().fit(eight[0], y, weights)


@pytest.mark.parametrize("estimator", [nadir.Classifier, nadir.Regressor])
def test_every_parameter_is_a_flag_and_is_in_the_manual(eight: Table, estimator: type[nadir.Classifier]) -> None:
    names = [field.name for field in fields(estimator)]
    page = (Path(__file__).parents[2] / "docs/reference/python.md").read_text()
    assert [name for name in names if f"`{name}`" not in page] == []
    for name in set(names) - {"options", "fit_intercept"}:
        with pytest.raises(nadir.Error) as refusal:  # the first flag in order that is unknown or wrong
            estimator(**{name: "x"}, options={"zzz": 1}).fit(*eight)  # type: ignore[arg-type]
        assert f"there is no option `{name}`" not in str(refusal.value)


def test_a_remark_is_a_warning_at_the_users_line(concrete: Table) -> None:
    x, y = concrete
    with pytest.warns(nadir.Remark) as caught:
        nadir.Regressor(l2=0.1).fit(x.assign(leak=2 * y, id=range(len(y))), y)
    assert "compressive_strength: leak. If it is not known at prediction time, name it in `drop`." in str(caught[0])
    assert str(caught[1].message) == "Left out (identifier): id."
    assert caught[0].filename == __file__


def test_new_levels_and_new_gaps_are_remarked_on(penguins: Table) -> None:
    x, y = penguins
    model = nadir.Classifier(l2=0.1).fit(x, y)
    model.predict(x)  # its gaps are those of training
    with pytest.warns(nadir.Remark, match='"Atlantis" in column "island" was not seen'):
        model.predict(x[:1].assign(island="Atlantis"))
    with pytest.warns(nadir.Remark, match='"year" has a missing cell'):
        model.predict(x[:1].assign(year=np.nan))


@pytest.mark.parametrize(("limit", "status"), [({"max_iterations": 1}, "limit"), ({"max_time": 1e-6}, "stopped")])
def test_a_fit_that_did_not_converge_is_never_silent(
    concrete: Table, tmp_path: Path, limit: dict[str, Any], status: str
) -> None:
    with pytest.warns(ConvergenceWarning, match=status):
        model = nadir.Regressor(l2=1e-6, solver="gd", **limit).fit(*concrete)
    assert model.status_ == status
    with pytest.warns(ConvergenceWarning, match=status):
        model.save(tmp_path / "model.json")
    with pytest.warns(ConvergenceWarning, match=status):
        nadir.load(tmp_path / "model.json")


def test_a_fit_with_no_optimum_is_an_error_and_changes_nothing(eight: Table) -> None:
    model = nadir.Classifier(penalty=None).fit(*eight)
    with pytest.raises(nadir.Error, match="separat"):
        model.fit(eight[0].assign(y=eight[1]), eight[1])
    assert (model.status_, model.n_features_in_) == ("converged", 1)
