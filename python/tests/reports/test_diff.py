"""`xc.diff` and `xc.assert_frame_equal`, against rows paired and compared in plain Python."""

import math
import random
from collections import Counter, defaultdict, deque
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from itertools import product

import exactcmp as xc
import numpy as np
import oracle
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from support import KINDS, TYPES, P, native_column, near_tie_columns, run_python, shared_data

import duckdb

FINDINGS = ("equal", "rounded", "different", "null_against_value")


def finding(a, b, types=("mixed", "mixed")):
    if a is None or b is None:
        return "equal" if a is b else "null_against_value"
    if oracle.apply("eq", a, b, "greatest"):
        return "equal"
    return "rounded" if oracle.is_rounded(a, b, types) else "different"


def counts(report, name="x"):
    return +Counter({key: report["columns"][name][key] for key in FINDINGS})


def check(report, left, right, types, pairs):
    findings = {(i, j): finding(left[i], right[j], types) for i, j in pairs}
    assert counts(report) == Counter(findings.values()), types
    for example in report["columns"]["x"]["examples"]:
        assert findings[example["left_row"], example["right_row"]] == example["finding"]
    assert report["rows_compared"] == len(pairs)
    for side, values in (("left", left), ("right", right)):
        assert report[side]["rows"] == len(values)
        assert report[side]["extra_rows"] == len(values) - len(pairs)


@pytest.mark.parametrize("left_type", TYPES)
def test_every_pair_of_types_by_position(left_type):
    for types in product([left_type], TYPES):
        left, right = near_tie_columns(random.Random(str(types)), *types, rows=25)
        tables = [{"x": native_column(*side)} for side in zip((left, right), types, strict=True)]
        check(xc.diff(*tables), left, right, types, [(n, n) for n in range(25)])


@pytest.mark.parametrize("name", KINDS)
def test_every_kind_of_column(name):
    kind, types = KINDS[name], ("int64", "float64")
    left, right = near_tie_columns(random.Random(name), *types, rows=40, nulls=kind.nulls)
    report = xc.diff({"x": kind.build(left, "int64")}, {"x": right[:-4]})
    check(report, left, right[:-4], types, [(n, n) for n in range(36)])
    assert [example["row"] for example in report["left"]["extra_row_examples"]] == [36, 37, 38]


@pytest.mark.parametrize(
    "types",
    [("int64", "float64"), ("uint128", "float32"), ("decimal128", "mixed"), ("float32", "float64")],
)
def test_by_key(types):
    """Keys have near ties, repeats, nulls and NaN. A key's n-th rows pair up."""
    seed = random.Random(str(types))
    numbers, values = (near_tie_columns(seed, *types, rows=300) for _ in range(2))
    words = [seed.choice(["a", "", None]) for _ in range(300)]
    tables, keys, cells = [], [], []
    for side, type_name in enumerate(types):
        order = seed.sample(range(300), 280)
        k, w, x = ([column[n] for n in order] for column in (numbers[side], words, values[side]))
        tables.append({"k": native_column(k, type_name), "w": w, "x": native_column(x, type_name)})
        keys.append([("nan" if a != a else a, b) for a, b in zip(k, w, strict=True)])
        cells.append(x)
    waiting = defaultdict(deque)
    for row, key in enumerate(keys[0]):
        waiting[key].append(row)
    pairs = [(waiting[key].popleft(), row) for row, key in enumerate(keys[1]) if waiting[key]]
    report = xc.diff(*tables, on=["k", "w"])
    check(report, *cells, types, pairs)
    for side, its_keys in zip(("left", "right"), keys, strict=True):
        assert report[side]["duplicate_keys"] == sum(n > 1 for n in Counter(its_keys).values())


@pytest.mark.parametrize("on", [None, "k"])
def test_rows_are_numbered_across_batches(on):
    keys = np.arange(70_000)
    changed = np.where(keys == 69_000, -1, keys)
    right = pa.Table.from_batches(pa.table({"k": keys, "x": changed}).to_batches(9_999))
    report = xc.diff({"k": keys, "x": keys}, right, on)
    assert counts(report) == {"equal": 69_999, "different": 1}
    (example,) = report["columns"]["x"]["examples"]
    assert (example["left_row"], example["right_row"], example["right"]) == (69_000, 69_000, "-1")


CONNECTIONS = []


def own_connection():
    """Before DuckDB 2, a relation does not keep its connection open."""
    CONNECTIONS.append(duckdb.connect())
    return CONNECTIONS[-1]


