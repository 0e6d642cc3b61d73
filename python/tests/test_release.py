"""Version 0.1.0's Python API. A program written against it must keep working: mend the package,
and only ever add to this file. `spark/test_spark_release.py` has the part that starts Spark."""

import importlib
import inspect
import json
import pickle
import subprocess
import sys
import tomllib
from importlib.resources import files
from pathlib import Path

import exactcmp as xc
import pyarrow as pa
import pytest

import duckdb

ROOT = Path(__file__).resolve().parents[2]
OPERATORS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
JOINS = ("inner", "left", "right", "outer", "semi", "anti")

# Each lambda is there for its signature. None stands for a name that users do not call.
RELEASED = {
    "exactcmp": {
        **dict.fromkeys(
            [*OPERATORS, "distinct", "not_distinct", "compare"],
            lambda a, b, *, nan="ieee", strategy="auto": ...,
        ),
        "ArrowColumn": None,
        "Report": None,
        "RoundedKeys": lambda pairs, left, right: ...,
        "ValueSet": lambda values, *, nan="ieee": ...,
        "__version__": None,
        "assert_frame_equal": lambda left, right, on=None, *, allow_rounded=False: ...,
        "audit": lambda frame: ...,
        "bound": lambda op, value, dtype, *, nan="ieee": ...,
        "cast": lambda a, to, *, errors="raise": ...,
        "classify": lambda a, b: ...,
        "diff": lambda left, right, on=None: ...,
        "eq_rounded": lambda a, b, *, nan="ieee": ...,
        "explain": lambda a, b, *, nan="ieee": ...,
        "hash": lambda a: ...,
        "isin": lambda a, values, *, nan=None: ...,
        "join_indices": lambda left, right, *, how="inner", nan="ieee": ...,
        "merge": lambda left, right, on=None, *, left_on=None, right_on=None, how="inner", nan="ieee", suffix="_right", report_rounded=False: (  # noqa: E501
            ...
        ),
        "predicate": lambda schema, column, op, value, *, nan="ieee": ...,
        "searchsorted": lambda sorted_column, values, side="left": ...,
    },
    "exactcmp.duckdb": {"register": lambda connection: ...},
    "exactcmp.spark": {
        **dict.fromkeys(OPERATORS, lambda a, b: ...),
        "audit": lambda frame: ...,
        "diff": lambda left, right, on: ...,
        "filter": lambda frame, column, op, value: ...,
        "join": lambda left, right, on=None, *, left_on=None, right_on=None, how="inner", suffix="_right": (  # noqa: E501
            ...
        ),
        "register": lambda session: ...,
    },
}


def assert_takes_the_calls_of(released, function):
    old, new = inspect.signature(released), inspect.signature(function)
    for at, was in enumerate(old.parameters.values()):
        now = new.parameters[was.name]
        assert now.kind in (was.kind, now.POSITIONAL_OR_KEYWORD), was.name
        if was.kind is was.POSITIONAL_OR_KEYWORD:
            assert list(new.parameters).index(was.name) == at, was.name
        if was.default is not was.empty:
            assert repr(now.default) == repr(was.default), was.name
    # This raises if a new parameter is required.
    new.bind(**dict.fromkeys(old.parameters))


@pytest.mark.parametrize(
    ("module", "name"), [(module, name) for module in RELEASED for name in RELEASED[module]]
)
def test_name_and_signature(module, name):
    imported = importlib.import_module(module)
    item = getattr(imported, name)
    assert name in imported.__all__
    if released := RELEASED[module][name]:
        assert_takes_the_calls_of(released, item)
        assert item.__doc__
        assert pickle.loads(pickle.dumps(item)) is item


def test_the_engines_need_no_import_of_their_own(monkeypatch):
    for name in ("duckdb", "spark"):
        module = importlib.import_module(f"exactcmp.{name}")
        monkeypatch.delitem(vars(xc), name, raising=False)
        assert getattr(xc, name) is module


def test_the_package_keeps_its_extras_and_types():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    assert {"duckdb", "spark"} <= project["optional-dependencies"].keys()
    assert (files("exactcmp") / "py.typed").is_file()
    assert isinstance(xc.__version__, str)


def test_classes_keep_their_bases_and_members():
    for report in (xc.audit({"a": [1]}), xc.diff({"a": [1]}, {"a": [2]}), xc.explain(1, 2.0)):
        assert isinstance(report, xc.Report) and isinstance(report, dict)

    left, right = pa.table({"id": [2**53 + 1]}), pa.table({"id": [2.0**53]})
    _, keys = xc.merge(left, right, "id", report_rounded=True)
    assert isinstance(keys, xc.RoundedKeys) and isinstance(keys, tuple)
    # Users unpack it, so it cannot gain a field.
    assert keys._fields == ("pairs", "left", "right")
    assert keys.left.column_names == keys.right.column_names == ["id", "candidates"]

    class Foreign:
        __arrow_c_array__ = pa.array([1, 2]).__arrow_c_array__

    column = xc.eq(Foreign(), 1)
    assert isinstance(column, xc.ArrowColumn) and len(column) == 2
    assert len(column.__arrow_c_array__(requested_schema=None)) == 2
    assert column.__arrow_c_stream__(requested_schema=None) is not None


