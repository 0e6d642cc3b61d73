"""Each pandas operation that the watch claims, with IDs that round and with ones that do not."""

import io
import pickle
import sqlite3
import warnings
from contextlib import closing

import exactcmp as xc
import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from whole_values import whole

BIG = 2**60 + 1

pytestmark = pytest.mark.filterwarnings("ignore")


def csv(n):
    with open("ids.csv", "w") as file:
        file.write(f"id,x\n{n},1\n,2\n")
    return "ids.csv"


def parquet(n):
    pq.write_table(pa.table({"id": [n, None]}), "ids.parquet")
    return "ids.parquet"


def workbook(n):
    book = openpyxl.Workbook()
    for row in (["id", "x"], [str(n), 1], [None, 2]):
        book.active.append(row)
    book.save("ids.xlsx")
    return "ids.xlsx"


def sql(n, **options):
    with closing(sqlite3.connect(":memory:")) as connection:
        return pd.read_sql(f"select {n} as id union all select null", connection, **options)


def run(code, n):
    """The value of the last statement."""
    names = globals() | {
        "io": io,
        "np": np,
        "n": n,
        "f": float(n),
        "s": pd.Series([n, 7], name="id"),
    }
    names["df"] = pd.DataFrame({"id": [n, 7], "k": [1, 2], "price": [0.5, 0.1]})
    names["keys"] = pd.DataFrame({"k": [1, 3]})
    names["floats"] = pd.DataFrame({"id": [float(n), 7.0]})
    *steps, last = code.split("; ")
    exec("\n".join(steps), names)
    return eval(last, names)


