"""Finds the parts of an expression at which an integer may meet a float.

Polars shows a node's inputs but not its kind. So a node is rebuilt from its inputs in each way that
we know, and is of the kind that comes out equal. The user's expression is never changed.
"""

import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import polars as pl

COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_WINDOWS = (".over(", ".rolling(")


@dataclass(frozen=True, eq=False)
class Form:
    """A kind of node. `build` makes one from its inputs."""

    operation: str
    build: Callable[..., pl.Expr]
    option: Any = None


@dataclass(frozen=True, eq=False)
class Site:
    """A node, and the rows whose result it decides: those that the `when`s above it select."""

    form: Form
    node: pl.Expr
    inputs: list[pl.Expr]
    rows: pl.Expr | None


def _forms() -> Iterator[tuple[int, Form]]:
    for dtype in (pl.Float64, pl.Float32):
        for strict in (True, False):
            yield 1, Form("cast", partial(pl.Expr.cast, dtype=dtype, strict=strict))
    for symbol, compare in COMPARISONS.items():
        yield 2, Form(symbol, compare)
    yield 2, Form("fill_null", pl.Expr.fill_null)
    for nulls_equal in (False, True):
        yield 2, Form("is_in", partial(pl.Expr.is_in, nulls_equal=nulls_equal))
    for side in ("any", "left", "right"):
        yield 2, Form("search_sorted", partial(pl.Expr.search_sorted, side=side), side)
    for closed in ("both", "left", "right", "none"):
        yield 3, Form("is_between", partial(pl.Expr.is_between, closed=closed), closed)
    yield (
        3,
        Form("when", lambda then, otherwise, test: pl.when(test).then(then).otherwise(otherwise)),
    )


_FORMS = list(_forms())
_COALESCE = Form("coalesce", pl.coalesce)
_ROW_BY_ROW = (operator.and_, operator.or_, operator.add, operator.sub, operator.mul)


def _inputs(node: pl.Expr) -> list[pl.Expr]:
    return node.meta.pop()[::-1]


def _form_of(node: pl.Expr, inputs: list[pl.Expr]) -> Form | None:
    forms = [form for count, form in _FORMS if count == len(inputs)]
    forms += [_COALESCE] if len(inputs) > 1 else []
    return next((form for form in forms if node.meta.eq(form.build(*inputs))), None)


def _is_row_by_row(node: pl.Expr) -> bool:
    """Whether it surely gives the same values within groups as on the whole frame."""
    if node.meta.is_column_selection() or node.meta.is_literal():
        return True
    inputs = _inputs(node)
    if form := _form_of(node, inputs):
        is_known = form.operation != "search_sorted"
    else:
        is_known = len(inputs) == 2 and any(node.meta.eq(op(*inputs)) for op in _ROW_BY_ROW)
    return is_known and all(map(_is_row_by_row, inputs))


def _windows(node: pl.Expr) -> int:
    return sum(map(str(node).count, _WINDOWS))


def branches(site: Site) -> list[tuple[pl.Expr, pl.Expr | None]]:
    """Each input whose values become the node's, with the rows in which they do."""
    first, *others = site.inputs
    if site.form.operation == "cast":
        return [(first, site.rows)]
    if site.form.operation == "when":
        is_first = others[1].fill_null(False)
        taken = [(first, is_first), (others[0], ~is_first)]
    else:
        taken, is_open = [(first, first.is_not_null())], first.is_null()
        for other in others:
            taken.append((other, is_open))
            is_open &= other.is_null()
    return [(branch, rows if site.rows is None else site.rows & rows) for branch, rows in taken]


def sites_in(expression: pl.Expr, is_grouped: bool) -> Iterator[Site]:
    """The sites whose values can be worked out from the frame that the expression is given."""
    has_windows = _windows(expression) > 0
    waiting: list[tuple[pl.Expr, pl.Expr | None, bool]] = [(expression, None, is_grouped)]
    while waiting:
        node, rows, is_grouped = waiting.pop()
        inputs = _inputs(node)
        if has_windows and _windows(node) > sum(map(_windows, inputs)):
            is_grouped = True
        below = [(each, rows) for each in inputs]
        if form := _form_of(node, inputs):
            site = Site(form, node, inputs, rows)
            if not is_grouped or _is_row_by_row(node):
                yield site
            if form.operation == "when":
                if is_grouped and not _is_row_by_row(inputs[2]):
                    below = below[2:]
                else:
                    below[:2] = branches(site)
        waiting += [(each, its_rows, is_grouped) for each, its_rows in below]
