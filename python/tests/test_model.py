"""What a fitted estimator tells, and its files."""

import html
import subprocess
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import EXAMPLES
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.special import softmax
from sklearn.pipeline import make_pipeline

import nadir
from nadir._worker import BINARY

Table = tuple[pd.DataFrame, pd.Series]
pytestmark = pytest.mark.filterwarnings("ignore::nadir.Remark")


def command(*arguments: object) -> None:
    subprocess.run([BINARY, *map(str, arguments)], check=True, capture_output=True)


def test_coefficients_and_their_errors_are_the_closed_forms(eight: Table) -> None:
    model = nadir.Classifier(penalty=None).fit(*eight)
    assert model.coefficients_["coef"].to_dict() == pytest.approx({"(intercept)": -np.log(3), "x": np.log(9)})
    slope = model.standard_errors(level=0.9).loc["x"]
    assert slope["stderr"] == pytest.approx(np.sqrt(8 / 3))
    assert slope["high"] == pytest.approx(np.log(9) + 1.6448536 * np.sqrt(8 / 3))
    with pytest.raises(nadir.Error, match="no standard errors"):
        nadir.Classifier(l2=1).fit(*eight).standard_errors()


def test_effects_add_up_to_each_classes_score(penguins: Table) -> None:
    x, y = (part[::-1] for part in penguins)
    model = nadir.Classifier().fit(x, y)
    parts = model.explain(x)
    assert parts.index.equals(x.index)
    assert_allclose(softmax([parts[label].sum(axis=1) for label in model.classes_], axis=0).T, model.predict_proba(x))
    assert_allclose(parts["Gentoo", "island"], model.effect("island")["Gentoo"][x["island"]])


def test_intervals_hold_new_targets(concrete: Table) -> None:
    x, y = (part.sample(frac=1, random_state=0) for part in concrete)
    model = nadir.Regressor().fit(x[:700], y[:700])
    ends = model.predict_interval(x[700:], level=0.8)
    assert_allclose(ends["prediction"], model.predict(x[700:]))
    assert 0.7 < y[700:].between(ends["low"], ends["high"]).mean() < 0.9
    with pytest.raises(nadir.Error, match="`level` must be between 0 and 1"):
        model.predict_interval(x, level=80)


def test_an_exposure_multiplies_the_prediction() -> None:
    x = pd.DataFrame({"urban": [0, 0, 1, 1], "years": [1, 3, 2, 2]})
    model = nadir.Regressor(model="poisson", exposure="years", penalty=None).fit(x, [1, 1, 5, 3])
    assert_allclose(model.predict(x), [0.5, 1.5, 4, 4], rtol=1e-4)


def test_a_quantile_is_each_groups_own() -> None:
    x, y = pd.DataFrame({"x": [0] * 7 + [1] * 7}), [*range(7), *range(0, 70, 10)]
    model = nadir.Regressor(model="quantile", quantile=0.8, penalty=None).fit(x, y)
    assert_allclose(model.predict(x[6:8]), [5, 50], atol=1e-4)


def test_bounds_and_a_threshold_hold(eight: Table) -> None:
    assert nadir.Classifier(l2=1e-3, bounds={0: (None, 0.5)}).fit(*eight).coef_.item() == pytest.approx(0.5)
    assert nadir.Classifier(penalty=None, threshold=0.2).fit(*eight).predict(eight[0]).all()


def test_the_model_file_is_the_commands(concrete: Table, tmp_path: Path) -> None:
    x, y = concrete
    ours, theirs = tmp_path / "ours.json", tmp_path / "theirs.json"
    model = nadir.Regressor().fit(x, y)
    model.save(ours)
    command("fit", EXAMPLES / "concrete.csv", "--target", y.name, "-o", theirs)
    assert ours.read_bytes() == theirs.read_bytes()
    assert nadir.load(theirs).predict(x).tolist() == model.predict(x).tolist()
    with pytest.raises(nadir.Error, match="not their order"):
        nadir.load(theirs).predict(x.to_numpy())
    for ending in ("onnx", "go"):
        model.export(tmp_path / f"ours.{ending}", package="model" * (ending == "go"))
        command("export", theirs, "-o", tmp_path / f"model.{ending}")
        assert (tmp_path / f"ours.{ending}").read_bytes() == (tmp_path / f"model.{ending}").read_bytes()


