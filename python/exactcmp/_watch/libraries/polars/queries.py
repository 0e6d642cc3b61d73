"""Checks a query's sites with small queries of its own, so that the user's plan stays as it is.

The types come first, and they clear most sites without a look at the rows.
"""

import re
from dataclasses import dataclass, field
from itertools import cycle
from typing import Any

import polars as pl

from exactcmp._ops.compare import ne
from exactcmp._watch.findings import Evidence
from exactcmp._watch.libraries.comparisons import checks, questions
from exactcmp._watch.libraries.polars.plans import Plan, collect, require_repeatable
from exactcmp._watch.libraries.polars.sites import EVERY_ROW, Site
from exactcmp._watch.operation import Operation
from exactcmp._watch.places import Place

_QUESTIONS = {"is_between": "between", "is_in": "isin", "search_sorted": "searchsorted"}
_FIXES = {
    "cast": 'keep the integers; xc.cast(column, "float64") refuses to round',
    "concat": "cast to one integer type first, or use xc.concat(frames) on collected frames",
    "when": "give every branch an integer type, with None for a gap",
    "fill_null": "fill with a value of the column's own type",
    "coalesce": "give every column an integer type",
}


def _bits(*dtypes: Any) -> int | None:
    types = [it for own in dtypes for it in questions.type_named(str(getattr(own, "inner", own)))]
    return questions.float_bits(*types) if any(it.letter == "f" for it in types) else None


def _is_small_literal(operand: pl.Expr, bits: int) -> bool:
    if not operand.meta.is_literal():
        return False
    if re.fullmatch(r'dyn \w+: -?\d{1,3}(\.\d+)?|".*', str(operand)):  # This spares a query.
        return True
    value = pl.select(operand).to_series()
    value = value[0] if isinstance(value.dtype, pl.List) else value
    return not (questions.types_of(value) and checks.reaches([value.min(), value.max()], bits))


def _evaluate(plan: Plan, *expressions: pl.Expr) -> list[list[pl.Series]]:
    """Each expression's columns, of any length. One query keeps their rows in the same order."""
    for each in expressions:
        require_repeatable(str(each))
    packed = (pl.struct(each).implode().alias(str(n)) for n, each in enumerate(expressions))
    return [it[0].struct.unnest().get_columns() for it in collect(plan.frame.select(packed))]


@dataclass
class Run:
    """The checks of one run of a query, which share what they learn of its columns."""

    operation: Operation
    extremes: dict[tuple[Plan, str], list[Any]] = field(default_factory=dict)

    def _may_reach(self, plan: Plan, operand: pl.Expr, bits: int) -> bool:
        """Asks only for the extremes, which can be streamed."""
        if operand.meta.is_literal():
            return not _is_small_literal(operand, bits)
        is_column = operand.meta.is_column()
        if is_column and plan.data is not None:
            column = plan.data[operand.meta.output_name()]
            return bool(questions.types_of(column)) and checks.reaches(column, bits)
        plan = plan.origin(operand.meta.output_name()) if is_column else plan
        if (key := (plan, str(operand))) not in self.extremes or not is_column:
            numbers = plan.frame.select(operand).select(pl.selectors.numeric())
            ends = pl.all().min().name.prefix("<"), pl.all().max().name.prefix(">")
            self.extremes[key] = [it.item() for it in collect(numbers.select(ends))]
        return checks.reaches(self.extremes[key], bits)

    def site(self, plan: Plan, site: Site, place: Place | None) -> None:
        if site.name in _FIXES:
            dtypes = plan.types(site.node).dtypes()
            for branch, rows in site.branches() if any(it.is_float() for it in dtypes) else ():
                self._converted(site.name, plan, branch, rows, dtypes, place)
        elif place and not all(_is_small_literal(it, 16) for it in site.inputs[1:]):
            self._compared(plan, site, place)

    def retyped(self, name: str, before: Plan, after: Plan, place: Place | None) -> None:
        """Checks the columns that were integers, and are now floats of the same name."""
        dtypes = after.types()
        for column, dtype in before.types().items():
            if dtype.is_integer() and _bits(dtype, new := dtypes.get(column)):
                self._converted(name, before, pl.col(column), EVERY_ROW, [new], place)

    def _converted(
        self, name: str, plan: Plan, value: pl.Expr, rows: pl.Expr, to: Any, place: Place | None
    ) -> None:
        if not (
            (bits := _bits(*to, *plan.types(value).dtypes())) and self._may_reach(plan, value, bits)
        ):
            return
        for dtype, column, mask in zip(to, *map(cycle, _evaluate(plan, value, rows)), strict=False):
            taken = pl.select(pl.when(mask).then(column)).to_series()
            if _bits(dtype, taken.dtype) and len(
                lost := taken.filter(ne(taken, taken.cast(dtype)))
            ):
                evidence = Evidence(len(lost), f"{lost[0]} became {lost.cast(dtype)[0]:.1f}")
                # A line that a comment silences must not be reported where the query runs.
                self.operation.has_rounded = True
                if place:
                    own = checks.name_of(column)
                    self.operation.report("rounded", evidence, _FIXES[name], own, name, place)

    def _compared(self, plan: Plan, site: Site, place: Place) -> None:
        first, *others = site.inputs
        bits = _bits(*(dtype for it in site.inputs for dtype in plan.types(it).dtypes()))
        if not bits or all(_is_small_literal(it, bits) for it in others):
            return
        if not self._may_reach(plan, first, bits):
            return
        if site.name != "is_in" and not any(self._may_reach(plan, it, bits) for it in others):
            return
        results = _evaluate(plan, *site.inputs, site.node, site.rows)
        for _, *columns, rows in zip(results[-2], *map(cycle, results), strict=False):
            if len(rows) == len(columns[-1]) > 1:
                columns = [it.filter(rows) if len(it) == len(rows) else it for it in columns]
            *operands, answer = (
                it[0] if it.dtype.is_nested() and len(it) == 1 else it for it in columns
            )
            kind = _QUESTIONS.get(site.name, site.name)
            question = questions.Question(kind, tuple(operands), answer, site.option)
            if rows.any():
                checks.check(self.operation, question, None, site.name, place)
