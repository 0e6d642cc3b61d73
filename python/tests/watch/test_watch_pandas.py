"""The roundings that pandas makes, with IDs that round and with ones that do not."""

import io
import os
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
        "f": float(n),  # exactcmp: ignore
        "s": pd.Series([n, 7], name="id"),
    }
    names["df"] = pd.DataFrame({"id": [n, 7], "k": [1, 2], "price": [0.5, 0.1]})
    names["keys"] = pd.DataFrame({"k": [1, 3]})
    names["floats"] = pd.DataFrame({"id": [names["f"], 7.0]})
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
    ("apply", "pd.DataFrame({'id': [str(n), None]}).apply(pd.to_numeric)"),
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
    ("pipe", "keys.pipe(pd.merge, df, how='left')"),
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
    ("iloc", "df.iloc[0]"),
    ("loc", "df.loc[0]"),
    ("*", "s * 1.0"),
    ("replace", "s.replace(7, np.nan)"),
    ("T", "df.T"),
    ("from_records", "pd.DataFrame.from_records([(n,), (None,)])"),
    ("assignment", "t = floats[1:].copy(); t.loc[1, 'id'] = n; t"),
    ("fillna", "gaps = pd.Series([np.nan]); gaps.fillna(n, inplace=True); gaps"),
    ("combine_first", "pd.Series([np.nan, 1.0]).combine_first(s)"),
    ("read_csv", "pd.concat(pd.read_csv(csv(n), chunksize=10))"),
    ("read_csv", "[len(chunk) for chunk in pd.read_csv(csv(n), chunksize=10)]"),
    ("read", "r = pd.read_csv(csv(n), iterator=True); r.read(), r.close()"),
    ("read_csv", "calls = []; pd.read_csv(csv(n), skiprows=calls.append), calls"),
    ("read_csv", "pd.read_csv(io.StringIO(f'id;x\\n{n:,};1\\n;2'), sep=';', thousands=',')"),
    ("iterrows", "[number for number, (_, row) in enumerate(df.iterrows())]"),
    ("to_excel", "df.to_excel(io.BytesIO())"),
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
    "t = df.assign(x=floats.id); t.iloc[[0, 0]], t.merge(t, on='k'), t.assign(id=t.x)",
    "floats['other'] = s; floats.loc[0, 'other'] = n; floats",
    "s - 1, s // 256 * 256, df.groupby('k').agg({'id': 'median'})",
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


@pytest.mark.parametrize("code", QUIET)
def test_no_finding(code):
    assert watched(code, BIG) == []


def test_a_stream_is_read_once_and_reported_as_not_watched():
    reader, writer = os.pipe()
    os.write(writer, f"id,x\n{BIG},1\n,2\n".encode())
    os.close(writer)
    with xc.watch() as findings, open(reader) as stream:
        assert len(pd.read_csv(stream)) == 2
    assert findings == []
    assert "cannot be read again" in findings.unwatched[-1]
