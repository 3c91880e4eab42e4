"""Frames, arrays and sparse matrices, as the files that Nadir reads."""

import io
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import check_array, column_or_1d

from nadir._worker import Rows

Data: TypeAlias = Any  # a frame, an array or a sparse matrix, or one column
Floats = NDArray[np.float64]

BATCH_CELLS = 1 << 20  # the worker unpacks a batch at a time


def checked(data: Data, *, fewest_rows: int = 1) -> Data:
    """Return a pandas frame, an Arrow table, a sparse matrix or an array of two dimensions."""
    if (
        not isinstance(data, pd.DataFrame | pd.Series)
        and hasattr(data, "__arrow_c_stream__")
        and hasattr(data, "columns")
    ):
        for name, kind in zip(data.columns, getattr(data, "dtypes", ()), strict=False):
            if str(kind) == "Object":  # Polars would send their addresses
                message = f"the column {name!r} holds Python objects; make them numbers or text"
                raise ValueError(message)
        data = pa.table(data)
    if isinstance(data, pd.DataFrame | pa.Table):
        if data.shape[0] < fewest_rows or data.shape[1] == 0:
            message = f"X has {data.shape[0]} sample(s) and {data.shape[1]} column(s), which is too few"
            raise ValueError(message)
        return data
    return check_array(
        _intact(data), "csr", dtype=None, ensure_all_finite=False, ensure_min_samples=fewest_rows, input_name="X"
    )


def _intact(data: Data) -> Data:
    """Keep NumPy from dropping a mask, and from making words of the numbers and NaN among words."""
    if isinstance(data, np.ma.MaskedArray):
        return np.where(data.mask, np.nan if data.dtype.kind == "f" else np.array(None), data.data)
    if isinstance(data, list | tuple) and np.asarray(data).dtype.kind == "U":
        return np.asarray(data, dtype=object)
    return data


def names_in(data: Data) -> list[str] | None:
    """Return the columns' names. As in scikit-learn, a frame whose columns are only numbered has none."""
    if isinstance(data, pa.Table):
        return list(data.column_names)
    names = data.columns.tolist() if isinstance(data, pd.DataFrame) else []
    return [str(name) for name in names] if any(isinstance(name, str) for name in names) else None


def keys_in(data: Data) -> tuple[object, ...]:
    """Return what a frame has in place of names, such as numbers, dates or tuples, if they tell its columns apart."""
    keyed = isinstance(data, pd.DataFrame) and not names_in(data) and data.columns.is_unique
    return tuple(data.columns) if keyed else ()


def is_reordered(cells: Data, data: Data) -> bool:
    """Say whether a series has the index of a frame, but in another order."""
    if not (isinstance(data, pd.DataFrame) and isinstance(cells, pd.Series | pd.DataFrame)):
        return False
    return not cells.index.equals(data.index) and set(cells.index) == set(data.index)


def positional_names(count: int) -> list[str]:
    """Name columns as scikit-learn does."""
    return [f"x{j}" for j in range(count)]


def encode(data: Data, names: Sequence[str] | None, more: dict[str, pa.Array]) -> Rows:
    """Write checked data under some names, or as a matrix if there are none. More columns join or replace its own."""
    if names is None:
        matrix = io.BytesIO()
        sparse.save_npz(matrix, sparse.csr_array(check_array(data, "csr", input_name="X")), compressed=False)
        return Rows(_stream(more.items()) if more else b"", matrix.getbuffer())
    named = [pair for pair in zip(names, _columns(data), strict=True) if pair[0] not in more]
    return Rows(_stream([*named, *more.items()]))


def _columns(data: Data) -> list[pa.Array]:
    if isinstance(data, pa.Table):
        # A slice of a Polars frame views the text of all the frame's rows, which would be sent with it.
        return [cells.cast(pa.large_string()) if cells.type == pa.string_view() else cells for cells in data.columns]
    if isinstance(data, pd.DataFrame):
        return [column(series.values) for _, series in data.items()]  # a series would convert far slower
    values = data.toarray() if sparse.issparse(data) else data
    if values.dtype.kind in "biuf" and values.dtype not in (np.int64, np.uint64):
        values = values.astype(np.float64, order="F", copy=False)
    return [column(cells) for cells in values.T]


def column(cells: Data) -> pa.Array:
    """Convert a vector of NumPy or pandas. Cells of mixed types, or of one such as intervals, become their text."""
    try:
        array = pa.array(cells, from_pandas=True)
        if _is_faithful(array, cells):
            return array
    except (pa.ArrowException, TypeError, OverflowError):
        if isinstance(cells.dtype, pd.SparseDtype):
            return column(cells.to_dense())
        if cells.dtype.kind == "c":
            message = "Complex data not supported"
            raise ValueError(message) from None
    texts = pa.array([str(cell) for cell in cells], mask=np.asarray(pd.isna(cells)))
    return texts.dictionary_encode() if isinstance(cells.dtype, pd.CategoricalDtype) else texts


def _is_faithful(array: pa.Array, cells: Data) -> bool:
    if pa.types.is_temporal(array.type) and cells.dtype == object:
        # Arrow goes by the first cell, and would cut a time down to a date, or make a date of a number.
        return len(set(map(type, cells[pd.notna(cells)]))) == 1
    return not isinstance(getattr(array.type, "value_type", array.type), pa.ExtensionType)


def _stream(named: Iterable[tuple[str, pa.Array]]) -> memoryview:
    names, columns = zip(*named, strict=True)
    table, sink = pa.Table.from_arrays(columns, names), pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table, max_chunksize=max(BATCH_CELLS // len(columns), 1024))
    return memoryview(sink.getvalue())


def amounts(cells: Data, name: str) -> Floats:
    """Return a vector of numbers, in which NaN is missing."""
    cells = _intact(cells)
    if pd.api.types.infer_dtype(np.asarray(cells).ravel()).startswith(("date", "time")):
        # NumPy would count them in a unit of its own, and take a missing one for the lowest integer.
        message = f"`{name}` takes numbers, not dates or times; divide a duration by a unit, such as pd.Timedelta('1D')"
        raise ValueError(message)
    try:
        values = check_array(cells, dtype=np.float64, ensure_2d=False, ensure_all_finite="allow-nan", input_name=name)
    except (ValueError, TypeError) as error:
        message = f"`{name}` takes a number for each row: {error}"
        raise ValueError(message) from None
    vector: Floats = column_or_1d(values, warn=True)
    return vector


def labels(y: Data, *, warn: bool = True) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """Return the classes in order, and the place of each row's among them, which is -1 if it is missing."""
    # As an array, a series of integers with a missing cell would be rounded to floats.
    cells = y.astype(object) if isinstance(y, pd.Series) and y.hasnans else _intact(y)
    places, classes = pd.factorize(column_or_1d(np.asarray(cells), warn=warn), sort=True)
    if classes.dtype == object:  # as booleans are, beside missing cells
        classes = pd.Series(classes).infer_objects().to_numpy()
    return classes, places