@pytest.fixture(autouse=True)
def close_connections():
    yield
    while CONNECTIONS:
        CONNECTIONS.pop().close()


FRAMES = {
    "dict": lambda values: {"x": values},
    "pandas": lambda values: pd.DataFrame({"x": values}).convert_dtypes(),
    "pandas_object": lambda values: pd.DataFrame({"x": pd.Series(values, dtype=object)}),
    "pandas_arrow": lambda values: pa.table({"x": values}).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": lambda values: pl.DataFrame({"x": values}),
    "polars_lazy": lambda values: pl.LazyFrame({"x": values}),
    "pyarrow": lambda values: pa.table({"x": values}),
    "duckdb": lambda values: own_connection().from_arrow(pa.table({"x": values})),
}
NOON = datetime(2020, 1, 1, 12)
# Two unequal values of each type.
VALUES = {
    "integer": (1, 0),
    "decimal": (Decimal("2.5"), Decimal("2.6")),
    "boolean": (True, False),
    "string": ("True", ""),
    "iso_text": ("2020-01-01", "2020-01-01 12:00:00"),
    "bytes": (b"\xff", b"\xfe"),
    "date": (NOON.date(), date(1, 1, 1)),
    "datetime": (NOON, NOON.replace(microsecond=1)),
    "zoned": (NOON.replace(tzinfo=UTC), NOON.replace(microsecond=1, tzinfo=UTC)),
    "time": (time(12), time(12, 0, 0, 1)),
    "duration": (timedelta(hours=12), timedelta(microseconds=-1)),
    "list": ([1, None], [1]),
    "struct": ({"a": 1, "b": ["x"]}, {"a": 1, "b": ["y"]}),
}


@pytest.mark.parametrize("type_name", VALUES)
def test_other_types_across_libraries(type_name):
    a, b = VALUES[type_name]
    # DuckDB turns a duration into an interval, which is another type.
    names = [name for name in FRAMES if (name, type_name) != ("duckdb", "duration")]
    left = {name: FRAMES[name]([a, b, None, a, None]) for name in names}
    right = {name: FRAMES[name]([a, b, None, b, a]) for name in names}
    for pair in product(names, repeat=2):
        report = xc.diff(left[pair[0]], right[pair[1]])
        assert counts(report) == {"equal": 3, "different": 1, "null_against_value": 1}, pair


@pytest.mark.parametrize("library", ["dict", "pyarrow"])
def test_values_of_different_types_differ(library):
    for ours, theirs in product(VALUES.values(), repeat=2):
        if ours is not theirs:
            right = FRAMES[library](list(theirs))
            assert counts(xc.diff({"x": ours}, right)) == {"different": 2}, (ours, theirs)
            assert "equal" not in counts(xc.diff({"x": [ours[0], ours[0]]}, right))


def test_mixed_objects():
    def equal(left, right):
        return counts(xc.diff({"x": left}, {"x": right}))["equal"]

    assert equal([1, "a", True, None], [1.0, "a", np.True_, None]) == 4
    assert equal([True, "a", 1], ["True", "a", "1"]) == 1
    assert equal(["true", True], [True, True]) < 2
    assert equal(["1", 1], [1, 1]) == 1
    assert xc.diff({"k": [1, "", "a"]}, {"k": [None, None, "a"]}, on="k")["rows_compared"] == 1


def test_times_in_any_unit_and_zone():
    fine = pd.Timestamp("2020-01-01 12:00:00.000000001")
    typed = pd.DataFrame({"x": [fine, fine]})
    assert counts(xc.diff(typed, {"x": [fine, NOON]})) == {"equal": 1, "different": 1}
    xc.assert_frame_equal({"x": np.array([NOON], "M8[h]")}, pl.DataFrame({"x": [NOON]}))
    east = NOON.replace(hour=14, tzinfo=timezone(timedelta(hours=2)))
    xc.assert_frame_equal({"x": [east]}, pd.DataFrame({"x": [NOON.replace(tzinfo=UTC)]}))


def test_categories_compare_by_value():
    left = pd.DataFrame({"x": pd.Categorical(["b", "a", None, "a"], categories=["b", "a"])})
    for dtype in (pl.Categorical, pl.Enum(["a", "b"]), pl.String):
        right = pl.DataFrame({"x": ["b", "a", None, "b"]}, schema={"x": dtype})
        assert counts(xc.diff(left, right)) == {"equal": 3, "different": 1}


