"""What X and y may be."""

import datetime as dt
from collections.abc import Callable

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import nadir
from nadir import _data

Table = tuple[pd.DataFrame, pd.Series]


def mixed() -> Table:
    """Return a column of each kind, all of which matter."""
    random, rows = np.random.default_rng(0), 400
    days, tones = random.integers(0, 700, rows), random.choice(["awful", "lovely"], rows)
    x = pd.DataFrame(
        {
            "size": pd.array(random.integers(0, 50, rows), "Int64"),
            "store": pd.Categorical(random.choice([30, 10, 20], rows)),
            "town": random.choice(["Åre", "NA", "a,b"], rows),
            "open": random.random(rows) < 0.5,
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D"),
            "review": [f"visit number {row} was really quite {tone}" for row, tone in enumerate(tones)],
        }
    )
    y = x["size"].astype(float) / 10 + 3 * (x["store"] == 20) + 2 * (x["town"] == "NA") + x["open"] + days / 200
    x.loc[:5, "size"] = pd.NA
    return x, y + 3 * (tones == "lovely") + random.normal(size=rows) / 10


@pytest.mark.filterwarnings("ignore::nadir.Remark")
def test_every_kind_of_column_needs_no_encoding_in_any_frame() -> None:
    x, y = mixed()
    model = nadir.Regressor(random_state=1).fit(x, y)
    kinds = {column["column"]: column["kind"] for column in model.summary_["columns"]}
    assert list(kinds.values()) == ["number", "category", "category", "category", "number", "words"]
    assert model.score(x[6:], y[6:]) > 0.99
    assert model.effect("day").index[0].year == 2020

    polars = pl.from_pandas(x.astype({"store": str})).cast({"store": pl.Categorical, "day": pl.Date})
    for frame, target in ((polars, pl.from_pandas(y)), (pa.Table.from_pandas(x), y), (x.convert_dtypes(), list(y))):
        assert_allclose(model.predict(frame), model.predict(x))
        assert_allclose(nadir.Regressor(random_state=1).fit(frame, target).predict(x), model.predict(x), atol=1e-3)


def test_levels_match_by_name_and_labels_keep_their_type() -> None:
    x = pd.DataFrame({"c": pd.Categorical(["a"] * 4 + ["b"] * 4)})
    y = pd.Series([True, False, False, False, True, True, True, False], dtype="boolean")
    model = nadir.Classifier(penalty=None).fit(x, y)
    new = pd.DataFrame({"c": pd.Categorical(["a", "b"], categories=["z", "b", "a"], ordered=True)})
    assert_allclose(model.predict_proba(new)[:, 1], [0.25, 0.75], atol=1e-5)
    assert model.predict(new).dtype == model.classes_.dtype == bool
    assert model.predict(new).tolist() == [False, True]


@pytest.mark.parametrize(
    "convert",
    [
        lambda x: pd.cut(x, [-1, 0.5, 2]),
        lambda x: x.astype(pd.SparseDtype(float, 0)),
        lambda x: x.astype(np.float16),
        lambda x: x.astype("int8[pyarrow]"),
        lambda x: x.map({0: "none", 1: 1.5}).astype("category"),
        lambda x: pd.to_timedelta(x, "h"),
        lambda x: pd.to_datetime(x, unit="D", utc=True),
        lambda x: pd.to_datetime(x * 40, unit="D").dt.to_period("M"),
    ],
)
@pytest.mark.filterwarnings("ignore::nadir.Remark")
def test_pandas_rarer_types(eight: Table, convert: Callable[[pd.Series], pd.Series]) -> None:
    x = eight[0].assign(x=convert(eight[0]["x"]))
    assert_allclose(nadir.Classifier(penalty=None).fit(x, eight[1]).predict_proba(x)[3:5, 1], [0.25, 0.75], atol=1e-5)


@pytest.mark.filterwarnings("ignore::nadir.Remark")
def test_an_array_or_a_list_is_a_table_with_no_names(penguins: Table) -> None:
    x, y = penguins
    wanted = nadir.Classifier(terms="lines").fit(x, y).predict_proba(x)
    for rows in (x.to_numpy(), x.to_numpy().tolist(), x.set_axis(range(7), axis=1)):
        assert_allclose(nadir.Classifier(terms="lines").fit(rows, y).predict_proba(rows), wanted, atol=1e-6)


