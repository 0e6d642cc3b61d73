"""Exact comparison of numeric columns: CPython's answers, at the speed of reading them.

>>> import exactcmp as xc
>>> xc.eq([9007199254740992, 9007199254740993], 9007199254740992.0)
[True, False]

An operand is a NumPy array, a pandas Series or Index, a Polars Series or expression, a pyarrow
array, any object with the Arrow capsule methods, a list, or a scalar. It may also be a frame, or an
object of Dask or xarray. A result is the same kind of column as the first argument that is a
column: a pandas Series gives a pandas Series, and so on.

PYTEST_DONT_REWRITE: a watched child process imports this package before pytest starts.
"""

import typing as _typing
from importlib import import_module as _import_module

from exactcmp._native import VERSION as __version__
from exactcmp._native import ArrowColumn
from exactcmp._ops.bounds import bound, predicate
from exactcmp._ops.casts import cast, parse
from exactcmp._ops.clip import clip
from exactcmp._ops.compare import (
    between,
    classify,
    compare,
    distinct,
    eq,
    eq_rounded,
    ge,
    gt,
    isclose,
    le,
    lt,
    ne,
    not_distinct,
)
from exactcmp._ops.concat import concat
from exactcmp._ops.join import join_indices
from exactcmp._ops.lookups import ValueSet, hash, isin, searchsorted
from exactcmp._ops.merge import RoundedKeys, merge
from exactcmp._ops.merge_asof import merge_asof
from exactcmp._ops.read import read
from exactcmp._reports.audit import audit
from exactcmp._reports.diff import assert_frame_equal, diff, differences
from exactcmp._reports.explain import explain
from exactcmp._reports.recover import recover
from exactcmp._tables.report_types import Report
from exactcmp._watch.findings import RoundingError
from exactcmp._watch.session import watch

__all__ = [
    "ArrowColumn",
    "Report",
    "RoundedKeys",
    "RoundingError",
    "ValueSet",
    "__version__",
    "assert_frame_equal",
    "audit",
    "between",
    "bound",
    "cast",
    "classify",
    "clip",
    "compare",
    "concat",
    "diff",
    "differences",
    "distinct",
    "eq",
    "eq_rounded",
    "explain",
    "ge",
    "gt",
    "hash",
    "isclose",
    "isin",
    "join_indices",
    "le",
    "lt",
    "merge",
    "merge_asof",
    "ne",
    "not_distinct",
    "parse",
    "predicate",
    "read",
    "recover",
    "searchsorted",
    "watch",
]


def load_ipython_extension(shell: object) -> None:
    """`%load_ext exactcmp` watches a notebook's later cells, and shows findings under each."""
    _import_module("exactcmp._watch.notebooks").watch_cells(shell)


def unload_ipython_extension(shell: object) -> None:
    """`%unload_ext exactcmp` ends that watch."""
    _import_module("exactcmp._watch.notebooks").EXTENSION.close()


if _typing.TYPE_CHECKING:
    from exactcmp import duckdb as duckdb
    from exactcmp import spark as spark
else:

    def __getattr__(name: str) -> object:
        """Loads `xc.duckdb` or `xc.spark` on first use, since each imports its engine."""
        if name in ("duckdb", "spark"):
            return _import_module(f"{__name__}.{name}")
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