def test_nested_values():
    left = pl.DataFrame(
        {"x": [{"n": None, "ids": [P]}, {"n": None, "ids": [P + 1]}]},
        schema={"x": pl.Struct({"n": pl.Null, "ids": pl.List(pl.Int128)})},
    )
    right = pa.table({"x": [{"ids": [float(P)], "n": None}] * 2})
    assert counts(xc.diff(left, right)) == {"equal": 1, "different": 1}
    repeated = pa.StructArray.from_arrays([[1], [1]], ["a", "a"])
    assert not xc.diff({"x": repeated}, {"x": [{"a": 1, "b": 2}]})["ok"]
    wide = pl.DataFrame({"x": [[2**127 - 1]]}, schema={"x": pl.List(pl.Int128)})
    with pytest.raises(ValueError, match="38 digits"):
        xc.diff(wide, wide)
    for cells in ([[1.5, True]], [{"a": NOON.date()}, {"a": NOON}], [[0.5, P + 1]]):
        with pytest.raises(TypeError, match="no one Arrow type"):
            xc.diff({"x": cells}, {"x": cells})
    for cells in ([[pd.Timestamp(1)]], [{"a": pd.Timedelta(1)}], [[time(1, tzinfo=UTC)]]):
        with pytest.raises(TypeError, match="nested times"):
            xc.diff({"x": cells}, {"x": cells})


def test_nan_is_not_null_and_only_a_named_index_is_data():
    frame = pd.DataFrame({"x": [math.nan, math.nan]}, index=[7, 8])
    right = pl.DataFrame({"x": [-math.nan, None]})
    assert counts(xc.diff(frame, right)) == {"equal": 1, "null_against_value": 1}
    assert xc.diff(frame, right)["left"]["extra_columns"] == []
    xc.assert_frame_equal(frame.rename_axis("id"), {"x": [math.nan] * 2, "id": [8, 7]}, on="id")


def test_pandas_without_pyarrow():
    script = """
        import sys
        sys.modules["pyarrow"] = None
        import exactcmp as xc, pandas as pd

        def frame(second):
            return pd.DataFrame({
                "string": ["a", str(second), None],
                "object": pd.array(["a", second, None], dtype=object),
                "category": pd.Categorical(["a", str(second), None]),
                "nullable": pd.array([1, second, None]),
                "boolean": pd.array([True, second == 1, None]),
                "zoned": pd.to_datetime([0, second, None], utc=True),
            })

        columns = xc.diff(frame(1), frame(2))["columns"].values()
        print({(c["equal"], c["different"]) for c in columns}, *xc.audit(frame(1))["columns"])
    """
    assert run_python(script) == "{(2, 1)} object nullable"


def test_a_rounded_id_is_not_equal():
    """pandas issue 66699."""
    left, right = pd.DataFrame({"x": [2**60 + 1]}), pd.DataFrame({"x": [2.0**60]})
    assert counts(xc.diff(left, right)) == {"rounded": 1}
    with pytest.raises(AssertionError, match=r"1152921504606846977.*rounded"):
        xc.assert_frame_equal(left, right)
    xc.assert_frame_equal(left, right, allow_rounded=True)


@pytest.mark.parametrize(
    "right", [{"x": [2]}, {"x": [None]}, {"x": [1, 1]}, {"x": [1], "y": [1]}, {}]
)
def test_allow_rounded_allows_nothing_else(right):
    with pytest.raises(AssertionError, match="The tables differ"):
        xc.assert_frame_equal({"x": [1]}, right, allow_rounded=True)


@pytest.mark.parametrize(
    ("left", "message"),
    [
        ({"x": [1]}, 'no column "k"; its columns are "x"'),
        ({"k": ["1"]}, "never match"),
        ({"k": [1], "x": [1, 2]}, "has 1 rows"),
    ],
)
def test_refusals(left, message):
    with pytest.raises(ValueError, match=message):
        xc.diff(left, {"k": [1]}, on="k")


def test_a_nested_key_is_refused():
    with pytest.raises(ValueError, match="nested"):
        xc.diff({"k": [[math.nan]]}, {"k": [[math.inf]]}, on="k")


def test_the_published_sky_survey_tables():
    intact = pd.read_csv(shared_data("sdss_dr14_intact.csv"), skiprows=1, low_memory=False)
    path = shared_data("sdss_dr14_damaged_15digits.csv")
    report = xc.diff(intact, pd.read_csv(path, low_memory=False))
    assert counts(report, "objid") == {"rounded": 240, "different": 9760}
