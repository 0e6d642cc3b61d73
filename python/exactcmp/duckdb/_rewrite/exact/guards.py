"""Conversions that give the nearest value of their type, and fail where a value would be lost."""

from typing import NamedTuple

from exactcmp.duckdb._rewrite.analysis.losses import item_type
from exactcmp.duckdb._rewrite.analysis.merged_columns import MergedColumn
from exactcmp.duckdb._rewrite.analysis.number_types import FLOATS, is_number
from exactcmp.duckdb._rewrite.analysis.operands import Operand
from exactcmp.duckdb._rewrite.exact.building import evaluated_once, exact_function, unless_lost
from exactcmp.duckdb._rewrite.refusal import Refusal
from exactcmp.duckdb._rewrite.syntax.nodes import Expression, Function, Node, Select, expect
from exactcmp.duckdb._rewrite.syntax.templates import (
    as_written,
    column,
    expression,
    expression_to_sql,
    select,
)
from exactcmp.duckdb._tokens import quoted, string

#: The most characters of an expression that an error repeats.
_LONGEST = 200


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST else f"{text[:_LONGEST]}..."


class Guard(NamedTuple):
    """The conversion of one operand. Its methods take and give SQL."""

    source: str
    target: str
    #: For the message: the operand, and what converts it.
    text: str
    place: str
    #: `error()` is volatile, so no outer filter brings rows to it that an inner one would reject.
    #: But DuckDB refuses to reuse the alias of such an expression. There, a failing cast serves.
    may_be_volatile: bool = True

    def kept(self, value: str) -> str:
        """The value in the target type, or NULL if it is lost there."""
        if self.target in FLOATS:
            return f"{unless_lost(self.target)}({value})"
        converted = f"{value}::{self.target}"
        return f"CASE WHEN exact_eq({value}, {converted}) THEN {converted} END"

    def checked(self, value: str, matters: str = "true") -> str:
        """The value in the target type. It fails if the value is lost, and `matters` holds."""
        rounded = f"{value}::{self.target}"
        if self.target in FLOATS:
            near = f"{value}::VARCHAR::{self.target}"
            is_whole = f"abs({near}) >= {2 ** FLOATS[self.target].bits}"
            rounded = f"CASE WHEN {is_whole} THEN printf('%.0f', {near}) ELSE {near}::VARCHAR END"
        cast = f"CAST({_shortened(self.text)} AS {self.target})"
        advice = string(f" in {_shortened(self.place)}. If rounding is meant, write {cast}")
        message = f"'exactcmp: ' || {value} || ' would be rounded to ' || {rounded} || {advice}"
        failure = (
            f"CAST({f'error({message})' if self.may_be_volatile else message} AS {self.target})"
        )
        if self.source in ("BIGINT", "UBIGINT") and self.target == "DOUBLE":
            # DuckDB's own cast of these is right, and a CASE that takes one branch copies nothing.
            is_lost = f"exactcmp_lost({value}) = true AND {matters}"
            return f"CASE WHEN {is_lost} THEN {failure} ELSE {value}::DOUBLE END"
        is_lost = f"{value} IS NOT NULL AND {matters}"
        return f"coalesce({self.kept(value)}, CASE WHEN {is_lost} THEN {failure} END)"


def guarded_conversion(guard: Guard, node: Node) -> Expression:
    source, guard = guard.source, guard._replace(target=item_type(guard.target))
    if source.endswith("]"):
        name, place = f"exactcmp_item{source.count('[')}", f"an item of {guard.place}"
        inner = guard._replace(source=source[: source.rindex("[")], text="item", place=place)
        body = guarded_conversion(inner, column(name))
        return expression(f"list_transform(_0, lambda {name}: _1)", node, body)
    if not is_number(source):
        advice = "cast it, or keep the members' types apart"
        raise Refusal(f"it converts {source} to {guard.target}: {advice}")
    return evaluated_once(guard.checked("_0"), node)


def guarded_extreme(guards: dict[int, Guard], node: Node) -> Expression:
    """`greatest` or `least`, which loses a value only if that is the one that it picks.

    The guards are by their operand's place among the arguments.
    """
    call = expect(node, Function)
    values = [f"_{n}" for n in range(len(call.arguments))]
    # These functions pass over a NULL, and so over the values that are lost.
    kept = ", ".join(guards[n].kept(it) if n in guards else it for n, it in enumerate(values))
    for n, guard in guards.items():
        pair = Operand(None, guard.source), Operand(None, guard.target)
        beats = exact_function(">" if call.name == "greatest" else "<", *pair)
        is_picked = f"coalesce({beats}(_{n}, {call.name}({kept})), true)"
        values[n] = guard.checked(f"_{n}", is_picked)
    return evaluated_once(f"{call.name}({', '.join(values)})", *call.arguments)


def guarded_columns(columns: list[MergedColumn], part: Node) -> Select:
    """The query `part`, with these of its columns converted."""
    converted = []
    for it in columns:
        own = column(it.name)
        shown = expression_to_sql(own) if it.operand.node is None else as_written(it.operand.node)
        guard = Guard(it.operand.type, it.target, shown, it.text)
        converted.append(guarded_conversion(guard, own))
    listed = ", ".join(f"_{n + 1} AS {quoted(it.name)}" for n, it in enumerate(columns))
    return select(f"SELECT * REPLACE ({listed}) FROM _0", part, *converted)
