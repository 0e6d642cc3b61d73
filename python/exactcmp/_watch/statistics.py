"""Recognises a request for a statistic, which values cannot tell from a loss.

The mean of one ID, or the median of many, is the float of one of them, but is not taken for an ID.
"""

import re
from collections.abc import Iterator
from itertools import islice

from exactcmp._watch.operation import Operation
from exactcmp._watch.origins import flattened

_NAMES = (
    r"(?:nan|rolling_|ewm_|expanding_|approx_|approximate_|hash_|trim_)?(?:[ght]?mean|avg|average"
    r"|median|m?(?:quant|percent)iles?|describe|summar(?:y|ize)|hist(?:ogram\w*)?|linspace|q?cut"
    r"|polyfit|linregress|sigma_clip\w*|binned_statistic|tdigest)(?:_cont|_horizontal)?"
)
# A name by itself, or a query that calls one.
STATISTIC = re.compile(rf"(?i)^{_NAMES}$|\b{_NAMES}\s*\(|^summarize\s")
# With one of these options, a quantile or the like is one of the values, and is meant to be.
_PICKING = {"nearest", "lower", "higher", "min", "max"}
_FUNCTIONS = ("function", "_ArrayFunctionDispatcher")


def statistics_of(operation: Operation) -> Iterator[object]:
    """The columns that the operation asks a statistic of. `None` stands for all of them."""
    words = [it for it in (*operation.args, *operation.kwargs.values()) if type(it) is str]
    asked: list[tuple[object, object]] = [] if _PICKING & {*words} else [(None, operation.name)]
    if operation.site.kind == "call" and not isinstance(operation.function, type):
        for key, value in (*((None, it) for it in operation.args), *operation.kwargs.items()):
            # As in `agg({"id": "mean"})` and `agg(middle=("id", "mean"))`.
            own = value[0] if key and type(value) is tuple and value else None
            asked += islice(value.items(), 100) if type(value) is dict else [(own, value)]
    for column, request in asked:
        for word in flattened([request]):
            word = word.__name__ if type(word).__name__ in _FUNCTIONS else word
            if type(word) is str and STATISTIC.search(word, 0, 100_000):
                yield column if isinstance(column, str | int) else None