ROUNDED = [
    ("read_csv", "pd.read_csv(csv(n))"),
    ("read_csv", "pd.read_csv(csv(n), index_col='id')"),
    ("read_csv", "pd.read_csv(csv(n), engine='python')"),
    ("read_csv", "pd.read_csv(csv(n), engine='pyarrow')"),
    ("read_csv", "b = io.StringIO(f'id\\n{n}\\n0.5'); (pd.read_csv(b), b.tell())"),
    ("read_table", "pd.read_table(csv(n), sep=',')"),
    ("read_json", """pd.read_json(io.StringIO('[{"id": %d}, {"id": null}]' % n))"""),
    ("read_json", """pd.read_json(io.StringIO('{"id": {"0": "%d", "1": null}}' % n))"""),
    ("read_json", """pd.read_json(io.StringIO('{"id": %d}\\n{"x": 1}' % n), lines=True)"""),
    ("read_parquet", "pd.read_parquet(parquet(n))"),
    ("read_sql", "sql(n)"),
    ("read_excel", "pd.read_excel(workbook(n))"),
    ("to_excel", "df.to_excel('out.xlsx')"),
    ("Series", "pd.Series([n, None])"),
    ("Series", "pd.Series({'a': n, 'b': 0.5})"),
    ("Index", "pd.Index([n, 0.5])"),
    ("array", "pd.array([n, 0.5])"),
    ("DataFrame", "pd.DataFrame({'id': [n, None]})"),
    ("DataFrame", "pd.DataFrame([{'id': n}, {'x': 1}])"),
    ("DataFrame", "pd.DataFrame([(1, n), (2, None)])"),
    ("DataFrame", "pd.DataFrame({'id': s, 'x': pd.Series([1, 2, 3])})"),
    ("to_numeric", "pd.to_numeric(pd.Series([str(n), None]))"),
    ("to_numeric", "pd.DataFrame({'id': [str(n), None]}).apply(pd.to_numeric)"),
    ("astype", "s.astype(float)"),
    ("astype", "s.astype(str).astype(float)"),
    ("astype", "s.astype('Int64').astype('Float32')"),
    ("astype", "df.astype({'id': 'float64'})"),
    ("concat", "pd.concat([df, keys])"),
    ("concat", "pd.concat(part for part in (s, df.price))"),
    ("concat", "pd.concat([df.k, s[:1]], axis=1)"),
    ("merge", "keys.merge(df, how='left')"),
    ("merge", "pd.merge(keys.assign(id=1), df, on='k', how='outer')"),
    ("merge_asof", "pd.merge_asof(keys // 2, df, on='k')"),
    ("join", "keys.join(s[:1])"),
    ("merge", "keys.pipe(pd.merge, df, how='left')"),
    ("reindex", "df.reindex([0, 5])"),
    ("reindex_like", "s[:1].reindex_like(s)"),
    ("shift", "s.shift()"),
    ("where", "s.where(s != 7)"),
    ("mask", "df.mask(df == 7)"),
    ("join", "keys.join([s[:1]])"),
    ("map", "keys.k.map({1: n})"),
    ("map", "keys.k.map(df.set_index('k').id)"),
    ("map", "keys.k.map(lambda k: n if k == 1 else None)"),
    ("apply", "keys.k.apply(lambda k: n if k == 1 else None)"),
    ("pivot", "df.pivot(index='k', columns='price', values='id')"),
    ("unstack", "df.set_index(['k', 'price']).unstack()"),
    ("assignment", "df.loc[1, 'id'] = np.nan; df"),
    ("assignment", "df.at[1, 'id'] = np.nan; df"),
    ("assignment", "s.iloc[1] = np.nan; s"),
    ("assignment", "s[1] = np.nan; s"),
    ("assignment", "s[s == 7] = np.nan; s"),
    ("assignment", "keys['x'] = [n, None]; keys"),
    ("assignment", "keys['x'] = s[:1]; keys"),
    ("assignment", "keys.loc[keys.k == 1, 'x'] = s; keys"),
    ("assign", "keys.assign(x=[n, None])"),
    ("DataFrame", "pd.DataFrame(zip([n, None], [1, 2]))"),
    ("from_dict", "pd.DataFrame.from_dict({'a': [n, None]})"),
    ("Series", "pd.Series(x for x in [n, None])"),
    ("Series", "pd.Series({1: n, 2: None}.values())"),
    ("map", "pd.Series([str(n), None]).map(int, na_action='ignore')"),
    ("map", "keys.k.map({1: n}.get)"),
    ("to_numeric", "pd.to_numeric(pd.Series([str(n), '7.0']), downcast='integer')"),
    ("concat", "pd.concat(objs=(part for part in (df, keys)))"),
    ("to_numpy", "df.to_numpy()"),
    ("values", "df.values"),
    ("iterrows", "list(df.iterrows())"),
    ("apply", "df.apply(lambda row: row.k, axis=1)"),
    ("taking a row", "df.iloc[0]"),
    ("taking a row", "df.loc[0]"),
]
MISCOMPARED = [
    ("==", "s == f"),
    ("==", "floats.id == n"),
    ("==", "df[['id']] == floats"),
    ("==", "s.astype('Int64').eq(floats.id)"),
    ("!=", "pd.Index(s) != f"),
    ("<", "floats.id < s"),
    ("<=", "s <= f"),
    (">", "df > f"),
    (">=", "floats.id >= n"),
    ("between", "s.between(0, f)"),
    ("query", "df.query('id > @f', engine='python')"),
    ("searchsorted", "s[::-1].searchsorted(f, side='right')"),
    ("assert_frame_equal", "pd.testing.assert_frame_equal(df[['id']], floats, check_dtype=False)"),
]
LOOKUPS = [
    ("merge", "df.merge(floats)"),
    ("join", "df.join(floats.set_index('id'), on='id')"),
    ("loc", "floats.assign(x=1).set_index('id').loc[n]"),
    ("loc", "floats.assign(x=1).set_index('id').loc[[n]]"),
]
SUSPECT = [
    *LOOKUPS,
    ("isin", "s.isin(floats.id)"),
    ("isin", "floats.isin(s.to_numpy())"),
    ("isin", "df.isin({'id': [f]})"),
    ("isin", "s.isin(x for x in [f])"),
    ("==", "s == f"),
    ("loc", "df.set_index('id').loc[f]"),
    ("searchsorted", "s[::-1].searchsorted(f)"),
    ("xc.merge", "xc.merge(df, floats, on='id')"),
    ("xc.isin", "xc.isin(s, [f])"),
]
QUIET = [
    "df.mean(), df.describe(), df.groupby('k').id.mean(), s.rolling(2).mean(), df.corr(), repr(df)",
    "s.where(s == 7), s.shift(-1), df.reindex([1, 5])",
    "s > 0.5, s == n, df.price.astype('float32') == 0.1, s.isin([n, 3]), s < 1.7e18",
    "pd.DataFrame({'id': [n], 'float': [f]}), pd.concat([s, floats.id], axis=1)",
    "df.merge(floats.assign(k=[1, 2]), on='k')",
    "pd.read_csv(io.StringIO(f'id,float\\n{n},{f}\\n1,'))",
    "s.astype('Int64').shift(), keys.merge(df.astype({'id': 'Int64'}), how='left')",
    "pd.read_csv(csv(n), dtype={'id': 'Int64'}), pd.read_excel(workbook(n), dtype=str)",
    "pd.read_parquet(parquet(n), dtype_backend='numpy_nullable')",
    "sql(n, dtype_backend='numpy_nullable'), list(df.itertuples()), df.to_numpy(dtype=object)",
    "xc.eq(s, f), xc.merge(keys, df, on='k', how='left')",
    "t = df.set_index(pd.to_timedelta(s)); (t.join(t, rsuffix='_'), t.loc[t.index[0], 'k'])",
    "pd.read_csv(io.StringIO(f'id\\n{n}'), converters={'id': lambda x: int(x) // 1024 * 1024})",
    "df.dtypes.eq(np.float32), pd.Index(s).__new__(pd.Index, [1])",
    "pickle.dumps(pd.Series.astype)[:0]",
    # The operations that the guide lists as not watched.
    "s * 1.0, s.replace(7, np.nan), df.T, df.melt(), df.groupby('k').id.shift()",
    "df.set_index('id').sort_index().loc[:f], xc.isin(s, xc.ValueSet([f]))",
    "pd.DataFrame.from_records([(n,), (None,)]), pd.json_normalize([{'id': n}, {}])",
    "df.pivot_table(index='k', columns='price', values='id', aggfunc='first')",
    "floats.loc[1, 'id'] = n; floats",
    "df.set_index('id').reindex([n, np.nan])",
]


