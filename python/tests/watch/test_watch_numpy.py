"""The roundings that NumPy makes."""

import exactcmp as xc
import numpy as np
import pandas as pd
import pytest
from watch_cells import BIG, NEAR, outcome, summary

IDS = np.array([3, BIG, BIG + 1])
FLOATS = np.array([0.5, NEAR, np.nan])
NAMES = {"np": np, "pd": pd, "xc": xc, "BIG": BIG, "NEAR": NEAR, "ids": IDS, "floats": FLOATS}


def rounded(operation, values=1):
    return [("rounded", operation, values)]


CELLS = {
    "np.array([BIG, 0.5, BIG + 1])": rounded("array"),
    "np.array([[BIG, np.nan], [1, BIG]])": rounded("array", 2),
    "np.array([2**63 + 1, -1])": rounded("array"),
    "np.array(object=[BIG, None], dtype=float)": rounded("array"),
    "np.asarray(ids, dtype=np.float32)": rounded("asarray", 2),
    "np.concatenate([ids, floats])": rounded("concatenate"),
    "np.concatenate([ids, ids.astype('uint64')])": rounded("concatenate", 2),
    "np.stack([ids, floats], axis=1)": rounded("stack"),
    "np.hstack([ids, [0.5]])": rounded("hstack"),
    "np.vstack([ids, floats])": rounded("vstack"),
    "np.column_stack((ids, floats))": rounded("column_stack"),
    "np.where(ids > 3, ids, np.nan)": rounded("where"),
    "np.where([1, 0, 0], floats, BIG)": rounded("where"),
    "np.asarray(pd.DataFrame({'id': ids, 'x': floats}))": rounded("asarray"),
    "np.where([1, 0], pd.Series([BIG, None], dtype='Int64'), np.nan)": (
        rounded("where") if pd.__version__ >= "2.2" else []
    ),
    "ids.astype(float)": rounded("astype"),
    "ids + 0.5": rounded("+"),
    # Sound
    "np.array([1, 0.5, BIG + 1, 1e300]), np.array([BIG]), np.array([BIG, 0.5], object)": [],
    "np.where(ids == 3, ids, np.nan), np.where(ids), np.concatenate([ids, ids])": [],
    "ids > 0.5, ids >= floats, ids == BIG, floats == 0.5, ids.mean(), xc.eq(ids, floats)": [],
    "np.ma.array(ids, mask=[0, 1, 0]) == floats": [],
    "np.array(['a']) == 'a', np.array([], float) == BIG, np.isin(ids, [3.0])": [],
    "np.array([1j]).real.astype(int), np.asarray(np.array([1j]), dtype=float)": [],
}


@pytest.mark.parametrize("code", CELLS)
def test_cells(code):
    assert summary(code, NAMES) == CELLS[code]


@pytest.mark.parametrize("code", ["ids == floats[:2]", "np.stack([])", "np.array([[1], 2])"])
def test_errors_stay_the_same(code):
    expected = outcome(code, NAMES)
    assert expected[0] is ValueError
    with xc.watch():
        assert outcome(code, NAMES) == expected


def test_an_operator_raises_at_its_line_and_only_inside_the_block():
    with pytest.raises(xc.RoundingError, match="gave True, not False"), xc.watch(errors="raise"):
        assert (IDS == FLOATS)[1]
    assert (IDS == FLOATS)[1]
