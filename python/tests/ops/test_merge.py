"""`merge` in pandas, Polars and pyarrow."""

import datetime as dt
import math
import sys
from collections import Counter
from functools import partial
from random import Random

import exactcmp as xc
import key_oracle
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pytest
from key_oracle import HOWS, NAN_RULES, comparable
from support import KINDS, P, near_tie_columns, run_python, shared_data, to_list


def pandas_frame(columns):
    """Left to itself, pandas makes floats of a list of integers and `None`."""
    return pd.DataFrame({k: pandas_column(v) if type(v) is list else v for k, v in columns.items()})


def pandas_column(values):
    return pd.array(values, dtype=None if values else object)


FRAMES = {"pandas": pandas_frame, "polars": pl.DataFrame, "pyarrow": pa.table}
each_library = pytest.mark.parametrize("library", FRAMES)


def names(frame):
    return frame.column_names if isinstance(frame, pa.Table) else list(frame.columns)


def cells(frame, name):
    return to_list(frame.get_column(name) if isinstance(frame, pl.DataFrame) else frame[name])


def dtype(column):
    return column.type if isinstance(column, pa.ChunkedArray) else column.dtype


def check_rows(library, left, right, how, left_values, right_values, nan="ieee"):
    """Merges frames of these key columns, and checks which rows were paired."""
    on = [f"k{index}" for index in range(len(left))]
    frames = [
        FRAMES[library]({**dict(zip(on, keys, strict=True)), "row": np.arange(len(keys[0]))})
        for keys in (left, right)
    ]
    joined, _ = xc.merge(*frames, on=on, how=how, nan=nan, report_rounded=True)
    expected = key_oracle.join(left_values, right_values, how, nan)
    assert type(joined) is type(frames[0])
    if how in ("semi", "anti"):
        assert names(joined) == [*on, "row"]
        assert sorted(cells(joined, "row")) == [row for row, _ in expected]
    else:
        found = zip(cells(joined, "row"), cells(joined, "row_right"), strict=True)
        assert Counter(found) == Counter(expected)
    return joined