def test_results_survive_a_trip_to_another_process():
    """A pickle is for processes of one version, so none is stored here."""
    left, right = pa.table({"id": [2**53 + 1]}), pa.table({"id": [2.0**53]})
    report, (_, keys) = xc.diff(left, right), xc.merge(left, right, "id", report_rounded=True)
    sent = pickle.dumps((report, keys, xc.ValueSet([2**53 + 1])))
    echo = "import pickle, sys; pickle.dump(pickle.load(sys.stdin.buffer), sys.stdout.buffer)"
    done = subprocess.run([sys.executable, "-c", echo], input=sent, capture_output=True, check=True)
    new_report, new_keys, values = pickle.loads(done.stdout)
    assert (type(new_report), new_report, repr(new_report)) == (xc.Report, report, repr(report))
    assert (type(new_keys), new_keys) == (xc.RoundedKeys, keys)
    assert xc.isin([2**53 + 1, 2.0**53], values) == [True, False]


def test_options_keep_their_values():
    nan = float("nan")
    assert [xc.eq(nan, nan, nan=rule) for rule in ("ieee", "greatest")] == [False, True]
    assert all(xc.eq(1, 1.0, strategy=strategy) for strategy in ("auto", "cascade"))
    assert [xc.searchsorted([1], 1, side) for side in ("left", "right")] == [0, 1]
    assert [xc.cast([0.5], "int8", errors="null"), xc.cast([1.0], "int8", errors="raise")] == [
        [None],
        [1],
    ]
    table = pa.table({"id": [1, 2]})
    assert [len(xc.merge(table, table[:1], "id", how=how)) for how in JOINS] == [1, 2, 1, 2, 1, 1]
    for symbol in OPERATORS.values():
        assert xc.bound(symbol, 1.0, "int64") == (symbol, 1)
    integers = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64, 128)]
    for name in [*integers, "float16", "float32", "float64", "decimal(38, 2)", "bigint"]:
        assert xc.cast([3], name) == [3]


@pytest.mark.parametrize(
    ("error", "call"),
    [
        (TypeError, lambda: xc.eq(["one"], 1)),
        (TypeError, lambda: xc.explain([1], 1)),
        (ValueError, lambda: xc.eq([1, 2], [1, 2, 3])),
        (ValueError, lambda: xc.eq(1, 1, nan="no such rule")),
        (ValueError, lambda: xc.cast([0.5], "int8")),
        (ValueError, lambda: xc.diff({"a": [1]}, {"a": [1]}, "absent")),
        (AssertionError, lambda: xc.assert_frame_equal({"a": [1]}, {"a": [2]})),
        (AttributeError, lambda: xc.no_such_name),
    ],
)
def test_errors_keep_their_classes(error, call):
    with pytest.raises(error):
        call()


def key_paths(value):
    if isinstance(value, list):
        return {path for item in value for path in key_paths(item)}
    if isinstance(value, dict):
        return {(key, *path) for key in value for path in [(), *key_paths(value[key])]}
    return set()


def test_reports_keep_the_keys_of_the_commands_json():
    def table(name):
        def cell(text):
            return json.loads(text) if text[:1].isdigit() else text or None

        lines = (folder / name).read_text(encoding="utf-8").splitlines()
        columns = zip(*(line.split(",") for line in lines), strict=True)
        return {name: [cell(text) for text in cells] for name, *cells in columns}

    folder = ROOT / "tests" / "release"
    released = json.loads((folder / "reports.json").read_text(encoding="utf-8"))
    left, right = table("left.csv"), table("right.csv")
    for line, report in {
        "audit left.csv": xc.audit(left),
        "diff left.csv right.csv --on key": xc.diff(left, right, "key"),
        "explain 9007199254740993 9007199254740993.0": xc.explain(2**53 + 1, 2.0**53),
    }.items():
        assert key_paths(released[line]) - key_paths(report) == set()


def assert_has_the_comparisons(first_row):
    calls = [f"exact_{name}({left}, 2e0)" for name in OPERATORS for left in (1, 2, 3)]
    expected = [getattr(left, f"__{name}__")(2) for name in OPERATORS for left in (1, 2, 3)]
    assert list(first_row(f"SELECT {', '.join(calls)}")) == expected


def test_duckdb_keeps_its_functions():
    connection = duckdb.connect()
    xc.duckdb.register(connection)
    assert_has_the_comparisons(lambda query: connection.sql(query).fetchall()[0])
    keys = "SELECT exact_bigint(2e0), exact_key(2e0) = exact_key(2), exact_key(2) = exact_key(3)"
    assert connection.sql(keys).fetchall()[0] == (2, True, False)