def test_a_frames_columns_are_found_by_name_and_an_arrays_by_position(concrete: Table) -> None:
    x, y = concrete
    model = nadir.Regressor(l2=0.1, drop=[0, -1]).fit(x, y)
    assert set(x) - set(model.terms_.index) == {"cement", "age"}
    assert_allclose(model.predict(x.iloc[:, ::-1].drop(columns="age").assign(more=1)), model.predict(x))
    with pytest.warns(UserWarning, match="does not have valid feature names"):
        assert_allclose(model.predict(x.to_numpy()), model.predict(x))
    with pytest.raises(nadir.Error, match='X has no column "water"'):
        model.predict(x.drop(columns="water"))


@pytest.mark.parametrize(
    "keys", [pd.Index([3, 1, 2]), pd.date_range("2020", periods=3), pd.MultiIndex.from_product([["a"], [1, 2, 3]])]
)
def test_columns_with_no_names_are_refused_in_another_order(keys: pd.Index) -> None:
    x = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 3)), columns=keys)
    y = x.to_numpy() @ [1, 2, 3] + np.arange(20) % 2
    model = nadir.Regressor(l2=0.1).fit(x, y)
    assert_allclose(model.predict(pd.DataFrame(x.to_numpy())), model.predict(x))
    with pytest.raises(nadir.Error, match="in another order"):
        model.predict(x.iloc[:, ::-1])


def test_a_name_may_have_space_around_it(eight: Table) -> None:
    model = nadir.Classifier(l2=1e-3, bounds={" x ": (None, 0.5)}).fit(eight[0].set_axis([" x "], axis=1), eight[1])
    assert model.feature_names_in_.tolist() == [" x "]
    assert model.coef_.item() == pytest.approx(0.5)


def test_an_index_in_another_order_is_remarked_on(eight: Table) -> None:
    x, y = eight
    with pytest.warns(nadir.Remark, match="`y` has the index of X in another order"):
        assert nadir.Classifier(penalty=None).fit(x, y[::-1]).coef_.item() == pytest.approx(-np.log(9))
    with pytest.warns(nadir.Remark, match="`sample_weight` has the index"):
        nadir.Classifier(penalty=None).fit(x[::-1], y[::-1], y + 1)
    nadir.Classifier(penalty=None).fit(x.set_axis(range(10, 18)), y)


@pytest.mark.filterwarnings("ignore::nadir.Remark")
def test_a_time_after_a_date_keeps_its_hours(eight: Table) -> None:
    x = pd.DataFrame({"when": [dt.date(2020, 1, 1)] * 4 + [pd.Timestamp("2020-01-01 12:00")] * 4})
    assert nadir.Regressor(penalty=None).fit(x, eight[1]).coef_.item() == pytest.approx(1)


def test_any_name_is_a_columns_own(eight: Table) -> None:
    x = eight[0].assign(**{"y": 1.0, "sample_weight": 2.0, "a,b": 3.0, "--l2": 4.0})
    x[7] = 5.0
    model = nadir.Classifier(penalty="none", drop=["a,b", "y", "sample_weight", "--l2", "7"])
    assert_allclose(model.fit(x, eight[1], np.ones(8)).predict_proba(x)[3:5, 1], [0.25, 0.75], atol=1e-5)
    with pytest.raises(nadir.Error, match='"x" twice'):
        model.fit(x.set_axis(["x", "x", *"abc7"], axis=1), eight[1])


@pytest.mark.parametrize("estimator", [nadir.Classifier, nadir.Regressor])
def test_rows_with_no_target_are_skipped_aloud(eight: Table, estimator: type[nadir.Classifier]) -> None:
    x, y = eight[0].iloc[[*range(8), 0]], pd.Series([*eight[1], None], dtype="boolean")
    with pytest.warns(nadir.Remark, match="skipped 1 row with no target"):
        model = estimator(penalty=None).fit(x, y)
    assert_allclose(model.predict(x)[3:5], [False, True] if estimator is nadir.Classifier else [0.25, 0.75], atol=1e-5)


