"""The estimators among scikit-learn's own tools, and against its models."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.base import clone
from sklearn.feature_selection import SelectFromModel
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import nadir

Table = tuple[pd.DataFrame, pd.Series]
pytestmark = pytest.mark.filterwarnings("ignore::nadir.Remark")
REPEATS = "a row is held out whole, so a weight of 2 is not two rows"


@parametrize_with_checks(
    [nadir.Classifier(), nadir.Regressor()],
    expected_failed_checks=lambda _: {
        "check_sample_weight_equivalence_on_dense_data": REPEATS,
        "check_sample_weight_equivalence_on_sparse_data": REPEATS,
    },
)
@pytest.mark.filterwarnings("default")
def test_check_estimator(estimator: object, check: Callable[[object], None]) -> None:
    check(estimator)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, sparse.coo_matrix])
def test_ridge_with_weights_is_scikit_learns(form: Callable[[object], object]) -> None:
    random = np.random.default_rng(0)
    x, weights = random.normal(size=(60, 4)) * (random.random((60, 4)) < 0.6), random.uniform(0.5, 3, 60)
    y = x @ [1, -2, 0, 3] + random.normal(size=60)
    ours = nadir.Regressor(l2=0.1, standardize=False, tol=1e-14).fit(form(x), y, weights)
    theirs = Ridge(alpha=0.1 * weights.sum()).fit(x, y, weights)
    assert_allclose(ours.coef_, theirs.coef_, atol=1e-6)
    assert_allclose(ours.intercept_, theirs.intercept_, atol=1e-6)
    for rows in (x, sparse.csc_array(x)):
        assert_allclose(ours.predict(rows), theirs.predict(x), atol=1e-6)


@pytest.mark.parametrize(
    ("labels", "positive"), [(["9", "10", "11"], None), (["9", "10"], None), ([3, 7], 3), ([False, True], False)]
)
def test_classes_are_in_scikit_learns_order(labels: list[object], positive: object) -> None:
    random = np.random.default_rng(1)
    x = random.normal(size=(90, 3))
    y = np.array(labels)[np.argmax(x[:, : len(labels)] + random.normal(size=(90, len(labels))), axis=1)]
    ours = nadir.Classifier(l2=0.05, standardize=False, positive=positive, tol=1e-14).fit(x, y)
    theirs = LogisticRegression(C=1 / (0.05 * 90), tol=1e-10).fit(x, y)
    assert ours.classes_.tolist() == theirs.classes_.tolist()
    assert ours.predict(x).tolist() == theirs.predict(x).tolist()
    assert_allclose(ours.predict_proba(x), theirs.predict_proba(x), atol=1e-5)
    assert_allclose(ours.predict_log_proba(x), theirs.predict_log_proba(x), atol=1e-4)
    assert_allclose(ours.coef_, theirs.coef_, atol=1e-5)


@pytest.mark.parametrize("positive", [0, 1])
def test_an_svm_scores_the_last_class(eight: Table, positive: int) -> None:
    model = nadir.Classifier(model="svm", l2=0.1, positive=positive).fit(*eight)
    assert not hasattr(model, "predict_proba")
    assert roc_auc_score(eight[1], model.decision_function(eight[0])) == 0.75


def test_a_class_of_no_weight_keeps_its_column(penguins: Table) -> None:
    x, y = penguins
    model = nadir.Classifier(l2=0.1).fit(x, y, sample_weight=y != "Chinstrap")
    assert model.predict_proba(x).max(axis=0).round().tolist() == [1, 0, 1]


def test_a_search_in_processes_chooses_a_pipelines_terms(concrete: Table) -> None:
    x, y = (part.sample(400, random_state=0) for part in concrete)
    pipeline = make_pipeline(StandardScaler(), nadir.Regressor())
    search = GridSearchCV(pipeline, {"regressor__terms": ["lines", "curves"]}, cv=2, n_jobs=2).fit(x, y)
    assert search.best_params_ == {"regressor__terms": "curves"}
    assert search.score(x, y) > 0.85


def test_a_raw_frame_is_cross_validated_and_cloned(penguins: Table) -> None:
    model = nadir.Classifier(drop=["year"], class_weight={"Gentoo": 2}, options={"path_length": 5})
    assert clone(model).get_params() == model.get_params()
    assert cross_val_score(model, *penguins, cv=3, scoring="neg_log_loss").mean() > -0.3


def test_a_random_state_may_be_a_generator(concrete: Table) -> None:
    scores = [
        nadir.Regressor(terms="lines", random_state=np.random.RandomState(seed)).fit(*concrete).held_out_
        for seed in (0, 0, 1)
    ]
    assert scores[0] == scores[1] != scores[2]


def test_a_lasso_selects_features() -> None:
    random = np.random.default_rng(2)
    x = random.normal(size=(200, 5))
    selector = SelectFromModel(nadir.Regressor(l1=0.3), threshold=1e-9).fit(x, x[:, 3] + random.normal(size=200) / 2)
    assert selector.get_support(indices=True).tolist() == [3]
    assert not hasattr(nadir.Regressor(l2=1, add="x0*x1").fit(x, x[:, 0]), "coef_")
