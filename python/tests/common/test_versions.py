"""A call that an old release of a library would get wrong is refused, and other calls are not.

Each test runs a real release in a new process. `scripts/setup-python` installs those releases in
`.venv-oldest/old-releases`, so the tests run in that environment and are skipped in any other.
"""

import json
import os
import sys
from pathlib import Path
from types import SimpleNamespace

import exactcmp as xc
import numpy as np
import pytest
from internals import internal
from support import run_python

SCRIPT = """
import json
import exactcmp as xc
{setup}

def outcome(call):
    try:
        return eval(call)
    except ImportError as error:
        return str(error)

print(json.dumps([outcome(call) for call in {calls!r}]))
"""
POLARS = "import polars as pl; ints = pl.DataFrame({'x': [1, 2]}); floats = {'x': pl.Float64}"
PYARROW = """
import pyarrow as pa
flat, nested = pa.table({'id': [1]}), pa.table({'id': [1], 'name': ['a'], 'x': [[1]]})
"""


def check(requirement, setup, needed, allowed):
    """`needed` has the version that each refused call asks for, and `allowed` each other result."""
    folder = Path(sys.prefix, "old-releases", requirement)
    if not folder.is_dir():
        pytest.skip(f"{requirement} is not in {folder.parent}; scripts/setup-python installs it")
    calls = [*needed, *allowed]
    path = os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))
    output = run_python(SCRIPT.format(setup=setup, calls=calls), PYTHONPATH=path)
    found = dict(zip(calls, json.loads(output), strict=True))
    package, installed = requirement.split("==")
    for call, version in needed.items():
        assert f"needs {package} {version} or later, and {installed} is installed" in found[call]
    assert {call: found[call] for call in allowed} == allowed


def test_polars_1_20():
    needed = {
        "xc.cast(ints['x'], 'int128')": "1.25",
        "xc.predicate(floats, 'x', '==', 1)": "1.28",
        "xc.cast(ints['x'], 'decimal32(5, 2)')": "1.31",
        "xc.cast(pl.col('x'), 'Decimal64(12, 2)')": "1.31",
        "xc.hash(pl.Series(['a'], dtype=pl.Categorical))": "1.33",
        "xc.cast(ints['x'], 'uint128')": "1.35",
        "xc.predicate(floats, 'x', '!=', 1)": "1.39",
        "xc.predicate(floats, 'x', '>', 1, nan='greatest')": "1.39",
    }
    allowed = {
        "[str(cell) for cell in xc.cast(ints['x'], pl.Decimal(5, 2))]": ["1.00", "2.00"],
        "ints.filter(xc.predicate(ints.schema, 'x', '!=', 1))['x'].to_list()": [2],
        "xc.gt(pl.Series([2**53, 2**53 + 1]), 2.0**53).to_list()": [False, True],
    }
    check("polars==1.20.0", POLARS, needed, allowed)


def test_pyarrow_15():
    allowed = {"xc.eq(pa.array([1]), 1.0).to_pylist()": [True]}
    check("pyarrow==15.0.2", PYARROW, {"xc.merge(flat, flat, 'id')": "16"}, allowed)


def test_pyarrow_20():
    allowed = {
        "xc.merge(flat, flat, 'id').to_pylist()": [{"id": 1, "id_right": 1}],
        "xc.merge(nested, nested, 'id')['x_right'].to_pylist()": [[1]],
    }
    check("pyarrow==20.0.0", PYARROW, {"xc.merge(nested, nested, 'name')": "21"}, allowed)


def test_every_numpy_joins_times_in_different_units():
    stamps = np.array(["2020-01-01"], "datetime64[ns]")
    assert xc.join_indices(stamps, stamps.astype("datetime64[s]"))[1].tolist() == [0]


def test_versions_compare_as_numbers():
    is_at_least = internal("is_at_least")
    versions = ("1.9.0", "1.43.9", "1.44.0rc1", "1.44", "1.100.0", "2.0.0.dev3+g12")
    found = [is_at_least(SimpleNamespace(__version__=text), "1.44") for text in versions]
    assert found == [False, False, True, True, True, True]
