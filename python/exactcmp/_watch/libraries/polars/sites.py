"""Finds the *sites* of an expression: the nodes at which an integer may meet a float.

Polars shows a node's inputs but not its kind. So a node is rebuilt from its inputs in each way that
its text allows, and is of the kind that comes out equal. The user's expression is never changed.
"""

import operator
import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import polars as pl

from exactcmp._watch.libraries.comparisons.questions import WORDS

# Each kind of node: its name, its number of inputs if that is fixed, its option, and its builder.
_FORMS: list[tuple[str, int | None, Any, Callable[..., pl.Expr]]] = [
    *((symbol, 2, None, getattr(operator, word)) for symbol, word in WORDS.items()),
    *((it, 2, None, getattr(pl.Expr, f"{WORDS[it]}_missing")) for it in ("==", "!=")),
    *(
        ("cast", 1, None, partial(pl.Expr.cast, dtype=dtype, strict=strict))
        for dtype, strict in product((pl.Float64, pl.Float32), (True, False))
    ),
    *(("is_in", 2, None, partial(pl.Expr.is_in, nulls_equal=it)) for it in (False, True)),
    *(
        ("search_sorted", 2, (it, None), partial(pl.Expr.search_sorted, side=it))
        for it in ("any", "left", "right")
    ),
    *(
        ("is_between", 3, it, partial(pl.Expr.is_between, closed=it))
        for it in ("both", "left", "right", "none")
    ),
    ("when", 3, None, lambda then, otherwise, test: pl.when(test).then(then).otherwise(otherwise)),
    ("fill_null", 2, None, pl.Expr.fill_null),
    ("coalesce", None, None, pl.coalesce),
]
_NAMES = re.compile("|".join({form[0] for form in _FORMS}))
EVERY_ROW = pl.lit(True)
_ROW_BY_ROW = (operator.and_, operator.or_, operator.add, operator.sub, operator.mul)


class Site(NamedTuple):
    name: str
    option: Any
    node: pl.Expr
    inputs: list[pl.Expr]
    #: The rows whose result it decides: those that the `when`s above it select.
    rows: pl.Expr

    def branches(self) -> Iterator[tuple[pl.Expr, pl.Expr]]:
        """Each input whose values become the node's, with the rows in which they do."""
        rows, inputs = self.rows, self.inputs
        for each in inputs[:2] if self.name == "when" else inputs:
            is_taken = inputs[2].fill_null(False) if self.name == "when" else each.is_not_null()
            is_last = self.name == "when" and each is inputs[1]
            yield each, rows if is_last else is_taken & rows
            rows = ~is_taken & rows


def _site(node: pl.Expr, text: str, inputs: list[pl.Expr], rows: pl.Expr) -> Site | None:
    for name, count, option, build in _FORMS if inputs else ():
        if count in (len(inputs), None) and name in text and node.meta.eq(build(*inputs)):
            return Site(name, option, node, inputs, rows)
    return None


def _is_row_by_row(node: pl.Expr) -> bool:
    """Whether it surely gives the same values within groups as on the whole frame."""
    if node.meta.is_column_selection() or node.meta.is_literal():
        return True
    inputs = node.meta.pop()[::-1]
    if site := _site(node, str(node), inputs, node):
        return site.name != "search_sorted" and all(map(_is_row_by_row, inputs))
    is_known = len(inputs) == 2 and any(node.meta.eq(op(*inputs)) for op in _ROW_BY_ROW)
    return is_known and all(map(_is_row_by_row, inputs))


def _windows(text: str) -> int:
    return text.count(".over(") + text.count(".rolling(")


def sites_in(expression: pl.Expr, is_grouped: bool) -> Iterator[Site]:
    """The sites whose values can be worked out from the frame that the expression is given."""
    waiting = [(expression, EVERY_ROW, is_grouped)]
    while waiting:
        node, rows, is_grouped = waiting.pop()
        text = str(node)
        if not _NAMES.search(text):
            continue
        inputs = node.meta.pop()[::-1]
        is_grouped |= 0 < _windows(text) > sum(_windows(str(it)) for it in inputs)
        below = [(each, rows) for each in inputs]
        # An element of a list, or a field of a struct, has no values outside its own expression.
        if "element()" not in text and "pl.field(" not in text:
            site = _site(node, text, inputs, rows)
            if site and (not is_grouped or _is_row_by_row(node)):
                yield site
            if site and site.name == "when":
                below[:2] = site.branches() if not is_grouped or _is_row_by_row(inputs[2]) else []
        waiting += [(each, its_rows, is_grouped) for each, its_rows in below]