@pytest.mark.parametrize(
    ("labels", "form"),
    [
        (["a", "b"], lambda y: [*y, np.nan]),
        ([0, 1], lambda y: np.ma.masked_equal([*y, 9], 9)),
        ([2**60, 2**60 + 1], lambda y: pd.Series([*y, None], dtype="Int64")),
    ],
)
def test_a_missing_label_is_no_class(eight: Table, labels: list[object], form: Callable[[object], object]) -> None:
    with pytest.warns(nadir.Remark, match="skipped 1 row with no target"):
        model = nadir.Classifier(penalty=None).fit(eight[0].iloc[[*range(8), 0]], form([labels[k] for k in eight[1]]))
    assert repr(model.classes_.tolist()) == repr(labels)


@pytest.mark.parametrize("kind", [float, int])
def test_a_masked_amount_is_missing(eight: Table, kind: type) -> None:
    y: object = np.ma.masked_equal(np.array([*eight[1], -999], dtype=kind), -999)
    with pytest.warns(nadir.Remark, match="skipped 1 row with no target"):
        assert nadir.Regressor(penalty=None).fit(eight[0].iloc[[*range(8), 0]], y).coef_.item() == pytest.approx(0.5)


@pytest.mark.parametrize(("rare", "usual", "other"), [("YES", "yes", "no"), ("1.0", "1", "2")])
def test_merged_labels_are_remarked_on_and_take_the_usual_spelling(
    eight: Table, rare: str, usual: str, other: str
) -> None:
    with pytest.warns(nadir.Remark) as caught:
        model = nadir.Classifier(penalty=None).fit(eight[0], [rare, other, other, other, usual, usual, usual, other])
    assert f"never predicts ['{rare}']" in str(caught[-1].message)
    assert model.predict(eight[0][3:5]).tolist() == [other, usual]


@pytest.mark.filterwarnings("ignore::nadir.Remark")
def test_codes_that_spell_one_number_are_two_classes(eight: Table) -> None:
    model = nadir.Classifier(penalty=None).fit(eight[0], np.where(eight[1] == eight[1].max(), "250.10", "250.1"))
    assert model.predict(eight[0][3:5]).tolist() == ["250.1", "250.10"]


def test_a_polars_column_of_objects_is_refused(eight: Table) -> None:
    frame = pl.DataFrame([pl.Series("thing", [object() for _ in range(8)], dtype=pl.Object)])
    with pytest.raises(ValueError, match="'thing' holds Python objects"):
        nadir.Classifier().fit(frame, eight[1])


@pytest.mark.parametrize("kind", [float, int])
@pytest.mark.filterwarnings("ignore::nadir.Remark")
def test_masked_cells_are_missing(eight: Table, kind: type) -> None:
    x: object = np.ma.masked_equal(np.array([[0, 1, 0, 1, 0, 1, 9, 9]], dtype=kind).T, 9)
    (column,) = nadir.Classifier(l2=1).fit(x, eight[1]).summary_["columns"]
    assert (column["kind"], column["missing"]) == ("number", 2)


def test_bands_are_classes(eight: Table) -> None:
    bands = pd.cut(eight[1], [-1, 0, 1])
    assert nadir.Classifier(penalty=None).fit(eight[0], bands).predict(eight[0][3:5]).tolist() == [bands[1], bands[0]]


def test_a_row_of_polars_is_sent_without_the_text_of_the_others() -> None:
    frame = pl.DataFrame({"text": [f"a sentence that has the number {row}" for row in range(10_000)]})
    assert len(_data.encode(_data.checked(frame[:1]), ["text"], {}).columns) < 1000


def test_a_very_wide_matrix_keeps_its_columns(eight: Table) -> None:
    last = 2**20 + 5
    x = sparse.csr_array((np.ones(4), (range(4, 8), [last] * 4)))
    model = nadir.Classifier(l2=1e-7).fit(x, eight[1])
    assert_allclose(model.predict_proba(x)[3:5, 1], [0.25, 0.75], atol=1e-4)