@pytest.fixture(autouse=True)
def scratch_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def watched(code, n):
    """The findings, having checked that the result and the warnings are as without the watch."""
    with warnings.catch_warnings(record=True) as plain:
        warnings.simplefilter("always")
        expected = run(code, n)
    with xc.watch() as findings, warnings.catch_warnings(record=True) as seen:
        warnings.simplefilter("always")
        result = run(code, n)
    assert whole(result) == whole(expected)
    assert [(str(w.message), w.filename) for w in seen] == [
        (str(w.message), w.filename) for w in plain
    ]
    assert list(findings.unwatched) == []
    return findings


@pytest.mark.parametrize(("operation", "code"), ROUNDED)
def test_rounded(operation, code):
    (finding,) = watched(code, BIG)
    assert (finding.kind, finding.operation, finding.values) == ("rounded", operation, 1)
    assert finding.example.startswith(f"{BIG} became 11529215046068")
    assert watched(code, 1000) == []


@pytest.mark.parametrize(("operation", "code"), MISCOMPARED + LOOKUPS)
def test_miscompared(operation, code):
    wrong = [(f.operation, f.values) for f in watched(code, BIG) if f.kind == "miscompared"]
    assert wrong == [(operation, 1)]
    assert watched(code, 1000) == []


@pytest.mark.parametrize("code", ["s.isin(floats.id)", "s.astype('Int64').isin([f])"])
def test_isin_is_miscompared_only_where_this_pandas_is_wrong(code):
    wrong = [f.values for f in watched(code, BIG) if f.kind == "miscompared"]
    assert wrong == ([1] if run(code, BIG)[0] else [])


@pytest.mark.parametrize(("operation", "code"), SUSPECT)
def test_an_exact_match_with_a_large_float_is_suspect(operation, code):
    assert [(f.kind, f.operation) for f in watched(code, 2**60)] == [("suspect_key", operation)]
    assert watched(code, 1000) == []


@pytest.mark.parametrize("code", QUIET)
def test_no_finding(code):
    assert watched(code, BIG) == []


def test_chunks_are_reported_as_not_watched():
    with xc.watch() as findings, pd.read_csv(csv(BIG), chunksize=2) as chunks:
        list(chunks)
    assert findings == []
    assert "may have been rounded" in findings.unwatched[-1]


@pytest.mark.parametrize(
    "code",
    ["pd.read_csv(csv(n), iterator=True).read()", "pd.read_csv(csv(n), skiprows=calls.append)"],
)
def test_what_cannot_be_read_again_is_reported_as_not_watched(code):
    names = globals() | {"n": BIG}
    eval(code, names | {"calls": (plain := [])})
    with xc.watch() as findings:
        eval(code, names | {"calls": (calls := [])})
    assert (findings, calls) == ([], plain)
    assert "may have been rounded" in findings.unwatched[-1]


@pytest.mark.parametrize(
    ("code", "n", "fix"),
    [
        ("s.shift()", 2**63 + 1, '"UInt64"'),
        ("pd.read_csv(csv(n), dtype={'id': float})", 2**70 + 1, "no 64-bit type"),
        ("""pd.read_json(io.StringIO('{"id": {"0": %d, "1": null}}' % n))""", BIG, "json.load"),
    ],
)
def test_the_fix_suits_the_values(code, n, fix):
    assert fix in watched(code, n)[0].fix


def test_a_stream_is_reported_as_not_watched():
    class Stream(io.BytesIO):
        def seekable(self):
            return False

    with xc.watch() as findings:
        pd.read_csv(Stream(f"id,x\n{BIG},1\n,2\n".encode()))
    assert findings == []
    assert "cannot be read again" in findings.unwatched[-1]


def test_a_watched_function_can_be_pickled():
    with xc.watch():
        assert pickle.loads(pickle.dumps(pd.read_csv)) is pd.read_csv
