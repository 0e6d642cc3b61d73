"""Each kind of advice, followed to the letter, gives the right values and no finding."""

import exactcmp as xc
import openpyxl
import pytest

pytestmark = pytest.mark.filterwarnings("ignore")

SQL = "f'select {A} as id union all select null', sqlite3.connect(':memory:')"
KEEP = "dict(types_mapper={pa.int64(): pd.Int64Dtype()}.get)"
# The line that loses A, words from its advice, and the lines that follow it. Each gives A.
CASES = [
    (
        "pd.read_csv('gap.csv')",
        'pass dtype={"id": "Int64"}, or use xc.read(path)',
        [
            "pd.read_csv('gap.csv', dtype={'id': 'Int64'}).id[0]",
            "xc.read('gap.csv')['id'][0].as_py()",
        ],
    ),
    *(
        (
            line,
            "pass dtype=str for the column, and convert it with xc.parse(column); or load",
            [cure, "xc.read('printed.csv', into='pandas').id[0]"],
        )
        for line, cure in {
            "pd.read_csv('printed.csv')": "xc.parse(pd.read_csv('printed.csv', dtype=str).id)[0]",
            "dd.read_csv('gap.csv').compute()": (
                "xc.parse(dd.read_csv('gap.csv', dtype=str).compute().id)[0]"
            ),
            "np.loadtxt([str(A)])": "xc.parse(np.loadtxt([str(A), '1'], dtype=str))[0]",
        }.items()
    ),
    (
        f"pd.read_sql({SQL})",
        'pass coerce_float=False and dtype_backend="numpy_nullable" to read_sql',
        [f"pd.read_sql({SQL}, coerce_float=False, dtype_backend='numpy_nullable').id[0]"],
    ),
    (
        "pd.read_sql('select * from amounts', amounts)",
        "pass coerce_float=False and",
        [
            "pd.read_sql('select * from amounts', amounts, coerce_float=False,"
            " dtype_backend='numpy_nullable').amount[2]"
        ],
    ),
    (
        "pd.read_parquet('gap.parquet')",
        'pass dtype_backend="numpy_nullable" to read_parquet',
        ["pd.read_parquet('gap.parquet', dtype_backend='numpy_nullable').id[0]"],
    ),
    (
        "pd.read_json(io.StringIO(json.dumps(records)))",
        "json.load, and pass that to DataFrame with dtype=object",
        ["pd.DataFrame(json.load(io.StringIO(json.dumps(records))), dtype=object).id[0]"],
    ),
    (
        "gpd.read_parquet('places.parquet')",
        f"pass to_pandas_kwargs={KEEP} to read_parquet",
        [f"gpd.read_parquet('places.parquet', to_pandas_kwargs={KEEP}).id[0]"],
    ),
    (
        "gpd.read_file('gap.gpkg')",
        f"pass use_arrow=True and arrow_to_pandas_kwargs={KEEP} to read_file",
        [f"gpd.read_file('gap.gpkg', use_arrow=True, arrow_to_pandas_kwargs={KEEP}).id[0]"],
    ),
    (
        "pl.scan_csv('mixed.csv').collect()",
        "scan_csv makes floats of this column: load it with xc.read(path)",
        ["xc.read('mixed.csv', into='polars')['id'][0]"],
    ),
    (
        "tb.to_pandas()",
        "pass types_mapper=pd.ArrowDtype to to_pandas",
        ["tb.to_pandas(types_mapper=pd.ArrowDtype).id[0]"],
    ),
    (
        "pl.from_arrow(tb).to_pandas()",
        "pass use_pyarrow_extension_array=True to to_pandas",
        ["pl.from_arrow(tb).to_pandas(use_pyarrow_extension_array=True).id[0]"],
    ),
    (
        "df.to_excel('out.xlsx')",
        "to_excel writes floats: convert the column to text",
        ["df.astype({'id': str}).to_excel('a.xlsx') or workbook('a.xlsx').active['B2'].value"],
    ),
    (
        "pd.to_numeric(pd.Series([str(A), None]))",
        'use xc.parse(column.astype("string"), errors="null") in place of to_numeric',
        ["xc.parse(pd.Series([str(A), None]).astype('string'), errors='null')[0]"],
    ),
    (
        "pd.concat([df, df[['k']]])",
        "use xc.concat([...]) in place of concat",
        ["xc.concat([df, df[['k']]]).id.iloc[0]"],
    ),
    (
        "np.array([(A, 17, 0.75)])",
        "pass dtype=object to array",
        ["np.array([(A, 17, 0.75)], dtype=object)[0, 0]"],
    ),
    ("nums.to_numpy()", "pass dtype=object to to_numpy", ["nums.to_numpy(dtype=object)[0, 0]"]),
    (
        "df[['k']].merge(df[:1], how='left')",
        'merge makes floats to hold a gap: convert with .astype("Int64") first',
        ["df[['k']].merge(df[:1].astype({'id': 'Int64'}), how='left').id[0]"],
    ),
    (
        "(df.id.astype('uint64') + 2**63).shift()",
        '.astype("UInt64")',
        ["int((df.id.astype('uint64') + 2**63).astype('UInt64').shift()[1]) - 2**63"],
    ),
    (
        "list(nums.iterrows())",
        "iterrows gives all its numbers one type: use .astype(object) on them first",
        ["next(nums.astype(object).iterrows())[1].id"],
    ),
    ("np.append(ids, np.nan)", ".astype(object)", ["np.append(ids.astype(object), np.nan)[0]"]),
    (
        "df.id.astype(float)",
        "leave out astype, or use xc.cast, which refuses to round",
        ["df.id[0]", "xc.cast(df.id, 'uint64')[0]"],
    ),
    (
        "SimpleImputer(strategy='most_frequent').fit_transform(nums)",
        "fit_transform makes floats of these numbers: leave them out of it, or convert them to",
        [
            "xc.parse(SimpleImputer(strategy='most_frequent')"
            ".fit_transform(nums.astype(str))[:, 0])[0]"
        ],
    ),
    (
        "df.k.map({1: A})",
        'look the numbers up in a Series with dtype="Int64"',
        ["df.k.map(pd.Series({1: A}, dtype='Int64'))[0]"],
    ),
    (
        "df.pivot_table('id', 'k', 'g', 'first')",
        'convert with .astype("Int64") first, and pass aggfunc="first" to pivot_table',
        ["df.astype({'id': 'Int64'}).pivot_table('id', 'k', 'g', aggfunc='first').x[1]"],
    ),
    (
        "tb['id'].to_numpy()",
        "call to_numpy on each integer column by itself, after fill_null with an integer",
        [
            "tb['id'].fill_null(0).to_numpy()[0]",
            "pl.from_arrow(tb)['id'].fill_null(0).to_numpy()[0]",
        ],
    ),
    ("ids + 5e6", "+ works in floats unless", ["(ids + int(5e6))[0] - 5_000_000", "A * 2 // 2"]),
    ("f'{A:.0f}'", 'format an integer with "d"', ["f'{A:d}'"]),
    ("float(str(A))", "use int, or decimal.Decimal", ["int(str(A))", "decimal.Decimal(str(A))"]),
]


@pytest.mark.parametrize(("line", "words", "cures"), CASES, ids=[case[0] for case in CASES])
def test_advice_works(line, words, cures, pipeline):
    names = pipeline | {"xc": xc, "workbook": openpyxl.load_workbook}
    with xc.watch() as findings:
        eval(line, names)
    assert words in findings[0].fix
    for cure in cures:
        with xc.watch() as findings:
            value = eval(cure, names)
        assert (int(value), findings) == (pipeline["A"], [])