@pytest.mark.parametrize("labels", [[False, True], [-1, 10], ["007", "b"]])
def test_a_loaded_model_has_its_labels_and_columns(labels: list[object], tmp_path: Path) -> None:
    x = np.random.default_rng(0).normal(size=(50, 3))
    y = np.array(labels)[(x[:, 2] > 0).astype(int)]
    model = nadir.Classifier(l2=0.1, features=[2, 0], positive=labels[0]).fit(x, y)
    model.save(tmp_path / "model.json")
    loaded = nadir.load(tmp_path / "model.json")
    assert isinstance(loaded, nadir.Classifier)
    assert repr(loaded.predict(x).tolist()) == repr(model.predict(x).tolist())
    assert_allclose(loaded.predict_proba(x), model.predict_proba(x))


@pytest.mark.parametrize("first", [0, 1])
def test_a_model_of_a_libsvm_file_takes_its_matrix(first: int, tmp_path: Path) -> None:
    (tmp_path / "rows").write_text(f"2 {first}:1\n3 {first + 1}:1\n")
    options = "--model", "linear", "--penalty", "none", "--no-intercept"
    command("fit", tmp_path / "rows", *options, "-o", tmp_path / "model.json")
    assert_allclose(nadir.load(tmp_path / "model.json").predict(np.eye(2)), [2, 3])


def test_files_that_cannot_be_written_or_read(eight: Table, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    model = nadir.Classifier(l2=1).fit(*eight)
    model.predict(eight[0])
    monkeypatch.chdir(tmp_path)
    model.save("model.json")
    assert [path.name for path in tmp_path.iterdir()] == ["model.json"]
    with pytest.raises(FileNotFoundError):
        model.save("absent/model.json")
    with pytest.raises(nadir.Error, match=r"`path` needs a file whose name ends in \.onnx"):
        model.export("model.txt")
    with pytest.raises(nadir.Error, match="model"):
        nadir.load(EXAMPLES / "penguins.csv")


def test_a_notebook_shows_the_report_with_names_as_text(concrete: Table) -> None:
    name = '"><script>alert(1)</script>'
    x, y = concrete[0].rename(columns={"age": name}), concrete[1]
    model = nadir.Regressor(terms="curves")
    assert "<iframe" not in model._repr_mimebundle_()["text/html"]
    shown = model.fit(x, y)._repr_mimebundle_()["text/html"]
    assert shown.count("<") == 2
    assert "<svg" in html.unescape(shown)
    assert "<script>" not in html.unescape(shown)
    assert "Residuals" not in model.report().html
    assert "Residuals" in model.training_report(x, y).html
    assert name in model.describe()


@pytest.mark.parametrize("form", [lambda x: x, np.asarray, sparse.csr_array])
def test_a_report_on_new_rows_scores_the_model_as_it_is(concrete: Table, form: Callable[[object], object]) -> None:
    x, y = concrete
    model = nadir.Regressor(l2=0.1).fit(form(x[:700]), y[:700])
    error = np.abs(model.predict(form(x[700:])) - y[700:]).mean()
    assert f"{error:.4g}" in model.report(form(x[700:]), list(y[700:])).html


def test_a_loaded_model_reports_on_a_frame_that_holds_its_target(penguins: Table, tmp_path: Path) -> None:
    x, y = penguins
    nadir.Classifier(l2=0.1).fit(x, y).save(tmp_path / "model.json")
    loaded = nadir.load(tmp_path / "model.json")
    assert loaded.report(x[:50].assign(species="?"), y[:50]).html == loaded.report(x[:50], y[:50]).html
    with pytest.raises(nadir.Error, match="lacks the parameters"):
        loaded.training_report(x, y)


def test_a_network_predicts_and_has_no_terms(penguins: Table) -> None:
    model = nadir.Classifier(hidden=8).fit(*penguins)
    assert (model.status_, model.gap_, hasattr(model, "coef_")) == ("stopped", None, False)
    assert (hasattr(model, "terms_"), hasattr(model, "coefficients_")) == (False, False)
    assert "Classifier" in make_pipeline(model)._repr_html_()
    assert model.score(*penguins) > 0.9
    assert "Neural network" in model.report().html
    with pytest.raises(nadir.Error, match="network"):
        model.explain(penguins[0])
