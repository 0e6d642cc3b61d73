"""What a type checker must make of each call. `test_types.py` has mypy check it; it is not run.

A `type: ignore` marks a call that must be an error, since mypy reports one that is not needed.
"""

from datetime import datetime
from decimal import Decimal
from typing import Any, assert_type

import dask.array as da
import dask.dataframe as dd
import exactcmp as xc
import numpy as np
import pandas as pd
import polars as pl
import xarray as xr
from numpy.typing import NDArray
from pandas.api.extensions import ExtensionArray


class Foreign:
    def __arrow_c_stream__(self, requested_schema: object = None) -> object: ...


def scalars_and_lists(cells: list[Any], small: np.float32) -> None:
    assert_type(xc.eq(1, 2.0), bool | None)
    assert_type(xc.ne(Decimal(1), None, nan="greatest"), bool | None)
    assert_type(xc.le(small, np.int64(1)), bool | None)
    assert_type(xc.distinct(1, None), bool)
    assert_type(xc.compare(a=1, b=2), int | None)
    assert_type(xc.classify(1, 2.0), str | None)
    assert_type(xc.gt([1, None], 2.0), list[bool | None])
    assert_type(xc.ge(2.0, cells), list[bool | None])
    assert_type(xc.not_distinct((1, 2), cells), list[bool])
    assert_type(xc.eq_rounded(cells, 1), list[bool | None])
    assert_type(xc.hash(1), int | None)
    assert_type(xc.isin([1], xc.ValueSet({1})), list[bool | None])
    assert_type(xc.cast([1], "int8", errors="null"), list[Any])
    assert_type(xc.searchsorted([1], 1, "right"), int | None)
    assert_type(xc.searchsorted([1], cells), list[int | None])
    assert_type(xc.join_indices([[1], [2]], cells)[0], list[int | None])
    assert_type(xc.eq(Foreign(), 1), xc.ArrowColumn)


def of_numpy(array: NDArray[Any], series: "pd.Series[Any]") -> None:
    assert_type(xc.lt(array, series), NDArray[np.bool_])
    assert_type(xc.lt(1, array), NDArray[np.bool_])
    assert_type(xc.compare(array, 1), NDArray[np.int8])
    assert_type(xc.hash(array), NDArray[np.int64])
    assert_type(xc.cast(array, np.float32), NDArray[Any])
    assert_type(xc.searchsorted(array, series), NDArray[np.int64])
    assert_type(xc.searchsorted(array, array), NDArray[np.int64])
    assert_type(xc.join_indices([array, array], [array, array])[1], NDArray[np.int64])


def of_pandas(frame: pd.DataFrame, ids: "pd.Series[int]", array: ExtensionArray) -> None:
    assert_type(xc.lt(frame["a"], frame["b"]), "pd.Series[bool]")
    assert_type(xc.lt(1.5, frame["b"]), "pd.Series[bool]")
    assert_type(xc.isin(ids, [1]), "pd.Series[bool]")
    assert_type(xc.compare(ids, 1), "pd.Series[int]")
    assert_type(xc.eq(frame.index, 1), "pd.Index[Any]")
    assert_type(xc.eq(array, 1), ExtensionArray)
    assert_type(xc.searchsorted(frame["a"], frame["b"]), "pd.Series[int]")
    assert_type(xc.join_indices(frame["a"], ids)[0], "pd.Series[int]")
    assert_type(xc.merge(frame, frame, "id"), pd.DataFrame)
    assert_type(xc.merge(frame, frame, "id", report_rounded=True)[1].left, pd.DataFrame)


def of_polars(frame: pl.DataFrame, series: pl.Series, array: NDArray[Any]) -> None:
    assert_type(xc.lt(series, array), pl.Series)
    assert_type(xc.classify(1.5, series), pl.Series)
    assert_type(xc.lt(pl.col("a"), 1), pl.Expr)
    assert_type(xc.lt(series, pl.col("a")), pl.Expr)
    assert_type(xc.cast(pl.col("a"), pl.Int8), pl.Expr)
    assert_type(xc.searchsorted(series, series), pl.Series)
    assert_type(xc.join_indices([series], [series]), tuple[pl.Series, pl.Series])
    assert_type(xc.predicate(frame.schema, "id", "<", 1), pl.Expr)
    assert_type(xc.merge(frame, frame, "id"), pl.DataFrame)
    assert_type(
        xc.merge(frame, frame, "id", report_rounded=True),
        tuple[pl.DataFrame, xc.RoundedKeys[pl.DataFrame]],
    )


