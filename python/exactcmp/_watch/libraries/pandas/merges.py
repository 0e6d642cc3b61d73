"""`merge`, `join` and `merge_asof`: the keys that they match, and the gaps that they leave."""

from typing import Any

import numpy as np

from exactcmp._watch import checks
from exactcmp._watch.hooks import Hooks
from exactcmp._watch.libraries.pandas.columns import (
    NULLABLE_FIX,
    array_of,
    by_name,
    carried,
    columns,
    found,
)
from exactcmp._watch.libraries.pandas.comparisons import at_risk, suspect

_MERGE = "pandas.core.reshape.merge"


def _matches(result: Any, merge: Any) -> None:
    _, left_rows, right_rows = result
    keys = list(zip(merge.left_join_keys, merge.right_join_keys, merge.left_on, strict=False))
    if merge.left_index and merge.right_index:
        keys = [(merge.left.index, merge.right.index, merge.left.index.name)]
    if type(merge).__name__ == "_AsOfMerge":
        return
    for left, right, label in keys:
        a, b = array_of(left), array_of(right)
        if not at_risk(a, b):
            continue
        name = label if isinstance(label, str | int) else None
        mine = np.arange(len(a)) if left_rows is None else left_rows
        theirs = np.arange(len(b)) if right_rows is None else right_rows
        paired = (mine >= 0) & (theirs >= 0)
        said = np.ones(np.count_nonzero(paired), bool)
        # pandas matches NaN with NaN.
        wrong = checks.miscompared("==", a[mine[paired]], b[theirs[paired]], said, "greatest")
        found("miscompared", "merge", wrong, "use xc.merge(left, right, on=...)", name)
        suspect("merge", a, b, name)


def _sources(merge: Any, *_: Any, **__: Any) -> Any:
    """The integer columns of both sides, under their names in the result."""
    sources = []
    sides = (merge.left, merge.right), (merge.right, merge.left)
    shared_keys = [
        a
        for a, b in zip(merge.left_on, merge.right_on, strict=False)
        if isinstance(a, str | int) and isinstance(b, str | int) and a == b
    ]
    for (side, other), suffix in zip(sides, merge.suffixes, strict=False):
        for column in columns(side, "iu"):
            if column.name in other.columns and column.name not in shared_keys and suffix:
                column = column._replace(name=f"{column.name}{suffix}")
            sources.append(column)
    if merge.how in ("outer", "right"):
        # A key that both sides share is filled from the right, which has dropped its own.
        keys = zip(merge.right_on, merge.right_join_keys, strict=False)
        for name, values in keys:
            if isinstance(name, str | int) and name in shared_keys:
                sources += [column._replace(name=name) for column in columns(values, "iu")]
    return sources or None


def _result(result: Any, sources: Any) -> None:
    carried("merge", columns(result, "f"), by_name(sources), NULLABLE_FIX)


def install(hooks: Hooks) -> None:
    hooks.wrap(f"{_MERGE}:_MergeOperation", "_get_join_info", _matches, always=True)
    for cls in ("_MergeOperation", "_OrderedMerge"):
        hooks.wrap(f"{_MERGE}:{cls}", "get_result", _result, before=_sources, inner=True)
