"""Writes the samples here that come from pandas, pyarrow and XlsxWriter."""

import datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet
import xlsxwriter

hours = [1.5, 1000, -0.5]
waits = pd.to_timedelta(hours, unit="h")
frame = pd.DataFrame({
    "half": np.array([0.5, np.nan, 2**-24], "float16"),
    "ns": waits.astype("timedelta64[ns]"),
    "s": waits.astype("timedelta64[s]"),
    "grade": pd.Categorical([3, 1, 3]),
    "code": ["21", "22", "21"],
    "region": ["NA", None, "Asia"],
    "amount": ["1.5", "NA", "2"],
    "day": ["1970-01-02", "NA", "1970-01-03"],
    "big": [2**62 + 1, 2**62 + 2, 0],
}, index=pd.Index([5, 5, 6], name="store"))
frame.to_parquet("pandas.parquet", write_statistics=False)
frame.to_feather("pandas.feather")

vector = pa.struct({"type": pa.int8(), "size": pa.int32(), "indices": pa.list_(pa.int32()), "values": pa.list_(pa.float64())})
nested = pa.table({
    "m": pa.array([[("a", 1), ("NA", 2)], [("NA", 3)], []], pa.map_(pa.string(), pa.int64())),
    "grid": [[[1, 2], [3]], [[4], [5]], None],
    "visits": [[{"took": datetime.timedelta(hours=2)}], [None], []],
    "v": pa.array([{"type": 0, "size": 2, "indices": [1], "values": [5]}, {"type": 1, "values": [1, 2]}, None], vector),
})
pa.parquet.write_table(nested, "nested.parquet", row_group_size=2, write_statistics=False)
pa.feather.write_feather(nested, "nested.feather", chunksize=2, compression="zstd")

with xlsxwriter.Workbook("xlsxwriter.xlsx") as book:
    sheet = book.add_worksheet()
    sheet.write_row(0, 0, ["elapsed", "minutes", "code", "day", "told", "square"])
    for row, h in enumerate(hours, 1):
        sheet.write_datetime(row, 0, datetime.timedelta(hours=h), book.add_format({"num_format": "[h]:mm:ss"}))
        sheet.write_datetime(row, 1, datetime.timedelta(hours=h), book.add_format({"num_format": "[mm]"}))
        sheet.write_string(row, 2, str(100 + row), book.add_format({"num_format": "@"}))
        sheet.write_datetime(row, 3, datetime.date(1900, row, 2), book.add_format({"num_format": 14}))
        sheet.write_formula(row, 4, "=ROW()-2", None, row - 1)
        sheet.write_formula(row, 5, f"=E{row + 1}^2")
