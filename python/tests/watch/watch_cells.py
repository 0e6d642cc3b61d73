"""Runs one line with and without a watch, for the tests of what is watched."""

import warnings

import exactcmp as xc
from whole_values import whole

# The first integer that a float64 cannot hold, and what it becomes.
BIG = 2**53 + 1
NEAR = float(2**53)


def outcome(code, names):
    """The type of the line's result or exception, its whole value, and the warnings."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = eval(compile(code, "pipeline.py", "eval"), dict(names))
        except Exception as error:
            result = error
    return *whole(result), [(w.category, str(w.message), w.filename) for w in caught]


def watched(code, names):
    """The line's findings, once it is seen to behave just as it does unwatched."""
    expected = outcome(code, names)
    with xc.watch() as findings:
        assert outcome(code, names) == expected
    assert not issubclass(expected[0], Exception), expected
    return findings


def summary(code, names):
    findings = watched(code, names)
    assert "pipeline.py" not in str(findings.unwatched), findings.unwatched
    assert all(found.file == "pipeline.py" for found in findings)
    return [(found.kind, found.operation, found.values) for found in findings]
