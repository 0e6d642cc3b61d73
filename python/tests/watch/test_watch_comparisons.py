"""Comparisons, look-ups and joins between large integers and floats. Polars has its own file."""

import operator

import exactcmp as xc
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from watch_cells import BIG, NEAR, outcome, summary, watched

NAMES = {"np": np, "pd": pd, "pa": pa, "pc": pc, "xc": xc, "BIG": BIG, "NEAR": NEAR}
NAMES |= {"operator": operator, "Subclass": type("Subclass", (pd.Series,), {})}
NAMES |= {"ids": np.array([3, BIG, BIG + 1]), "floats": np.array([0.5, NEAR, np.nan])}


def wrong(operation, values=1):
    return [("miscompared", operation, values)]


def suspect(operation, values=1):
    return [("suspect_key", operation, values)]


ARRAYS = {
    "ids == floats": wrong("=="),
    "operator.eq(ids, floats)": wrong("=="),
    "ids != NEAR": wrong("!="),
    "floats < BIG": wrong("<"),
    "NEAR >= ids": wrong(">="),
    "np.less_equal(ids, floats)": wrong("<="),
    "np.equal(ids, floats, out=np.empty(3, bool))": wrong("=="),
    "ids[:, None] > floats": wrong(">"),
    "floats[::-1] >= ids[::-1]": wrong(">="),
    "np.ma.array(ids, mask=[1, 0, 0]) == floats": wrong("=="),
    "np.array([2**63 + 1]) == 2.0**63": wrong("=="),
    "ids == pa.array(floats)": wrong("=="),
    "np.float32([2**24]) == np.array([2**24 + 1, 2**24])": suspect("=="),
    "np.isin(ids, floats)": wrong("isin") + suspect("isin"),
    "np.isin(floats, [BIG], invert=True)": wrong("isin") + suspect("isin"),
    "np.isin(floats, [BIG - 1])": suspect("isin"),
    "np.searchsorted(ids, NEAR, side='right')": wrong("searchsorted") + suspect("searchsorted"),
    "ids.searchsorted(NEAR, 'right')": wrong("searchsorted") + suspect("searchsorted"),
    "ids[::-1].searchsorted(NEAR, 'left', [2, 1, 0])": suspect("searchsorted"),
    "np.searchsorted(ids.astype('uint64'), np.array([BIG - 1]), 'right')": wrong("searchsorted"),
    "np.testing.assert_array_equal(ids[1:2], floats[1:2])": wrong("assert_array_equal"),
    "np.array_equal(ids[1:2], floats[1:2])": wrong("array_equal"),
    "np.isin(ids, [BIG, np.nan])": [("rounded", "isin", 1)],
    "ids == [3, BIG, 0.5]": [("rounded", "==", 1)],
    "xc.isin(pa.array(ids), {NEAR})": suspect("xc.isin"),
    "xc.merge(pa.table({'k': ids}), pa.table({'k': floats}), 'k')": suspect("xc.merge"),
    # Sound
    "ids > 0.5, ids >= floats, ids == BIG, floats == 0.5, ids < np.inf, xc.eq(ids, floats)": [],
    "np.ma.array(ids, mask=[0, 1, 0]) == floats, np.array_equal(ids, floats)": [],
    "np.array(['a']) == 'a', np.array([], float) == BIG, np.isin(ids, [3.0])": [],
    "ids.dtype == np.int64, ids == None, ids.astype('uint64') == ids, ids == [3, BIG, None]": [],
    "pa.array(ids) == pa.array(floats), pc.equal(pa.array(ids), BIG)": [],
}


@pytest.mark.parametrize("code", ARRAYS)
def test_arrays(code):
    assert summary(code, NAMES) == ARRAYS[code]


def test_an_integer_beyond_64_bits():
    code = "np.array([2.0**70]) == 2**70 + 1"
    assert summary(code, NAMES) == (wrong("==") if eval(code)[0] else [])


def test_pyarrow_itself_refuses_to_round():
    with xc.watch() as findings:
        assert outcome("pc.equal(pa.array(ids), NEAR)", NAMES)[0] is pa.ArrowInvalid
    assert findings == []


def test_an_operator_raises_at_its_line_and_only_inside_the_block():
    ids, floats = NAMES["ids"], NAMES["floats"]
    with pytest.raises(xc.RoundingError, match="gave True, not False"), xc.watch(errors="raise"):
        assert (ids == floats)[1]
    assert (ids == floats)[1]


def frames(n):
    return NAMES | {
        "n": n,
        "f": float(n),
        "s": pd.Series([n, 7], name="id"),
        "df": pd.DataFrame({"id": [n, 7], "k": [1, 2], "price": [0.5, 0.1]}),
        "floats": pd.DataFrame({"id": [float(n), 7.0]}),
        "by_float": pd.DataFrame({"x": [1, 2]}, pd.Index([float(n), 7.0], name="id")),
    }


