"""Says how to keep the numbers that a call lost. `test_watch_advice.py` applies each answer."""

import csv
import io
import json
import re
from collections.abc import Iterable
from functools import lru_cache
from os.path import getmtime

from exactcmp._watch.operation import Operation

_READ = "load it with xc.read(path)"
_AS_TEXT = "pass dtype=str for the column, and convert it with xc.parse(column); or " + _READ
_GAPS = (
    r"merge\w*|join|reindex\w*|shift|where|mask|pivot|unstack|assignment|combine_first|align|asfreq"
    r"|replace|update|compare|first|last"
)
#: The first pattern that matches `package.call` decides. `{}` stands for the call.
_ADVICE = {
    r"(pandas|dask)\.read_(csv|table|fwf|excel)|numpy\.(loadtxt|genfromtxt)": _AS_TEXT,
    r"pandas\.read_sql\w*": 'pass coerce_float=False and dtype_backend="numpy_nullable" to {}',
    r"(pandas|dask)\.read_(parquet|feather|orc)": 'pass dtype_backend="numpy_nullable" to {}',
    r"pandas\.read_json": "parse it with json.load, and pass that to DataFrame with dtype=object",
    r"geopandas\.read_(parquet|feather)": (
        "pass to_pandas_kwargs=dict(types_mapper={{pa.int64(): pd.Int64Dtype()}}.get) to {}"
    ),
    r"geopandas\.read_file": (
        "pass use_arrow=True and "
        "arrow_to_pandas_kwargs=dict(types_mapper={{pa.int64(): pd.Int64Dtype()}}.get) to {}"
    ),
    r"(duckdb|pyspark)\.\w+": (
        "the query makes floats of these numbers before {} gets them: use DECIMAL for DOUBLE there"
    ),
    r"\w+\.(read|scan|open_csv)\w*": "{} makes floats of this column: " + _READ,
    r"pyarrow\.to_pandas": "pass types_mapper=pd.ArrowDtype to {}",
    r"polars\.to_pandas": "pass use_pyarrow_extension_array=True to {}",
    r"\w+\.(to_excel|write_excel|savetxt)": "{} writes floats: convert the column to text",
    r"pandas\.to_numeric": 'use xc.parse(column.astype("string"), errors="null") in place of {}',
    r"\w+\.(concat|concat_tables)": "use xc.concat([...]) in place of {}",
    r"numpy\.(as)?array|pandas\.(Series|DataFrame|Index|array|to_numpy|from_dict)": (
        "pass dtype=object to {}, or an integer type if there are only integers"
    ),
    rf"pandas\.({_GAPS})": '{} makes floats to hold a gap: convert with .astype("Int64") first',
    r"pandas\.(iterrows|apply|iloc|loc|xs|values|T|transpose|melt|stack)"
    r"|numpy\.(append|concatenate|\w*stack|where|c_|r_)": (
        "{} gives all its numbers one type: use .astype(object) on them first"
    ),
    r"pandas\.map": 'look the numbers up in a Series with dtype="Int64", and pass that to {}',
    r"pandas\.pivot_table": 'convert with .astype("Int64") first, and pass aggfunc="first" to {}',
    r"\w+\.to_numpy": "call {} on each integer column by itself, after fill_null with an integer",
    r"\w*\.([-+*/]=?|add|sub|subtract)": (
        "{} works in floats unless both sides are integers of one type: convert the other side "
        "with int() or astype, and divide with //"
    ),
    r"\.(format|%)": 'format an integer with "d": the other number formats convert it to a float',
    r"\.float": "use int, or decimal.Decimal, in place of {}",
    r"\w+\.(astype|cast)": "leave out {}, or use xc.cast, which refuses to round",
}
_OTHERWISE = (
    "{} makes floats of these numbers: leave them out of it, or convert them to text before it and "
    "back with xc.parse"
)


@lru_cache(maxsize=64)
def _file_has_only_integers(path: str, column: str, separator: str, _changed: float) -> bool:
    with open(path, newline="", encoding="utf-8-sig", errors="replace") as file:
        return _has_only_integers(file, column, separator)


def _has_only_integers(lines: Iterable[str], column: str, separator: str) -> bool:
    cells = (row.get(column, ".") or "" for row in csv.DictReader(lines, delimiter=separator))
    try:
        return not any(re.search(r"\.|\d[eE]", cell) for cell in cells)
    except csv.Error:
        return False


def _fits_int64(operation: Operation, paths: list[str], column: object) -> bool:
    """Whether pandas can read a CSV column as Int64. If one cell is a float, it rounds them all."""
    options, source = operation.kwargs, operation.argument(0)
    separator = options.get("sep", "\t" if operation.name == "read_table" else ",")
    if not (
        operation.call in ("pandas.read_csv", "pandas.read_table")
        and options.keys().isdisjoint({"engine", "thousands", "decimal"})
        and isinstance(column, str)
        and len(separator or "") == 1
    ):
        return False
    if type(source) is io.StringIO:
        return _has_only_integers(source.getvalue().splitlines(), column, separator)
    checks = (_file_has_only_integers(it, column, separator, getmtime(it)) for it in paths)
    return bool(paths) and all(checks)


def advice(operation: Operation, call: str, paths: list[str], column: object, size: float) -> str:
    """`call` is `package.name`, and `size` is that of the largest number that was lost."""
    text = next((it for key, it in _ADVICE.items() if re.fullmatch(key, call)), _OTHERWISE)
    text = text.format(call.partition(".")[2])
    if size < 2**64 and _fits_int64(operation, paths, column):
        text = f'pass dtype={{{json.dumps(column)}: "Int64"}}, or use xc.read(path)'
    return text.replace('"Int64"', '"UInt64"') if size >= 2**63 else text
