"""The watch on NumPy."""

import pickle
import sys
import weakref

import exactcmp as xc
import numpy as np
import pandas as pd
import pytest
from support import run_python
from watch_cells import BIG, NEAR, outcome, summary, unset_hooks

IDS = np.array([3, BIG, BIG + 1])
FLOATS = np.array([0.5, NEAR, np.nan])
NAMES = {"np": np, "pd": pd, "xc": xc, "BIG": BIG, "NEAR": NEAR, "ids": IDS, "floats": FLOATS}


def rounded(operation, values=1):
    return [("rounded", operation, values)]


def wrong(operation, values=1):
    return [("miscompared", operation, values)]


def suspect(operation):
    return [("suspect_key", operation, 1)]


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
    "np.where([1, 0, 0], floats, BIG)": rounded("where", 2),
    "ids == floats": wrong("=="),
    "ids != NEAR": wrong("!="),
    "floats < BIG": wrong("<"),
    "np.less_equal(ids, floats)": wrong("<="),
    "ids[:, None] > floats": wrong(">"),
    "floats[::-1] >= ids[::-1]": wrong(">="),
    "np.float32([2**24]) == np.array([2**24 + 1, 2**24])": [],
    "np.ma.array(ids, mask=[1, 0, 0]) == floats": wrong("=="),
    "np.isin(ids, floats)": wrong("isin") + suspect("isin"),
    "np.isin(floats, [BIG], invert=True)": wrong("isin") + suspect("isin"),
    "np.isin(floats, [BIG - 1])": suspect("isin"),
    "np.searchsorted(ids, NEAR, side='right')": wrong("searchsorted") + suspect("searchsorted"),
    "np.searchsorted(ids.astype('uint64'), np.array([BIG - 1]), 'right')": wrong("searchsorted"),
    "np.testing.assert_array_equal(ids[1:2], floats[1:2])": wrong("assert_array_equal"),
    "np.isin(ids, [BIG, np.nan])": rounded("isin"),
    "ids == [3, BIG, 0.5]": rounded("=="),
    "np.asarray(pd.DataFrame({'id': ids, 'x': floats}))": rounded("asarray"),
    "np.where([1, 0], pd.Series([BIG, None], dtype='Int64'), np.nan)": (
        rounded("where") if pd.__version__ >= "2.2" else []
    ),
    # Sound
    "np.array([1, 0.5, BIG + 1, 1e300]), np.array([BIG]), np.array([BIG, 0.5], object)": [],
    "np.where(ids == 3, ids, np.nan), np.where(ids), np.concatenate([ids, ids])": [],
    "ids > 0.5, ids >= floats, ids == BIG, floats == 0.5, ids.mean(), xc.eq(ids, floats)": [],
    "np.ma.array(ids, mask=[0, 1, 0]) == floats": [],
    "np.array(['a']) == 'a', np.array([], float) == BIG, np.isin(ids, [3.0])": [],
    "np.array([1j]).real.astype(int), np.asarray(np.array([1j]), dtype=float)": [],
    # Not watched
    "ids.astype(float), ids + 0.5, np.append(ids, 0.5)": [],
    "ids[1] == floats[1]": [],
    "ids.searchsorted(NEAR, 'right')": [],
    "np.equal(ids, floats, out=np.empty(3, bool))": [],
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


def test_dispatched_functions_keep_their_identity_and_no_reference_leaks():
    before = np.concatenate, np.equal, sys.getrefcount(IDS)
    with xc.watch():
        result = weakref.ref(np.equal(IDS, 1, dtype=bool))
        assert result() is None
        assert (np.concatenate, np.equal, sys.getrefcount(IDS)) == before


def test_every_hook_is_set():
    assert unset_hooks("numpy") == []


def test_array_is_watched_in_a_hot_loop_and_can_be_pickled():
    before = np.array
    with xc.watch() as findings:
        for _ in range(500):
            np.array([BIG, 0.5])
        pickled = pickle.dumps(np.array)
    assert [found.values for found in findings] == [500]
    assert pickle.loads(pickled) is np.array is before


def test_an_integer_beyond_64_bits():
    code = "np.array([2.0**70]) == 2**70 + 1"
    is_wrong = eval(code)[0]
    assert summary(code, NAMES) == (wrong("==") if is_wrong else [])


def test_a_daemon_thread_inside_a_comparison_lets_python_exit():
    script = """
        import threading, time
        import exactcmp as xc, numpy as np

        def compare_for_ever(values):
            while True:
                values < 5

        watch = xc.watch()
        watch.__enter__()
        for rows in (10, 10_000, 2_000_000):
            threading.Thread(target=compare_for_ever, args=[np.arange(rows)], daemon=True).start()
        time.sleep(0.3)
        print("done")
    """
    assert run_python(script) == "done"