@pytest.mark.parametrize("how", HOWS)
@pytest.mark.parametrize(
    "kind", ["pandas", "pandas_nullable", "pandas_arrow", "pandas_object", "polars", "pyarrow"]
)
def test_numeric_keys_keep_their_values(kind, how):
    random, build = Random(kind + how), KINDS[kind].build
    for number, left_type in enumerate(KINDS[kind].types):
        types, nan = (left_type, random.choice(KINDS[kind].types)), NAN_RULES[number % 2]
        a, b = near_tie_columns(random, *types, rows=30, nulls=KINDS[kind].nulls)
        a, b = a + a[:9], b[5:] + b[5:12]
        left, right = build(a, types[0]), build(b, types[1])
        joined = check_rows(kind.partition("_")[0], [left], [right], how, [a], [b], nan)
        for suffix, values in (("", a), ("_right", b))[: len(names(joined)) // 2]:
            keys = comparable(cells(joined, f"k0{suffix}"))
            for row, key in zip(cells(joined, f"row{suffix}"), keys, strict=True):
                assert row is None or [key] == comparable([values[row]])


@each_library
@pytest.mark.parametrize("how", HOWS)
@pytest.mark.parametrize(
    "others",
    [["a", ""], [True, False], [dt.date(2020, 1, 1), dt.date(1970, 1, 1)], [b"a", b""], [0, 1]],
    ids=["text", "bool", "date", "bytes", "int"],
)
def test_several_keys_with_nulls_and_duplicates(library, how, others):
    random = Random(how)
    left, right = (
        [random.choices([*numbers, None], k=40), random.choices([*others, None], k=40)]
        for numbers in ([0, P, P + 1], [-0.0, float(P), 0.5])
    )
    check_rows(library, left, right, how, left, right)


@each_library
@pytest.mark.parametrize("how", HOWS)
@pytest.mark.parametrize("values", [[1, 2], ["a", "b"]])
@pytest.mark.parametrize("rows", [0, 2])
def test_a_side_with_no_rows_or_only_nulls(library, how, values, rows):
    for left, right in ((values, [None] * rows), ([None] * rows, values)):
        check_rows(library, [left], [right], how, [left], [right])
    check_rows(library, [[None] * rows], [[None]], how, [[None] * rows], [[None]])


@pytest.mark.parametrize("how", HOWS)
@pytest.mark.parametrize(
    ("library", "encode", "other"),
    [
        ("pandas", pd.Categorical, list),
        ("pandas", pd.Categorical, pd.Categorical),
        ("polars", lambda v: pl.Series(v, dtype=pl.Categorical), list),
        ("polars", lambda v: pl.Series(v, dtype=pl.Enum(["b", "a"])), list),
        ("pyarrow", lambda v: pa.array(v).dictionary_encode(), list),
        ("pyarrow", lambda v: pa.array(v, pa.string_view()), list),
    ],
)
def test_text_keys_in_different_encodings(library, encode, other, how):
    left, right = ["a", None, "b", "a"], ["c", "a", None]
    check_rows(library, [encode(left)], [other(right)], how, [left], [right])


@each_library
@pytest.mark.parametrize("how", HOWS)
def test_columns_keep_their_types(library, how):
    payload = {"big": np.array([2**64 - 1, 1], "uint64"), "flag": np.array([True, False])}
    left = FRAMES[library]({"id": np.array([P, P + 1]), **payload})
    right = FRAMES[library]({"id": np.array([P, 0.5], "float32"), **payload})
    joined = xc.merge(left, right, "id", how=how)
    for name in names(joined):
        source = (right if name.endswith("_right") else left)[name.removesuffix("_right")]
        found = dtype(joined[name])
        if library == "pandas" and None in cells(joined, name):
            found = found.numpy_dtype
        assert found == dtype(source)
        assert {cell for cell in cells(joined, name) if cell == cell} <= {None, *to_list(source)}


@pytest.mark.parametrize(
    "column",
    [
        pa.array([[1], None]),
        pa.array([{"a": 1}, {"a": 2}]),
        pa.array(["a", "b"], pa.string_view()),
        pa.array([b"a", b"b"], pa.binary_view()),
        pa.array(["a", "b"]).dictionary_encode(),
        pa.RunEndEncodedArray.from_arrays([1, 2], [5, 6]),
        pa.array([bytes(16), None], pa.uuid()),
        pa.nulls(2),
    ],
    ids=lambda column: str(column.type),
)
def test_pyarrow_carries_any_column(column):
    left = pa.record_batch({"id": [1, 2], "cargo": column})
    joined = xc.merge(left, pa.table({"id": [2.0, 3.0]}), "id", how="outer")
    assert joined["cargo"].type == column.type
    expected = dict(zip([1, 2, None], [*column.to_pylist(), None], strict=True))
    assert dict(zip(cells(joined, "id"), cells(joined, "cargo"), strict=True)) == expected


@each_library
@pytest.mark.parametrize("how", ["inner", "outer", "semi"])
@pytest.mark.parametrize("name", ["", "*", "^.*$", "a.b", "key_1", "left0", "_merge", "self"])
def test_odd_column_names(library, how, name):
    left = FRAMES[library]({name: [P, P + 1], "column_0": [1, 2]})
    right = FRAMES[library]({name: [float(P)]})
    joined, rounded = xc.merge(left, right, name, how=how, report_rounded=True)
    assert names(joined) == [name, "column_0", *([] if how == "semi" else [f"{name}_right"])]
    assert sorted(cells(joined, name)) == ([P, P + 1] if how == "outer" else [P])
    assert names(rounded.left) == [name, "candidates"]


@pytest.mark.parametrize("name", [0, True, ("a", "b"), 1.5])
def test_pandas_labels_of_any_type_and_a_repeating_index(name):
    left = pd.DataFrame({name: [P, P + 1]}, index=[7, 7])
    right = pd.DataFrame({"id": [float(P)]}, index=["x"])
    joined, rounded = xc.merge(left, right, left_on=name, right_on="id", report_rounded=True)
    assert (names(joined), joined.to_numpy().tolist()) == ([name, "id"], [[P, P]])
    assert rounded.left.to_numpy().tolist() == [[P + 1, 1]]


@pytest.mark.parametrize("name", ["name", "", "*", "^n.*$"])
@pytest.mark.parametrize(("rows", "gap"), [(9, None), (9, "-"), (300_001, "-")])
def test_polars_strings_stay_with_their_rows(name, rows, gap):
    names = [gap if row % 7 == 0 else f"customer {row}" for row in range(rows)]
    right = pl.DataFrame({"key": np.arange(rows) * 2.0, name: names})
    right = pl.concat([right[:5], right[5:]], rechunk=False)
    merged = xc.merge(pl.DataFrame({"key": np.arange(rows)[::-1]}), right, on="key", how="left")
    expected = {key: None if key % 2 else names[key // 2] for key in range(rows)}
    assert merged.columns == ["key", "key_right", name]
    assert {key: text for key, _, text in merged.iter_rows()} == expected


def test_pandas_never_rounds_the_integers_inside_a_column():
    intervals = pd.arrays.IntervalArray.from_breaks([0, P + 1])
    sparse, coded = pd.arrays.SparseArray([P + 1]), pd.Categorical([P + 1])
    left = pd.DataFrame({"id": [1], "range": intervals, "sparse": sparse, "coded": coded})
    joined = xc.merge(left, pd.DataFrame({"id": [2]}), "id", how="outer").sort_values("id")
    first = [joined[name].iloc[0] for name in ("range", "sparse", "coded")]
    assert [int(first[0].right), int(first[1]), int(first[2])] == [P + 1] * 3


@each_library
def test_rounded_keys(library):
    left = FRAMES[library]({"id": [P + 1, P + 1, P + 1, 5, None], "tag": list("aabaa")})
    right = FRAMES[library]({"id": [float(P)] * 3 + [5.0, math.nan], "tag": list("aaaaa")})
    joined, rounded = xc.merge(left, right, ["id", "tag"], report_rounded=True)
    assert (cells(joined, "id"), rounded.pairs) == ([5], 6)
    assert [cells(rounded.left, name) for name in ("id", "candidates")] == [[P + 1] * 2, [3, 3]]
    assert [cells(rounded.right, name) for name in ("id", "candidates")] == [[P] * 3, [2, 2, 2]]


@pytest.mark.parametrize(
    "read", [partial(pl.read_csv, infer_schema_length=None), pyarrow.csv.read_csv, pd.read_csv]
)
def test_sky_survey_ids_match_their_damaged_copies_only_after_rounding(read):
    frame = read(shared_data("sdss_dr14_ids_paired.csv"))
    joined, rounded = xc.merge(
        frame, frame, left_on="objid", right_on="objid_15d", report_rounded=True
    )
    assert (len(joined), rounded.pairs) == (0, 1078)
    assert sum(cells(rounded.right, "candidates")) == 1078


@each_library
def test_bad_input(library):
    frame = FRAMES[library]({"id": [1], "text": ["1"]})
    other = FRAMES["polars" if library == "pandas" else "pandas"]({"id": [1]})
    for right, options, error, message in [
        (other, {"on": "id"}, TypeError, "cannot merge a"),
        (pl.LazyFrame({"id": [1]}), {"on": "id"}, TypeError, "collect it first"),
        (frame, {}, ValueError, "name the keys"),
        (frame, {"on": []}, ValueError, "at least one"),
        (frame, {"on": "ID"}, ValueError, "left frame has no column 'ID'"),
        (frame, {"on": "id", "how": "full"}, ValueError, "unknown how"),
        (frame, {"on": "id", "nan": "least"}, ValueError, "least"),
        (frame, {"on": "text", "nan": "least"}, ValueError, "least"),
        (frame, {"on": "id", "suffix": ""}, ValueError, "another suffix"),
        (frame, {"left_on": "id", "right_on": "text"}, TypeError, "cannot join 'id'.*'text'"),
    ]:
        with pytest.raises(error, match=message):
            xc.merge(frame, right, **options)


@pytest.mark.skipif(sys.platform != "linux", reason="limits the address space")
def test_a_result_too_large_to_allocate():
    script = """
        import resource
        import numpy as np, pandas as pd, polars as pl, pyarrow as pa
        import exactcmp as xc

        resource.setrlimit(resource.RLIMIT_AS, (2**36, 2**36))
        ones, text = np.ones(2**18, "int64"), ["a"] * 2**18

        def attempt(join, *arguments):
            try:
                join(*arguments)
            except MemoryError:
                print("refused")

        attempt(xc.join_indices, ones, ones * 1.0)
        for build in (pd.DataFrame, pl.DataFrame, pa.table):
            left, right = build({"id": ones, "text": text}), build({"id": ones * 1.0, "text": text})
            attempt(xc.merge, left, right, "id")
            attempt(xc.merge, left, right, "text")
            print(len(xc.merge(left, right, "id", how="anti")))
    """
    assert run_python(script).split() == ["refused", *["refused", "refused", "0"] * 3]


@pytest.mark.parametrize("how", HOWS)
def test_a_subclass_of_pandas_frame_stays_one(how):
    class Orders(pd.DataFrame):
        @property
        def _constructor(self):
            return Orders

    orders = Orders({"id": [P + 1, P, P]})
    assert type(xc.merge(orders, pd.DataFrame({"id": [float(P), 7.0]}), on="id", how=how)) is Orders


@pytest.mark.parametrize("how", ["inner", "right", "semi"])
def test_a_geodataframe_keeps_its_geometry(how):
    gpd = pytest.importorskip("geopandas")
    points = gpd.points_from_xy([1, 2], [3, 4], crs=4326)
    places = gpd.GeoDataFrame({"id": [P + 1, P], "place": points}, geometry="place")
    joined = xc.merge(places, pd.DataFrame({"id": [float(P)]}), on="id", how=how)
    assert (joined.crs, list(joined.geometry.x)) == (places.crs, [2])


@pytest.mark.parametrize("merge", [xc.merge, xc.merge_asof])
def test_frames_that_forbid_repeated_labels(merge):
    left = pd.DataFrame({"k": [1, 2]}).set_flags(allows_duplicate_labels=False)
    assert merge(left, left.astype(float), on="k").to_dict("list") == {
        "k": [1, 2],
        "k_right": [1, 2],
    }


@pytest.mark.parametrize("merge", [xc.merge, xc.merge_asof])
def test_a_table_from_pandas_goes_back_with_its_nullable_integers(merge):
    left = pa.Table.from_pandas(pd.DataFrame({"k": [1, 2], "id": pd.array([P + 1, None])}))
    joined = merge(left, pa.table({"k": [1.0, 2.0]}), on="k").to_pandas()
    assert joined["id"].dropna().tolist() == [P + 1]