ID = 2**60 + 1
MISCOMPARED = [
    ("==", "s == f"),
    ("==", "floats.id == n"),
    ("==", "Subclass(s) == f"),
    ("==", "df[['id']] == floats"),
    ("==", "s.astype('Int64').eq(floats.id)"),
    ("==", "s.astype('int64[pyarrow]').astype('Int64') == [f, 7]"),
    ("==", "df.eq(floats.id, axis='index')"),
    ("==", "df == [f, 0, 0]"),
    ("==", "np.equal(s, f)"),
    ("!=", "pd.Index(s) != f"),
    ("<", "floats.id < s"),
    ("<", "f < df"),
    ("<=", "s <= f"),
    (">", "df > f"),
    (">=", "floats.id >= n"),
    ("between", "s.between(0, f)"),
    ("between", "s.between(left=f, right=np.inf, inclusive='neither')"),
    ("query", "df.query('id > @f', engine='python')"),
    ("query", "df.query('k > 0 & `id` + 0 <= @f')"),
    ("query", "df.query('id.between(0, @f)')"),
    ("query", "df.set_index('id').query('0 < id <= @g', local_dict={'g': f})"),
    ("eval", "df.eval('x = id > @floats.id')"),
    ("searchsorted", "s[::-1].searchsorted(f, side='right')"),
    ("assert_frame_equal", "pd.testing.assert_frame_equal(df[['id']], floats, check_dtype=False)"),
    ("assert_series_equal", "pd.testing.assert_series_equal(floats.id, s, check_dtype=False)"),
]
LOOKUPS = [
    ("merge", "df.merge(floats)"),
    ("merge", "pd.merge(left=df, right=floats.id, how='left', on=['id'])"),
    ("merge", "df.merge(floats.assign(k=1), on=['k', 'id'])"),
    ("merge", "df.merge(by_float, left_on=s, right_index=True)"),
    ("merge", "df.pipe(pd.merge, by_float, on='id')"),
    ("merge_ordered", "pd.merge_ordered(df, floats, how='inner')"),
    ("join", "df.join(by_float, on='id')"),
    ("join", "df.set_index('id').join(by_float)"),
    ("loc", "by_float.loc[n]"),
    ("loc", "by_float.loc[[n], 'x']"),
    ("at", "by_float.at[n, 'x']"),
]
SUSPECT = [
    *LOOKUPS,
    ("isin", "s.isin(floats.id)"),
    ("isin", "floats.isin(s.to_numpy())"),
    ("isin", "df.isin({'id': [f]})"),
    ("isin", "s.isin({f})"),
    ("isin", "s.isin(x for x in [f])"),
    ("query", "df.query('id in @floats.id')"),
    ("==", "s == f"),
    ("loc", "df.set_index('id').loc[f]"),
    ("searchsorted", "s[::-1].searchsorted(f)"),
    ("xc.merge", "xc.merge(df, floats, on='id')"),
    ("xc.isin", "xc.isin(s, [f])"),
    ("xc.isin", "xc.isin(s.astype(object), [f])"),
]
QUIET = [
    "s > 0.5, s == n, df.price.astype('float32') == 0.1, s.isin([n, 3]), s < 1.7e18",
    "df.merge(floats.assign(k=[1, 2]), on='k'), df.join(s, rsuffix='_')",
    "xc.eq(s, f), xc.merge(df, df, on='k', how='left'), s.isin(x for x in [n])",
    "(t := df.set_index(pd.to_timedelta(s))).join(t, rsuffix='_'), t.loc[t.index[0], 'k']",
    "df.query('1 in k and id != [1.5]'), df.pipe((pd.merge, 'left'), right=df)",
    "df.dtypes.eq(np.float32), df.assign(eq=1)['eq'], df.loc[df.k > 1], df.loc[:, 'id']",
    "df.assign(t='a').query('t == \"a\" and id == @n and price.abs() < 1'), df.isin(df)",
    "pd.testing.assert_frame_equal(df[['id']], floats, check_dtype=False, rtol=1e-9)",
    "pd.testing.assert_frame_equal(df, df[::-1], check_like=True), s.astype('category') == n",
]


@pytest.mark.parametrize(("operation", "code"), MISCOMPARED + LOOKUPS)
def test_miscompared(operation, code):
    assert [it for it in summary(code, frames(ID)) if it[0] != "suspect_key"] == wrong(operation)
    assert watched(code, frames(ID))[0].column in ("id", None)
    assert summary(code, frames(1000)) == []


@pytest.mark.parametrize(
    "code", ["s.isin(floats.id)", "s.astype('Int64').isin([f])", "s.isin([f, n + 1, 0.5])"]
)
def test_isin_is_miscompared_only_where_this_pandas_is_wrong(code):
    expected = wrong("isin") if eval(code, frames(ID))[0] else []
    assert summary(code, frames(ID)) == expected + suspect("isin")