def of_times(moment: datetime, times: "pd.Series[pd.Timestamp]") -> None:
    assert_type(xc.lt(moment, 1.5, unit="s"), bool | None)
    assert_type(xc.lt(np.datetime64(1, "ns"), times), "pd.Series[bool]")
    assert_type(xc.clip(times, high=1.5, unit="ms"), "pd.Series[Any]")
    xc.lt(moment, 1.5, unit="days")  # type: ignore[call-overload]


def of_frames(frame: pd.DataFrame, eager: pl.DataFrame, lazy: pl.LazyFrame) -> None:
    assert_type(xc.eq(frame, frame), pd.DataFrame)
    assert_type(xc.isclose(1.5, frame), pd.DataFrame)
    assert_type(xc.lt(eager, 1), pl.DataFrame)
    assert_type(xc.clip(lazy, 0.5), pl.LazyFrame)
    assert_type(xc.merge_asof(eager, eager, "time"), pl.DataFrame)


def of_dask(array: da.Array, series: dd.Series, frame: dd.DataFrame) -> None:
    assert_type(xc.eq(array, 1), da.Array)
    assert_type(xc.between(series, 1, 2.5), dd.Series)
    assert_type(xc.lt(1, frame), dd.DataFrame)


def of_xarray(labelled: xr.DataArray, dataset: xr.Dataset, array: NDArray[Any]) -> None:
    assert_type(xc.eq(array, labelled), xr.DataArray)
    assert_type(xc.isin(dataset, [1]), xr.Dataset)


def of_unknown_types(untyped: Any, anything: object, flag: bool, keys: xc.RoundedKeys) -> None:
    assert_type(xc.eq(untyped, 1), Any)
    assert_type(xc.eq(1, untyped), Any)
    assert_type(xc.eq(anything, anything), Any)
    assert_type(xc.hash(untyped), Any)
    assert_type(xc.searchsorted(untyped, [1]), Any)
    assert_type(xc.searchsorted([1], untyped), Any)
    assert_type(xc.predicate(untyped, "id", "<", 1), Any)
    assert_type(xc.merge(untyped, untyped, "id", report_rounded=flag), Any)
    assert_type(xc.join_indices(untyped, untyped)[0], Any)
    assert_type(keys.left, Any)
    assert_type(xc.eq.__name__, str)


def reports(table: object) -> xc.Report:
    assert_type(xc.audit(table)["columns"]["id"]["changed_by_float64"], int)
    assert_type(xc.diff(table, table)["left"]["extra_columns"], list[str])
    assert_type(xc.explain(1, 2.0)["a"]["exact"], str)
    xc.audit(table)["okay"]  # type: ignore[call-overload]
    xc.diff(table, table)["columns"]["id"]["roundd"]  # type: ignore[typeddict-item]
    return xc.audit(table)


def bad_options() -> None:
    xc.eq(1, 2, nan="least")  # type: ignore[call-overload]
    xc.classify(1, 2, strategy="auto")  # type: ignore[call-overload]
    xc.cast([1])  # type: ignore[call-overload]


def of_the_fixes(frame: pd.DataFrame, ids: "pd.Series[int]", text: pl.Series) -> None:
    assert_type(xc.concat([frame, frame]), pd.DataFrame)
    assert_type(xc.parse(text, "uint64"), pl.Series)
    assert_type(xc.parse(strings=["1"], errors="null"), list[Any])
    assert_type(xc.parse("1"), Any)
    assert_type(xc.read("ids.csv", into="polars"), pl.DataFrame)
    assert_type(xc.read("ids.csv", into="pandas", columns=["id"]), pd.DataFrame)
    assert_type(xc.between(ids, 1, 2.5), "pd.Series[bool]")
    assert_type(xc.between(pl.col("id"), 1, 2.5, closed="left"), pl.Expr)
