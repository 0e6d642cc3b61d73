"""Numbers of every type, columns of every kind, and ways to read any result.

A type is a name from `TYPES`. Its values are plain `int`, `float` or `Decimal` objects that the
type holds exactly, and `KINDS[kind].build(values, type_name)` makes a column of them.
"""

import math
import os
import subprocess
import sys
import textwrap
from collections.abc import Callable
from fractions import Fraction
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import exactcmp as xc
import numpy as np
import oracle
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import strategies as st

ROOT = Path(__file__).resolve().parents[3]
P = 2**53

INTEGER_RANGES = {
    **{f"int{bits}": (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) for bits in (8, 16, 32, 64, 128)},
    **{f"uint{bits}": (0, 2**bits - 1) for bits in (8, 16, 32, 64, 128)},
}
# Precision and scale.
DECIMALS = {
    "decimal32": (9, 2),
    "decimal64": (18, 1),
    "decimal128": (38, 4),
    "decimal256": (76, 25),
}
FLOATS = tuple(oracle.FLOAT_FORMATS)
NUMPY_TYPES = (*(name for name in INTEGER_RANGES if "128" not in name), *FLOATS)
ARROW_TYPES = (*NUMPY_TYPES, *DECIMALS)
POLARS_TYPES = (*INTEGER_RANGES, *FLOATS, "decimal128")
# A Python float is a float64, so narrower floats cannot be plain objects.
OBJECT_TYPES = (*INTEGER_RANGES, "float64", *DECIMALS, "bigint", "mixed")
TYPES = (*INTEGER_RANGES, *FLOATS, *DECIMALS, "bigint", "mixed")


def shared_data(name):
    """The path of a real data file, in the folder that `EXACTCMP_TEST_DATA` names."""
    folder = os.environ.get("EXACTCMP_TEST_DATA")
    if not folder:
        pytest.skip("EXACTCMP_TEST_DATA is not set")
    path = Path(folder, name)
    if not path.exists():
        pytest.fail(f"EXACTCMP_TEST_DATA is set, but {path} is absent")
    return path


def release_of(library):
    """The major and minor numbers of an imported library's version."""
    return tuple(map(int, library.__version__.split(".")[:2]))


def run_python(script, **environment):
    """Runs the script in a fresh interpreter, and gives what it prints."""
    done = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(script)],
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def value_near(anchor, steps, type_name):
    """The type's value that is `steps` places from its nearest to `anchor`, within its range."""
    if type_name in FLOATS:
        moved = anchor + steps * oracle.float_spacing(anchor, type_name)
        return oracle.nearest_float(moved, type_name)
    if type_name in DECIMALS:
        precision, scale = DECIMALS[type_name]
        limit = 10**precision - 1
        unscaled = round(anchor * 10**scale) + steps
        return oracle.exact_decimal(min(max(unscaled, -limit), limit), scale)
    low, high = INTEGER_RANGES.get(type_name, (-math.inf, math.inf))
    return min(max(round(anchor) + steps, low), high)


def _bits(type_name):
    """Roughly the bit length of the type's largest value."""
    if type_name in FLOATS:
        return oracle.FLOAT_FORMATS[type_name][1]
    if type_name in DECIMALS:
        precision, scale = DECIMALS[type_name]
        return (10 ** (precision - scale)).bit_length()
    return INTEGER_RANGES[type_name][1].bit_length() if type_name in INTEGER_RANGES else 1100


