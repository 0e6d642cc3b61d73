"""Calls that an old library would get wrong, and libraries without the private parts that we use.

An old version is imitated by its number.
"""

from types import SimpleNamespace

import exactcmp as xc
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyspark
import pytest
from exactcmp._common.versions import is_at_least
from pyspark.sql import Column, DataFrame
from support import P

STAMPS = np.array(["2020-01-01"], "datetime64[ns]")
NESTED = pa.table({"id": [1], "list": [[1]]})
FLOATS = {"x": pl.Float64}


def unstarted(cls):
    """The refusals come before Spark is asked for anything."""
    return object.__new__(cls)


@pytest.mark.parametrize(
    ("library", "installed", "needed", "call"),
    [
        (np, "2.1.3", "2.2", lambda: xc.join_indices(STAMPS, STAMPS.astype("datetime64[s]"))),
        (pl, "1.20.0", "1.31", lambda: xc.cast(pl.Series([1]), pa.decimal32(5, 2))),
        (pl, "1.20.0", "1.31", lambda: xc.cast(pl.col("x"), "Decimal64(12, 2)")),
        (pl, "1.20.0", "1.25", lambda: xc.cast(pl.Series([1]), pl.Int128)),
        (pl, "1.20.0", "1.28", lambda: xc.predicate(FLOATS, "x", "==", 1)),
        (pl, "1.38.1", "1.39", lambda: xc.predicate(FLOATS, "x", "!=", 1)),
        (pl, "1.38.1", "1.39", lambda: xc.predicate(FLOATS, "x", ">", 1, nan="greatest")),
        (pa, "20.0.0", "21", lambda: xc.merge(NESTED, NESTED, "id")),
        (pa, "15.0.2", "16", lambda: xc.merge(NESTED, NESTED, "id")),
        (
            pyspark,
            "4.0.1",
            "4.1",
            lambda: xc.spark.register(SimpleNamespace(udf=pyspark.sql.UDFRegistration)),
        ),
        (pyspark, "3.5.1", "4.1", lambda: xc.spark.eq(unstarted(Column), 1)),
        (pyspark, "3.5.1", "4.1", lambda: xc.spark.lt(unstarted(Column), unstarted(Column))),
        (pyspark, "3.5.1", "4.0", lambda: xc.spark.diff(*[unstarted(DataFrame)] * 2, "id")),
    ],
)
def test_the_error_names_the_version_needed(monkeypatch, library, installed, needed, call):
    monkeypatch.setattr(library, "__version__", installed)
    message = f"needs {library.__name__} {needed} or later, and {installed} is installed"
    with pytest.raises(ImportError, match=message):
        call()


def test_what_old_versions_get_right_is_not_refused(monkeypatch):
    for library, version in ((np, "1.24.0"), (pl, "1.20.0"), (pa, "17.0.0")):
        monkeypatch.setattr(library, "__version__", version)
    frame, flat = pl.DataFrame({"x": [1, 2]}), NESTED.select(["id"])
    assert xc.cast(frame["x"], pl.Decimal(5, 2)).to_list() == [1, 2]
    assert frame.filter(xc.predicate(frame.schema, "x", "!=", 1)).rows() == [(2,)]
    assert xc.join_indices(STAMPS, STAMPS)[1].tolist() == [0]
    assert len(xc.merge(flat, flat, "id")) == 1


def test_versions_compare_as_numbers():
    versions = ("1.9.0", "1.43.9", "1.44.0rc1", "1.44", "1.100.0", "2.0.0.dev3+g12")
    found = [is_at_least(SimpleNamespace(__version__=text), "1.44") for text in versions]
    assert found == [False, False, True, True, True, True]


def test_polars_without_the_arrow_stream(monkeypatch):
    series = pl.Series([1])
    monkeypatch.delattr(pl.Series, "__arrow_c_stream__")
    monkeypatch.setattr(pl, "__version__", "1.0.0")
    with pytest.raises(ImportError, match=r"Int64 Series needs polars 1\.33"):
        xc.hash(series)


@pytest.mark.parametrize(("dtype", "first"), [("Int64", P + 1), ("Float64", P + 2.0)])
def test_pandas_without_its_private_buffers(dtype, first):
    whole = pd.array([first, None, P], dtype)

    class PublicOnly(type(whole)):
        dtype = whole.dtype
        to_numpy, isna = whole.to_numpy, whole.isna

    assert xc.gt(object.__new__(PublicOnly), float(P)).tolist() == [True, pd.NA, False]


def test_pyarrow_without_its_private_call(monkeypatch):
    schema = pa.schema({"id": pa.int64(), "x": pa.float64()})
    monkeypatch.setattr(pc, "Expression", type("Expression", (), {"_field": pc.Expression._field}))
    assert "id > 1" in str(xc.predicate(schema, "id", ">", 1.5))
    with pytest.raises(ImportError, match=r"Expression\._call.*filter with a mask"):
        xc.predicate(schema, "x", ">", 1)
