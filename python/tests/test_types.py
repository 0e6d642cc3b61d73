"""What a type checker is told, and that it is true."""

import importlib.util
import subprocess
import sys
import typing
from pathlib import Path

import exactcmp as xc
import pytest
from exactcmp import _native
from exactcmp._common import conditions as _conditions
from exactcmp._ops import bounds as _bounds
from exactcmp._tables import report_types as _report_types
from support import P


@pytest.mark.skipif(not importlib.util.find_spec("mypy"), reason="needs mypy and pandas-stubs")
def test_results_have_their_types():
    calls = Path(__file__).with_name("typed_calls.py")
    command = [sys.executable, "-m", "mypy", calls]
    done = subprocess.run(command, cwd=calls.parents[2], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_operator_type_has_the_cores_operators():
    assert typing.get_args(_bounds.Operator) == tuple(_conditions.OPERATORS)
    assert list(typing.get_args(_report_types.Branch)) == _native.BRANCHES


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
        assert_is_of_type(column, _report_types.ColumnAudit)
    for diff in (xc.diff(left, right), xc.diff(left, right, "k")):
        assert_is_of_type(diff["columns"]["id"], _report_types.ColumnDiff)
        assert_is_of_type(diff["left"], _report_types.DiffSide)
    explained = xc.explain(P + 1, float(P))
    assert_is_of_type([explained["a"], explained["b"]], list[_report_types.ExplainedNumber])
    assert_is_of_type(explained["steps"], list[_report_types.Step])
