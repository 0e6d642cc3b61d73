"""Dask's arrays, Series and frames, against the answers of one process."""

from decimal import Decimal
from functools import partial

import exactcmp as xc
import numpy as np
import pandas as pd
import pytest
from support import P
from times import cells, numpy_times

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")
dd = pytest.importorskip("dask.dataframe")


def never(*arguments, **options):
    raise AssertionError("it was computed")


def lazily(function, *arguments, **options):
    with dask.config.set(scheduler=never):
        return function(*arguments, **options)


def spread(frame, partitions=3):
    with dask.config.set({"dataframe.convert-string": False}):
        return dd.from_pandas(frame, partitions, sort=False)


def computed(result):
    """Also checks that every partition has the dtypes of the meta."""
    for part in dask.compute(*result.to_delayed()):
        assert str(part.dtypes) == str(result._meta.dtypes)
    return result.compute()


FRAME = pd.DataFrame(
    {
        "id": P + np.arange(6),
        "x": [float(P), float(P), np.nan, 0.5, 1.0, 2.0],
        "some": pd.array([P + 1, 1, 2, 3, 4, None]),
        "t": numpy_times([10**9, 1, 2, 3, 4, None], "ns"),
        "text": ["1", "2", "3", str(P + 1), "5", ""],
    }
)
CALLS = [
    (xc.eq, "id x"),
    (xc.compare, "id x"),
    (xc.distinct, "some x"),
    (xc.gt, "some x"),
    (xc.classify, "id x"),
    (partial(xc.isclose, rel_tol=0), "id x"),
    (partial(xc.lt, b=1.0, unit="s"), "t"),
    (partial(xc.lt, b=None), "id"),
    (partial(xc.between, high=P + 2), "id x"),
    (partial(xc.isin, values=[float(P), 1]), "some"),
    (partial(xc.cast, to="float64", errors="null"), "id"),
    (partial(xc.clip, high=2.0**53 + 2), "id x"),
    (partial(xc.clip, low=0.5, unit="s"), "t"),
    (xc.hash, "x"),
    (xc.parse, "text"),
]


@pytest.mark.parametrize(("function", "names"), CALLS)
def test_series_stay_lazy_and_have_the_right_meta(function, names):
    frame = dd.from_pandas(FRAME, 3)
    result = lazily(function, *(frame[name] for name in names.split()))
    right = function(*(FRAME[name] for name in names.split()))
    assert list(map(repr, cells(computed(result)))) == list(map(repr, cells(right)))
    assert result.divisions == frame.divisions


@pytest.mark.parametrize(("function", "names"), CALLS[:-1])
def test_arrays_stay_lazy_and_have_the_right_meta(function, names):
    some = np.ma.array(FRAME["some"].fillna(0).to_numpy("int64"), mask=FRAME["some"].isna())
    arrays = [some if name == "some" else FRAME[name].to_numpy() for name in names.split()]
    result = lazily(function, *(da.from_array(it, 2 + n) for n, it in enumerate(arrays)))
    for block in dask.compute(*result.to_delayed()):
        assert (type(block), block.dtype) == (type(result._meta), result.dtype)
    assert list(map(repr, result.compute().tolist())) == list(map(repr, function(*arrays).tolist()))


def test_arrays_broadcast():
    ids, floats = P + np.arange(4).reshape(4, 1), np.array([float(P), float(P + 2)])
    for pair in ((da.from_array(ids, 3), floats), (ids, da.from_array(floats, 1))):
        assert lazily(xc.le, *pair).compute().tolist() == xc.le(ids, floats).tolist()
    with pytest.raises(ValueError, match="broadcast"):
        xc.eq(da.ones(3), da.ones(4))


def test_frames_other_partitions_and_lazy_scalars():
    frame, other = (dd.from_pandas(FRAME[["id", "some"]], it) for it in (3, 2))
    assert cells(computed(lazily(xc.eq, frame, float(P)))["some"]) == [False] * 5 + [None]
    assert computed(lazily(xc.eq, frame["id"], other["id"].astype(float))).sum() == 3
    assert computed(lazily(xc.eq, frame["id"], frame["id"].max())).sum() == 1
    assert len(frame[xc.gt(frame["id"], float(P))].compute()) == 5


def test_refusals_say_what_to_pass():
    frame = dd.from_pandas(FRAME, 2)
    for call, advice in (
        (lambda: xc.searchsorted(frame["id"], 1), r"Dask Series .* pass its .compute\(\)"),
        (lambda: xc.eq(frame["id"], FRAME["x"]), "from_pandas"),
        (lambda: xc.eq(frame["text"], 1), "xc.parse"),
        (lambda: xc.merge_asof(frame, frame, "id"), r"takes no Dask frame; call .compute\(\)"),
        (lambda: xc.merge(frame, frame, "id", report_rounded=True), "report_rounded takes no Dask"),
        (lambda: xc.audit(frame["id"]), "Dask Series is not a table"),
        (lambda: xc.diff(frame, "ids.parquet", "id"), "read that with dask.dataframe"),
    ):
        with pytest.raises(TypeError, match=advice):
            lazily(call)


def rows_of(frame):
    return sorted(zip(*(map(str, cells(column)) for _, column in frame.items()), strict=True))


