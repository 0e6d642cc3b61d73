"""xarray's objects, in memory and over Dask arrays."""

import exactcmp as xc
import numpy as np
import pandas as pd
import pytest
from support import P
from times import numpy_times

xr = pytest.importorskip("xarray")
dask = pytest.importorskip("dask")

IDS = xr.DataArray([P, P + 1, P + 2], {"x": [10, 20, 30]}, name="id", attrs={"units": "1"})
FLOATS = xr.DataArray([[float(P)] * 2, [float(P + 2)] * 2], {"y": [0, 1], "x": [30, 20]})


def never(*arguments, **options):
    raise AssertionError("it was computed")


@pytest.mark.parametrize("load", [lambda it: it, lambda it: it.chunk(x=1)], ids=["eager", "lazy"])
def test_arrays_are_aligned_and_broadcast_as_by_xarray(load):
    ids, floats = load(IDS), load(FLOATS)
    small_ids, small_floats = IDS - P, FLOATS - P
    with dask.config.set(scheduler=never):
        pairs = [
            (xc.gt(ids, floats), small_ids > small_floats),
            (xc.eq(float(P), ids), small_ids == 0),
            (xc.between(ids, FLOATS, 2.0**60), small_ids >= small_floats),
            (xc.isin(ids, [float(P)]), small_ids == 0),
            (xc.clip(ids, floats), np.maximum(small_ids, small_floats.astype(int)) + P),
            (xc.le(ids.isel(x=1), float(P)), small_ids.isel(x=1) <= 0),
        ]
    for result, right in pairs:
        assert (result.chunks is None) == (ids.chunks is None)
        assert result.dtype == result.compute().dtype == right.dtype
        xr.testing.assert_equal(result, right)


@pytest.mark.parametrize("load", [lambda it: it, lambda it: it.chunk(1)], ids=["eager", "lazy"])
def test_nat_gives_what_it_does_in_xarray(load):
    times = load(xr.DataArray(numpy_times([10**9, 10**9 + 1, None], "ns"), dims="t"))
    assert xc.eq(times, 1.0, unit="s").values.tolist() == [True, False, False]
    assert xc.ne(times, 1.0, unit="s").values.tolist() == [False, True, True]
    np.testing.assert_array_equal(xc.compare(times, 1.0, unit="s"), [0, 1, np.nan])
    clipped = xc.clip(times, high=1.0, unit="s")
    np.testing.assert_array_equal(clipped, numpy_times([10**9, 10**9, None], "ns"))


def test_an_outer_join_cannot_round_the_ids():
    with xr.set_options(arithmetic_join="outer"), pytest.raises(ValueError, match="align"):
        xc.eq(IDS, FLOATS)


def test_a_dataset():
    dataset = xr.Dataset({"id": IDS, "grid": (("y", "x"), np.zeros((2, 3)))})
    assert xc.eq(dataset, float(P))["id"].values.tolist() == [True, False, False]
    report = xc.audit(dataset.chunk())
    assert (report["rows"], report["columns"]["id"]["distinct"], report["ok"]) == (6, 3, False)
    assert not xc.audit(xr.Dataset(coords={"id": [P + 1]}))["ok"]
    damaged = dataset.assign(id=IDS.astype(float))
    assert xc.diff(dataset, damaged)["columns"]["id"]["rounded"] == 2
    assert xc.diff(dataset, dataset.isel(x=[2, 0, 1]).transpose(), on=["x", "y"])["ok"]
    assert xc.diff(dataset, dataset.to_dataframe())["ok"]
    wide, tall = (xr.Dataset({"v": (("a", "b"), np.zeros(it))}) for it in ((2, 3), (3, 2)))
    assert not xc.diff(wide, tall)["ok"]


def test_refusals_say_what_to_pass():
    with pytest.raises(TypeError, match=r"xarray DataArray .* pass its .to_numpy\(\)"):
        xc.searchsorted(IDS, 1)
    with pytest.raises(TypeError, match=r"pass its .to_dataset\(\)"):
        xc.audit(IDS)
    with pytest.raises(TypeError, match="no variable of the Dataset has all its dimensions"):
        xc.audit(xr.Dataset({"a": ("x", [1, 2]), "b": ("y", [1, 2])}))


@pytest.mark.parametrize("dtype", ["Int64", "int64[pyarrow]"])
def test_nullable_integers_are_not_rounded(dtype):
    def dataset(first):
        return xr.Dataset.from_dataframe(pd.DataFrame({"id": pd.array([first, None], dtype)}))

    ids = dataset(P + 1)
    assert xc.eq(ids["id"], P).values.tolist() == [False, False]
    assert xc.clip(ids["id"], 0.5).values[0] == P + 1
    assert xc.diff(dataset(P), ids)["columns"]["id"]["different"] == 1
    assert xc.audit(ids)["columns"]["id"]["lost_in_float64"] == 1


def test_other_kinds_of_operand():
    assert xc.eq(IDS, [1.5, P + 1, 3]).values.tolist() == [False, True, False]
    masked = np.ma.array([P, P + 1, P + 2], mask=[False, True, False])
    assert xc.eq(IDS, masked).values.tolist() == [True, False, True]
    with pytest.raises(TypeError, match="not with a pandas int64 Series"):
        xc.eq(IDS, pd.Series([1, 2, 3]))
    with pytest.raises(TypeError, match="variable 'name'"):
        xc.eq(xr.Dataset({"id": IDS, "name": ("x", ["a", "b", "c"])}), 1)
