"""Refusals name both sides, and are never a panic."""

from datetime import date, datetime, timedelta
from fractions import Fraction

import exactcmp as xc
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from support import KINDS

# A value, and the word that names it in the error.
BOOL8 = pa.array([1], pa.int8()).cast(pa.bool8())
NOT_NUMBERS = [
    ("1", "str"),
    (b"1", "bytes"),
    (True, "bool"),
    (1j, "complex"),
    (Fraction(1, 3), "Fraction"),
    (date(2020, 1, 1), "date"),
    ({1}, "set"),
    ({1: 1}, "dict"),
    (["1"], "str"),
    ([True], "bool"),
    ([[1]], "list"),
    (np.True_, "bool"),
    (np.timedelta64(1, "ns"), "timedelta64"),
    ([np.timedelta64(1, "ns")], "unit="),
    (np.array(["1"]), "U1"),
    (np.array([True]), "bool"),
    (np.array([1j]), "complex128"),
    (np.array([1], "datetime64[ns]"), "datetime64"),
    (np.array(["1"], object), "str"),
    (np.zeros(1, [("x", "i8")]), "'x'"),
    (pd.Series(["1"]), "str"),
    (pd.Series(["1"], dtype="category"), "category"),
    (pd.Series([True], dtype="boolean"), "boolean"),
    (pd.Series([True], dtype="bool[pyarrow]"), "bool"),
    (pd.Series([True], dtype="Sparse[bool]"), "bool"),
    (pd.date_range("2020", periods=1, tz="UTC"), "datetime64"),
    (pd.period_range("2020", periods=1, freq="D"), "period"),
    (pd.MultiIndex.from_tuples([(1, 2)]), "MultiIndex"),
    (pd.DataFrame({"x": [1]}), "DataFrame"),
    (pl.Series(["1"]), "String"),
    (pl.Series([b"1"]), "Binary"),
    (pl.Series([True]), "Boolean"),
    (pl.Series([datetime(2020, 1, 1)]), "Datetime"),
    (pl.Series([timedelta(1)]), "Duration"),
    (pl.Series(["1"], dtype=pl.Categorical), "Categorical"),
    (pl.Series([[1]], dtype=pl.List(pl.Int128)), "List"),
    (pl.Series([{"x": None}]), "Struct"),
    # Polars 1 drops the extension type, and leaves an Int8.
    *([] if pl.__version__.startswith("1.") else [(pl.Series(BOOL8), "bool8")]),
    (pl.DataFrame({"x": [1]}), "DataFrame"),
    (pl.DataFrame({"x": pl.Series([1], dtype=pl.Int128)}), "DataFrame"),
    (pl.LazyFrame({"x": [1]}), "LazyFrame"),
    (pa.scalar("1"), "string"),
    (pa.array(["1"]), "string"),
    (pa.array([b"1" * 16], pa.binary(16)), "binary"),
    (pa.array([1], pa.timestamp("ns")), "timestamp"),
    (BOOL8, "bool8"),
    (pa.chunked_array([[True]]), "bool"),
    (pa.table({"x": [1]}), "Table"),
]


@pytest.mark.parametrize(("value", "word"), NOT_NUMBERS, ids=[word for _, word in NOT_NUMBERS])
def test_what_is_not_a_number_is_a_type_error(value, word, capfd):
    numbers = np.array([1], np.uint16)
    for pair in ((value, numbers), (numbers, value)):
        with pytest.raises(TypeError) as caught:
            xc.eq(*pair)
        assert word in str(caught.value) and "uint16" in str(caught.value)
    assert "panicked" not in capfd.readouterr().err


def test_a_bad_cell_is_located():
    with pytest.raises(TypeError, match="row 2: str"):
        xc.eq([1, None, "3"], 1)


@pytest.mark.parametrize("name", KINDS)
def test_different_lengths_are_a_value_error(name):
    build = KINDS[name].build
    for other in (build([1] * 7, "int64"), [1] * 7):
        with pytest.raises(ValueError, match=r"\b5\b.*\b7\b"):
            xc.eq(build([1] * 5, "int64"), other)


@pytest.mark.parametrize("name", [name for name in KINDS if not name.startswith("numpy")])
def test_one_row_is_not_a_scalar(name):
    build = KINDS[name].build
    with pytest.raises(ValueError, match="1 and 2"):
        xc.eq(build([1], "int64"), build([1, 2], "int64"))


def test_shapes_that_do_not_broadcast():
    with pytest.raises(ValueError, match=r"\(2, 3\).*\(3, 2\)"):
        xc.eq(np.ones((2, 3)), np.ones((3, 2)))


@pytest.mark.parametrize("name", ["pandas", "polars", "pyarrow"])
def test_a_matrix_is_never_flattened_to_fit_a_column(name):
    column, matrix = KINDS[name].build([1] * 4, "int64"), np.ones((2, 2))
    for pair in ((column, matrix), (matrix, column)):
        with pytest.raises(ValueError, match=r"\(2, 2\)"):
            xc.eq(*pair)


@pytest.mark.parametrize(("option", "choice"), [("nan", "greatest"), ("strategy", "cascade")])
def test_an_unknown_option_lists_the_choices(option, choice):
    with pytest.raises(ValueError, match=f"other.*{choice}"):
        xc.eq([1], [1], **{option: "other"})
