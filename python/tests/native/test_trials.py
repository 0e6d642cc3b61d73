"""Code that relies on another project's private parts is tried first, and unused if that fails."""

import polars as pl
import pytest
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


@pytest.mark.parametrize("fault", ["_native.find_variables", "tracing.find_sites"])
def test_no_watch_starts_after_a_failed_trial(fault):
    # Either leaves the tracer blind, as a layout that it does not know would.
    run_python(f"""
import exactcmp as xc, pytest
from exactcmp import _native
from exactcmp._watch import tracing
sound, {fault} = {fault}, lambda *_: []
with pytest.raises(RuntimeError, match="cannot follow code in this Python"), xc.watch():
    pass
{fault} = sound
with xc.watch() as findings:
    float(2**53 + 1)
assert len(findings) == 1
""")
