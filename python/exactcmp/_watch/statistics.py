"""Recognises a request for a statistic, which values cannot tell from a loss.

The mean of one ID, or the median of many, is the float of one of them, but is not taken for an ID.
"""

import re
from collections.abc import Iterator
from typing import Any

from exactcmp._watch.operation import Operation

_NAMES = (
    r"(?:nan|rolling_|ewm_|expanding_|approx_|approximate_|hash_|trim_)?(?:(?:[fght]|geometric_|harmonic_)?mean"
    r"|avg|average|median|m?(?:quant|percent)iles?|describe|summar(?:y|ize)|hist(?:ogram\w*)?"
    r"|linspace|q?cut|polyfit|linregress|sigma_clip\w*|binned_statistic|tdigest)(?:_cont|_horizontal)?"
)
# A name by itself, or a query that calls one.
STATISTIC = re.compile(rf"(?i)^{_NAMES}$|\b{_NAMES}\s*\(|^summarize\s")
# With one of these options, a quantile or the like is one of the values, and is meant to be.
_PICKING = {"nearest", "lower", "higher", "min", "max"}
_FUNCTIONS = ("function", "_ArrayFunctionDispatcher")


def statistics_of(operation: Operation) -> Iterator[object]:
    """The columns that the operation asks a statistic of. `None` stands for all of them."""
    args, kwargs, name = operation.args, operation.kwargs, operation.name
    is_picked = any(type(it) is str and it in _PICKING for it in (*args, *kwargs.values()))
    # With `columns`, it is mostly used to reshape, by people who do not know that it takes means.
    is_mean = name == "pivot_table" and len(args) < 4 and not kwargs.keys() & {"aggfunc", "columns"}
    if is_mean or (STATISTIC.search(name) and not is_picked):
        yield None
    if operation.site.kind == "call" and not isinstance(operation.function, type):
        yield from _asked([*args, *kwargs.values()], None, 3)


def _asked(request: Any, column: object, depth: int) -> Iterator[object]:
    """As in `"mean"`, `np.mean`, `{"id": ["mean"]}` and `[("id", "mean")]`."""
    word = request.__name__ if type(request).__name__ in _FUNCTIONS else request
    if type(word) is str and STATISTIC.search(word, 0, 100_000):
        yield column if isinstance(column, str | int) else None
    elif depth and type(request) in (list, tuple, dict) and len(request) <= 100:
        is_pair = type(request) is tuple and len(request) == 2 and type(request[0]) is str
        own = request[0] if is_pair and not STATISTIC.search(request[0]) else column
        for key, item in (
            request.items() if type(request) is dict else ((own, it) for it in request)
        ):
            yield from _asked(item, key, depth - 1)
