"""Checks a query's sites with small queries of its own, so that the user's plan stays as it is.

The types come first, and they clear most sites without a look at the rows.
"""

from collections.abc import Iterator
from itertools import cycle
from typing import NamedTuple

import polars as pl

from exactcmp._watch.libraries.polars import values
from exactcmp._watch.libraries.polars.origins import origin
from exactcmp._watch.libraries.polars.sites import COMPARISONS, Site, branches
from exactcmp._watch.places import Place
from exactcmp._watch.reporting import note_unwatched

# To run these again would call the user's code twice, or draw other random numbers.
_UNREPEATABLE = ("python_udf", "OPAQUE_PYTHON", "PYTHON SCAN", ".shuffle(", ".sample(")


class Run(NamedTuple):
    """Where a check reports, and what the checks of one query have learnt: see `_may_reach`."""

    place: Place
    known: dict[tuple[int, str, int], bool]


def _can_run(query: pl.LazyFrame, run: Run) -> bool:
    plan = query.explain(optimized=False)
    if any(word in plan for word in _UNREPEATABLE):
        note_unwatched(
            f"{run.place.file}:{run.place.line}: its input is random or comes from Python code"
        )
        return False
    return True


def _types(frame: pl.LazyFrame, expression: pl.Expr) -> list[pl.DataType]:
    return frame.select(expression).collect_schema().dtypes()


def _evaluate(frame: pl.LazyFrame, expressions: list[pl.Expr]) -> list[list[pl.Series]]:
    """Each expression's columns, of any length. One query keeps their rows in the same order."""
    packed = (pl.struct(each).implode().alias(str(n)) for n, each in enumerate(expressions))
    return [each[0].struct.unnest().get_columns() for each in frame.select(packed).collect()]


def _may_reach(frame: pl.LazyFrame, operand: pl.Expr, bits: int, run: Run) -> bool:
    """False if the operand surely has no large values."""
    if operand.meta.is_literal():
        return values.reaches(pl.select(operand).to_series(), bits)
    if not operand.meta.is_column():
        return _reaches(frame, operand, bits, run)
    name = operand.meta.output_name()
    source = origin(frame, name)
    key = (id(source), name, bits)
    if key not in run.known:
        run.known[key] = _reaches(source, operand, bits, run)
    return run.known[key]


def _reaches(frame: pl.LazyFrame, operand: pl.Expr, bits: int, run: Run) -> bool:
    """Asks only for the extremes, which can be streamed."""
    query = frame.select(operand).select(pl.selectors.numeric())
    query = query.select(pl.all().min().name.prefix("<"), pl.all().max().name.prefix(">"))
    return _can_run(query, run) and any(values.reaches(each, bits) for each in query.collect())


def _may_differ(frame: pl.LazyFrame, a: pl.Expr, b: pl.Expr, run: Run) -> bool:
    bits = values.narrowest(*_types(frame, a), *_types(frame, b))
    if bits is None:
        return False
    # A literal costs nothing to ask, and the integers may have been asked already.
    operands = sorted(
        (a, b), key=lambda each: (not each.meta.is_literal(), _types(frame, each)[0].is_float())
    )
    return all(_may_reach(frame, each, bits, run) for each in operands)


def _rows_of(frame: pl.LazyFrame, site: Site, run: Run) -> Iterator[list[pl.Series]]:
    """For each column of the site's result: its inputs and then itself, in the rows that count."""
    expressions = [*site.inputs, site.node, pl.lit(True) if site.rows is None else site.rows]
    if not all(_can_run(frame.select(each), run) for each in expressions[-2:]):
        return
    results = _evaluate(frame, expressions)
    for _, *columns, rows in zip(results[-2], *map(cycle, results), strict=False):
        if len(rows) == len(columns[-1]) > 1:
            yield [each.filter(rows) if len(each) == len(rows) else each for each in columns]
        elif rows.any():
            yield columns


def _check_conversion(frame: pl.LazyFrame, site: Site, run: Run) -> None:
    widths = list(map(values.bits_of, _types(frame, site.node)))
    if not any(widths):
        return
    for branch, rows in branches(site):
        if not any(dtype.is_integer() for dtype in _types(frame, branch)):
            continue
        if not _may_reach(frame, branch, min(filter(None, widths)), run):
            continue
        expressions = [branch, pl.lit(True) if rows is None else rows]
        if not all(_can_run(frame.select(each), run) for each in expressions):
            continue
        columns, masks = _evaluate(frame, expressions)
        for bits, column, mask in zip(widths, cycle(columns), cycle(masks), strict=False):
            taken = pl.select(pl.when(mask).then(column)).to_series()
            values.rounded(site.form.operation, taken, bits, run.place)


def _check_membership(frame: pl.LazyFrame, site: Site, run: Run) -> None:
    column, lists = site.inputs
    members = [
        dtype.inner if isinstance(dtype, pl.List) else dtype for dtype in _types(frame, lists)
    ]
    bits = values.narrowest(*_types(frame, column), *members)
    if bits is None or not _may_reach(frame, column, bits, run):
        return
    for each, among, answer in _rows_of(frame, site, run):
        if among.dtype != pl.List:
            values.found(each, among, answer, run.place)
        elif len(among) == 1:
            values.found(each, among[0], answer, run.place)


def _check(frame: pl.LazyFrame, site: Site, run: Run) -> None:
    operation, (first, *others) = site.form.operation, site.inputs
    if operation in ("cast", "when", "fill_null", "coalesce"):
        _check_conversion(frame, site, run)
    elif operation == "is_in":
        _check_membership(frame, site, run)
    elif any(_may_differ(frame, first, other, run) for other in others):
        for *operands, answer in _rows_of(frame, site, run):
            if operation in COMPARISONS:
                values.compared(operation, operands[0], operands[1], answer, run.place)
            elif operation == "is_between":
                values.between(operands, site.form.option, answer, run.place)
            else:
                values.searched(operands[0], operands[1], site.form.option, answer, run.place)


def check_site(frame: pl.LazyFrame, site: Site, run: Run) -> None:
    # An element of a list, or a field of a struct, has no values outside its own expression.
    if not any(word in str(site.node) for word in ("element()", "pl.field(")):
        _check(frame, site, run)


def check_retyped(operation: str, before: pl.LazyFrame, after: pl.LazyFrame, run: Run) -> None:
    """Checks the columns that were integers, and are now floats of the same name."""
    types = after.collect_schema()
    for name, dtype in before.collect_schema().items():
        if dtype.is_integer() and name in types and (bits := values.bits_of(types[name])):
            column = pl.col(name)
            if _may_reach(before, column, bits, run) and _can_run(before, run):
                values.rounded(
                    operation, before.select(column).collect().to_series(), bits, run.place
                )
