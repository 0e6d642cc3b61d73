"""Code that relies on another project's private parts is tried first, and unused if that fails."""

import polars as pl
import pytest
from exactcmp import _native
from support import run_python

COMPARES_SERIES = """
import polars as pl, exactcmp as xc
from exactcmp import _native
{change}
assert (_native.polars_internals(pl.Series) is not None) is {is_used}
ids = pl.Series("id", [2**53 + 1, 2**53, -7])
for other in (2.0**53, pl.Series([2.0**53] * 3)):
    result = xc.gt(ids, other)
    assert (result.name, result.to_list()) == ("id", [True, False, False])
"""


@pytest.mark.parametrize(
    "change",
    [
        "pl.Series._import = None",
        "pl.Series._import = lambda address: pl.Series('known', [1, 2, 3])",
        "inner = type(pl.Series()._s); del inner.as_single_ptr",
        # Reading at this address would crash.
        "inner = type(pl.Series()._s); inner.as_single_ptr = lambda self: 8",
    ],
)
def test_polars_with_changed_private_methods_takes_the_public_way(change):
    run_python(COMPARES_SERIES.format(change=change, is_used=False))


def test_an_unchanged_polars_passes_its_trial():
    run_python(COMPARES_SERIES.format(change="", is_used=hasattr(pl.Series, "_import")))


def test_no_call_is_observed_after_a_failed_trial():
    # The trial observes `partial(abs)`. Here that gives a wrong answer, as a wrong layout might.
    run_python("""
import builtins, numpy as np, pytest
from exactcmp import _native
seen, true_abs = [], abs
builtins.abs = lambda value: value
with pytest.raises(TypeError, match="cannot be observed"):
    _native.observe_calls(np.add, lambda *call: seen.append(call))
builtins.abs = true_abs
assert np.add(1, 2) == 3 and not seen
_native.observe_calls(np.add, lambda *call: seen.append(call))
assert np.add(1, 2) == 3 and seen == [(3, 1, 2)]
""")


def test_a_callable_without_a_call_slot_is_refused():
    class Plain:
        def __call__(self):
            pass

    with pytest.raises(TypeError, match="cannot be observed"):
        _native.observe_calls(Plain(), print)