def test_an_assertion_on_integers_is_miscompared_only_where_this_pandas_lets_it_pass():
    code = "pd.testing.assert_series_equal(s, s + [1, 0])"
    names = frames(ID)
    with xc.watch() as findings:
        has_passed = outcome(code, names)[0] is not AssertionError
    assert len(findings) == has_passed


@pytest.mark.parametrize(("operation", "code"), SUSPECT)
def test_an_exact_match_with_a_large_float_is_suspect(operation, code):
    assert summary(code, frames(2**60)) == suspect(operation)
    assert summary(code, frames(1000)) == []


@pytest.mark.parametrize("code", QUIET)
def test_no_finding(code):
    assert summary(code, frames(ID)) == []


def test_the_column_is_named():
    codes = "df > f", "s == f", "df.merge(floats)", "by_float.loc[n]", "df.query('id > @f')"
    assert {found.column for code in codes for found in watched(code, frames(ID))} == {"id"}


def test_the_counts_are_of_wrong_pairs_and_of_float_keys():
    ids = pd.DataFrame({"id": 2**60 + np.arange(5)})
    names = NAMES | {"ids": ids, "floats": pd.DataFrame({"id": [2.0**60, 2.0**60, 2.0**61]})}
    assert summary("ids.merge(floats)", names) == wrong("merge", 8) + suspect("merge", 2)
    assert summary("xc.merge(ids[1:], floats, on='id')", names) == suspect("xc.merge", 2)


@pytest.mark.parametrize(
    "code",
    [
        "s.isin(iter([f]))",
        "floats.id.isin(x for x in [n])",
        "s.eq(floats.id[::-1])",
        "df.query('id > @keep(1)')",
    ],
)
def test_what_cannot_be_checked_is_a_gap(code):
    calls = []
    findings = watched(code, frames(ID) | {"keep": lambda it: calls.append(1) or it})
    assert (findings, len(findings.unwatched), len(calls)) == ([], 1, 2 * ("keep" in code))
    assert "failed" not in findings.unwatched[0]


@pytest.mark.parametrize(
    ("code", "advice", "mended", "expected"),
    [
        ("s > f", "xc.gt(a, b)", "xc.gt(s, f)", [True, False]),
        ("s.between(0, f)", "xc.between(a, low, high)", "xc.between(s, 0, f)", [False, True]),
        ("np.isin(s, [n, 0.5])", "xc.isin(a, values)", "xc.isin(s, [n, 0.5])", [True, False]),
        ("np.equal(s, [n, 0.5])", "xc.eq(a, b)", "xc.eq(s, [n, 0.5])", [True, False]),
        (
            "s[::-1].searchsorted([f], 'right')",
            "xc.searchsorted(a, values)",
            "xc.searchsorted(s[::-1], [f], 'right')",
            [1],
        ),
        (
            "np.array_equal(s, floats.id)",
            "xc.eq(a, b).all()",
            "[xc.eq(s, floats.id).all()]",
            [False],
        ),
    ],
)
def test_the_advice_works(code, advice, mended, expected):
    assert advice in watched(code, frames(ID))[0].fix
    assert summary(mended, frames(ID)) == []
    assert list(eval(mended, frames(ID))) == expected


@pytest.mark.parametrize(
    ("code", "advice", "mended"),
    [
        ("df.merge(floats).id", "xc.merge(", "xc.merge(df, floats, on='id').id"),
        ("s[np.isin(s, floats.id)]", "xc.isin(", "s[xc.isin(s, floats.id)]"),
        (
            "by_float.loc[[n, 7]]",
            "xc.isin(frame.index",
            "by_float[xc.isin(by_float.index, [n, 7])].index",
        ),
    ],
)
def test_an_exact_look_up_mends_the_answers_and_integer_keys_mend_the_rest(
    code, advice, mended, tmp_path
):
    miscompared, suspect_key = watched(code, names := frames(ID))
    assert advice in miscompared.fix
    assert list(eval(mended, dict(names))) == [7]
    assert [found.kind for found in watched(mended, names)] == ["suspect_key"]

    assert "xc.read" in suspect_key.fix
    (path := tmp_path / "keys.csv").write_text(f"id,x\n{ID},1\n7,2\n,3\n")
    keys = xc.read(path, into="pandas").dropna()
    names |= {"floats": keys, "by_float": keys.set_index("id")}
    assert summary(mended, names) == []
    assert list(eval(mended, dict(names))) == [ID, 7]


def test_the_advice_on_frames_that_should_be_equal_works():
    names = frames(ID)
    (found,) = watched("pd.testing.assert_frame_equal(df[['id']], floats, False)", names)
    assert "xc.assert_frame_equal(left, right)" in found.fix
    with xc.watch() as findings, pytest.raises(AssertionError):
        xc.assert_frame_equal(names["df"][["id"]], names["floats"])
    assert findings == []