def _near_tie(random, types, nulls):
    top = min(map(_bits, types))
    edges = [bits for bits in (11, 24, 48, 53, 63, 64, 127, 128, 1024, top) if bits <= top]
    scale = 2 ** random.choice([random.choice(edges), random.randint(0, min(top, 130))])
    anchor = random.choice([1, 1, -1]) * random.choice(
        [
            Fraction(scale),
            Fraction(random.randint(scale // 2, scale)),
            Fraction(random.randint(scale // 2, scale)),
            Fraction(random.randint(0, 200), random.choice([1, 2, 10, 10**9])),
        ]
    )
    row = []
    for type_name in types:
        if type_name == "mixed":
            type_name = random.choice(["float64", "int64", "bigint", "decimal256"])
        value = value_near(anchor, random.choice([0, 0, 0, 1, -1]), type_name)
        if oracle.is_finite(value) and random.random() < 0.5:
            anchor = Fraction(value)
        if random.random() < 0.1:
            value = value_near(Fraction(random.randint(-3, 3)), 0, type_name)
        if type_name == "bigint" and random.random() < 0.1:
            value <<= 1024
        if type_name in FLOATS and random.random() < 0.15:
            value = random.choice([math.nan, -math.nan, math.inf, -math.inf, -0.0])
        row.append(None if nulls and random.random() < 0.1 else value)
    return row


def near_tie_columns(random, *types, rows, nulls=True):
    """A list of values for each type. In most rows they are equal, or as close as can be."""
    table = [_near_tie(random, types, nulls) for _ in range(rows)]
    return tuple([row[column] for row in table] for column in range(len(types)))


@st.composite
def near_ties(draw, *types, nulls=True, min_rows=0, max_rows=70):
    """`near_tie_columns` as a strategy. A failure shrinks to the fewest rows that show it."""
    random = draw(st.randoms(use_true_random=True))
    rows = draw(st.integers(min_rows, max_rows))
    return near_tie_columns(random, *types, rows=rows, nulls=nulls)


def arrow_type(type_name):
    if type_name in DECIMALS:
        return getattr(pa, type_name)(*DECIMALS[type_name])
    return getattr(pa, type_name)()


def polars_type(type_name):
    if type_name in DECIMALS:
        return pl.Decimal(*DECIMALS[type_name])
    return getattr(pl, type_name.capitalize().replace("Uint", "UInt"))


class ArrayCapsule:
    """A column from an unknown library, with only `__arrow_c_array__`."""

    def __init__(self, array):
        self.array = array

    def __arrow_c_array__(self, requested_schema=None):
        return self.array.__arrow_c_array__(requested_schema)


class StreamCapsule:
    """A column from an unknown library, with only `__arrow_c_stream__`."""

    def __init__(self, chunked):
        self.chunked = chunked

    def __arrow_c_stream__(self, requested_schema=None):
        return self.chunked.__arrow_c_stream__(requested_schema)


def _numpy(values, type_name):
    return np.array(values, dtype=type_name)


def _objects(values, _type_name):
    return np.array(values, dtype=object)


def _masked(values, type_name):
    data = _numpy([1 if value is None else value for value in values], type_name)
    return np.ma.MaskedArray(data, np.array([value is None for value in values], dtype=bool))


def _unaligned(values, type_name):
    return np.frombuffer(b"\0" + _numpy(values, type_name).tobytes(), type_name, offset=1)


def _nullable(values, type_name):
    masked = _masked(values, type_name)
    array = pd.arrays.FloatingArray if type_name in FLOATS else pd.arrays.IntegerArray
    return array(masked.data, masked.mask)


def _categorical(values, type_name):
    categories = list(dict.fromkeys(value for value in values if value is not None))
    codes = [-1 if value is None else categories.index(value) for value in values]
    return pd.Series(pd.Categorical.from_codes(codes, pd.Index(categories, dtype=type_name)))


def _arrow(values, type_name):
    return pa.array(values, arrow_type(type_name))


def _cut(values, every):
    """Runs of `every` values, after an empty one."""
    ends = [0, *range(0, len(values), every), len(values)]
    return [values[start:end] for start, end in pairwise(ends)]


def _chunked(values, type_name):
    return pa.chunked_array([_arrow(run, type_name) for run in _cut(values, 7)])


def _dictionary(values, type_name):
    keys = pa.array(range(len(values) - 1, -1, -1), pa.int32())
    return pa.DictionaryArray.from_arrays(keys, _arrow(values[::-1], type_name))


def _run_ends(values, type_name):
    ends = pa.array(range(1, len(values) + 1), pa.int32())
    return pa.RunEndEncodedArray.from_arrays(ends, _arrow(values, type_name))


def _polars(values, type_name):
    return pl.Series("x", values, polars_type(type_name))


def _polars_chunked(values, type_name):
    return pl.concat([_polars(run, type_name) for run in _cut(values, 11)], rechunk=False)


class Kind(NamedTuple):
    build: Callable  # (values, type_name) -> column
    types: tuple
    result: type  # the class of a result that is of this kind
    nulls: bool = True


_NULLABLE_TYPES = tuple(name for name in NUMPY_TYPES if name != "float16")
# A categorical has no way to hold NaN as a value.
_CATEGORY_TYPES = tuple(name for name in NUMPY_TYPES if name not in FLOATS)

KINDS = {
    "list": Kind(lambda v, t: list(v), OBJECT_TYPES, list),
    "tuple": Kind(lambda v, t: tuple(v), OBJECT_TYPES, list),
    "list_of_numpy": Kind(lambda v, t: list(_masked(v, t)), NUMPY_TYPES, list),
    "numpy": Kind(_numpy, NUMPY_TYPES, np.ndarray, nulls=False),
    "numpy_strided": Kind(
        lambda v, t: _numpy(v[::-1], t).repeat(2)[::-2], NUMPY_TYPES, np.ndarray, nulls=False
    ),
    "numpy_big_endian": Kind(
        lambda v, t: _numpy(v, np.dtype(t).newbyteorder(">")), NUMPY_TYPES, np.ndarray, nulls=False
    ),
    "numpy_unaligned": Kind(_unaligned, NUMPY_TYPES, np.ndarray, nulls=False),
    "numpy_masked": Kind(_masked, NUMPY_TYPES, np.ndarray),
    "numpy_object": Kind(_objects, OBJECT_TYPES, np.ndarray),
    "pandas": Kind(lambda v, t: pd.Series(_numpy(v, t)), NUMPY_TYPES, pd.Series, nulls=False),
    "pandas_nullable": Kind(lambda v, t: pd.Series(_nullable(v, t)), _NULLABLE_TYPES, pd.Series),
    "pandas_arrow": Kind(
        lambda v, t: pd.Series(pd.arrays.ArrowExtensionArray(_chunked(v, t))),
        ARROW_TYPES,
        pd.Series,
    ),
    "pandas_categorical": Kind(_categorical, _CATEGORY_TYPES, pd.Series),
    "pandas_object": Kind(lambda v, t: pd.Series(v, dtype=object), OBJECT_TYPES, pd.Series),
    "pandas_index": Kind(
        lambda v, t: pd.Index(_numpy(v, t)), _NULLABLE_TYPES, pd.Index, nulls=False
    ),
    "pandas_array": Kind(_nullable, _NULLABLE_TYPES, pd.api.extensions.ExtensionArray),
    "polars": Kind(_polars, POLARS_TYPES, pl.Series),
    "polars_sliced": Kind(lambda v, t: _polars([None] * 3 + v, t)[3:], POLARS_TYPES, pl.Series),
    "polars_chunked": Kind(_polars_chunked, POLARS_TYPES, pl.Series),
    "pyarrow": Kind(_arrow, ARROW_TYPES, pa.Array),
    "pyarrow_sliced": Kind(lambda v, t: _arrow([None] * 5 + v, t)[5:], ARROW_TYPES, pa.Array),
    "pyarrow_chunked": Kind(_chunked, ARROW_TYPES, pa.ChunkedArray),
    "pyarrow_dictionary": Kind(_dictionary, ARROW_TYPES, pa.Array),
    "pyarrow_run_ends": Kind(_run_ends, ARROW_TYPES, pa.Array),
    "capsule_array": Kind(lambda v, t: ArrayCapsule(_arrow(v, t)), ARROW_TYPES, xc.ArrowColumn),
    "capsule_stream": Kind(lambda v, t: StreamCapsule(_chunked(v, t)), ARROW_TYPES, xc.ArrowColumn),
}


def native_column(values, type_name):
    """A column that stores exactly this type, from whichever library has it."""
    kind = next(kind for kind in ("pyarrow", "polars", "list") if type_name in KINDS[kind].types)
    return KINDS[kind].build(values, type_name)


def to_list(result):
    """Any column as a list of plain objects, with `None` for a null."""
    if isinstance(result, list):
        return result
    if isinstance(result, np.ndarray):
        return result.tolist()
    if isinstance(result, pl.Series):
        return result.to_list()
    if isinstance(result, pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
        nan_is_null = isinstance(result.dtype, pd.CategoricalDtype)
        return [
            None if cell is pd.NA or (nan_is_null and pd.isna(cell)) else cell
            for cell in result.tolist()
        ]
    return (pa.chunked_array(result) if isinstance(result, xc.ArrowColumn) else result).to_pylist()


def call(function, a, b, nan="ieee", strategy="auto"):
    """The comparison of this name, with those of the options that it takes."""
    options = {"classify": {}, "eq_rounded": {"nan": nan}}
    return getattr(xc, function)(a, b, **options.get(function, {"nan": nan, "strategy": strategy}))