@pytest.mark.parametrize("how", ["inner", "left", "right", "outer", "semi", "anti"])
@pytest.mark.parametrize("partitions", [(3, 4), (3, 1), (1, 2), (2, None)], ids=str)
def test_merge(how, partitions):
    left = pd.DataFrame(
        {"k": pd.array([*range(P, P + 20), None]), "g": list("ab") * 10 + ["a"], "v": P + 1}
    )
    right = pd.DataFrame({"k": [*map(float, range(P + 10, P + 30)), np.nan], "g": "a", "w": P + 3})
    sides = [
        it if n is None else spread(it, n) for it, n in zip((left, right), partitions, strict=True)
    ]
    joined = lazily(xc.merge, *sides, ["k", "g"], how=how)
    assert rows_of(computed(joined)) == rows_of(xc.merge(left, right, ["k", "g"], how=how))


def test_merge_of_times_with_seconds():
    left = pd.DataFrame({"t": numpy_times(range(0, 20 * 10**8, 10**8), "ns")})
    right = pd.DataFrame({"t": np.arange(20) / 10})
    joined = xc.merge(spread(left), spread(right), "t", unit="s").compute()
    assert sorted(joined["t_right"]) == [0, 0.5, 1, 1.5]


def without_examples(report):
    if not isinstance(report, dict):
        return report
    kept = (key for key in report if not key.endswith(("examples", "collision")))
    return {key: without_examples(report[key]) for key in kept}


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(0)
    ids = 2**60 + random.choice(10**6, 3000, replace=False)
    return pd.DataFrame(
        {
            "id": ids,
            "key": [f"k{n // 2}" for n in range(3000)],
            "price": [Decimal(n % 700).scaleb(-2) + 10**17 for n in range(3000)],
            "small": pd.array([None if n % 9 == 0 else n % 50 for n in range(3000)]),
            "rounded": ids.astype(float),
            "t": (ids + 2**59).astype(float).astype("int64").view("M8[ns]"),
            "nested": [{"id": int(it)} for it in ids],
        },
        index=np.arange(3000)[::-1],
    )


def test_audit(table):
    report = xc.audit(spread(table))
    assert without_examples(report) == without_examples(xc.audit(table))
    assert report["columns"]["t"]["damage"] == "float64"


@pytest.mark.parametrize("on", ["key", ["id", "key"]], ids=str)
def test_diff_and_differences(table, on):
    left = table.drop(columns="nested")
    right = left.assign(id=left["rounded"], small=left["small"] % 49, extra=1).iloc[6:]
    for sides in ((spread(left), spread(right, 2)), (left, spread(right))):
        report = xc.diff(*sides, on, abs_tol={"price": 1})
        assert without_examples(report) == without_examples(
            xc.diff(left, right, on, abs_tol={"price": 1})
        )
    found = lazily(xc.differences, spread(left), spread(right, 2), on)
    assert rows_of(computed(found)) == rows_of(xc.differences(left, right, on))
    xc.assert_frame_equal(spread(left), spread(left, 2), on)
    with pytest.raises(ValueError, match="pass the key columns"):
        xc.diff(spread(left), left)


@pytest.mark.parametrize("also", [(), "key"])
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_recover(table, also):
    damaged = table[["rounded", "key"]].rename(columns={"rounded": "id"})
    damaged.iloc[5, 0] = np.nan
    found = computed(xc.recover(spread(damaged), spread(table, 4), "id", also=also))
    right = xc.recover(damaged, table[["id", "key"]], "id", also=also)
    assert right["id_recovered"].count() > 1000
    pd.testing.assert_frame_equal(found, right, check_dtype=False, check_exact=True)


def test_series_from_files_whose_partitions_dask_would_merge(tmp_path):
    ids = pd.DataFrame({"id": 2**60 + np.arange(60)})
    tables = {"wide": ids.assign(x=1, y=2, z=3), "narrow": ids.astype(float)}
    for name, frame in tables.items():
        spread(frame, 6).to_parquet(tmp_path / name)
    wide, narrow = (dd.read_parquet(tmp_path / it, calculate_divisions=True) for it in tables)
    assert xc.eq(wide["id"], narrow["id"]).compute().tolist() == [True] + [False] * 59


def test_renamed_keys_and_a_missing_column(table):
    left = table[["id", "key", "small"]]
    right = left.drop(columns="small").rename(columns={"id": "ID"}).iloc[1:]
    found = xc.differences(spread(left), spread(right), "id", rename={"id": "ID"})
    parts = [part.compute()["finding"].tolist() for part in found.partitions]
    assert [it for part in parts for it in part] == ["only_left", "only_left"]
    report = xc.diff(spread(left), right, "id", ignore="small", rename={"id": "ID"})
    assert report["columns"]["key"]["equal"] == len(right)
    assert "dask DataFrame" in report.to_html()
    damaged = pd.DataFrame({"n": [2.0**60, 2.0**61]})
    intact = pd.DataFrame({"N": [2**60 + 1, 2**61 + 1]})
    mended = xc.recover(spread(damaged, 2), intact, "n", rename={"n": "N"}).compute()
    assert mended["n_recovered"].tolist() == intact["N"].tolist()
