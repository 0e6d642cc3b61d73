"""Exact comparison of numeric columns: CPython's answers, at the speed of reading them.

>>> import exactcmp as xc
>>> xc.eq([9007199254740992, 9007199254740993], 9007199254740992.0)
[True, False]

An operand is a NumPy array, a pandas Series or Index, a Polars Series or expression, a pyarrow
array, any object with the Arrow capsule methods, a list, or a scalar. A result is of its first
column argument's kind.
"""

from exactcmp._bounds import bound, predicate
from exactcmp._compare import (
    classify,
    compare,
    distinct,
    eq,
    eq_rounded,
    ge,
    gt,
    le,
    lt,
    ne,
    not_distinct,
)
from exactcmp._join import join_indices
from exactcmp._merge import RoundedKeys, merge
from exactcmp._native import VERSION as __version__
from exactcmp._native import ArrowColumn
from exactcmp._values import ValueSet, cast, hash, isin, searchsorted

__all__ = [
    "ArrowColumn",
    "RoundedKeys",
    "ValueSet",
    "__version__",
    "bound",
    "cast",
    "classify",
    "compare",
    "distinct",
    "eq",
    "eq_rounded",
    "ge",
    "gt",
    "hash",
    "isin",
    "join_indices",
    "le",
    "lt",
    "merge",
    "ne",
    "not_distinct",
    "predicate",
    "searchsorted",
]
