"""What a type checker is told, and that it is true."""

import importlib.util
import subprocess
import sys
import typing
from pathlib import Path

import exactcmp as xc
import pandas as pd
import pytest
from support import P

REPORT_TYPES = sys.modules[xc.Report.__module__]


@pytest.mark.skipif(not importlib.util.find_spec("mypy"), reason="needs mypy and pandas-stubs")
def test_results_have_their_types():
    calls = Path(__file__).with_name("typed_calls.py")
    command = [sys.executable, "-m", "mypy", calls]
    done = subprocess.run(command, cwd=calls.parents[2], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_operator_type_has_the_operators_that_are_taken():
    operators = typing.get_args(typing.get_type_hints(xc.bound)["op"])
    with pytest.raises(ValueError, match=f"expected one of {', '.join(operators)}$"):
        xc.bound("?", 1, "int64")


def test_the_branch_type_has_the_branches_that_are_given():
    branches = xc.classify(pd.Series([1]), 1.0).cat.categories
    assert list(typing.get_args(REPORT_TYPES.Branch)) == list(branches)


def assert_is_of_type(value, hint):
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if typing.is_typeddict(hint):
        fields = typing.get_type_hints(hint)
        assert value.keys() == fields.keys()
        for key, field in fields.items():
            assert_is_of_type(value[key], field)
    elif origin is typing.Literal:
        assert value in arguments
    elif origin is list:
        assert type(value) is list
        for item in value:
            assert_is_of_type(item, arguments[0])
    elif type(None) in arguments:
        if value is not None:
            assert_is_of_type(value, arguments[0])
    else:
        assert type(value) is hint


def test_reports_are_as_their_types_say():
    left = {"k": [1, 1, 2, 3], "id": [P, P + 1, None, 5], "x": [2.0**60] * 4}
    right = {"k": [1, 1, 2, 4], "id": [1.0, float(P), 1.0, 5.0]}
    for column in xc.audit(left)["columns"].values():
        assert_is_of_type(column, REPORT_TYPES.ColumnAudit)
    for diff in (xc.diff(left, right), xc.diff(left, right, "k")):
        assert_is_of_type(diff["columns"]["id"], REPORT_TYPES.ColumnDiff)
        assert_is_of_type(diff["left"], REPORT_TYPES.DiffSide)
    explained = xc.explain(P + 1, float(P))
    assert_is_of_type([explained["a"], explained["b"]], list[REPORT_TYPES.ExplainedNumber])
    assert_is_of_type(explained["steps"], list[REPORT_TYPES.Step])
