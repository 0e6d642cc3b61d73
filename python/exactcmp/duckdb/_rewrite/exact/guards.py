"""Conversions that give the nearest value of their type, and fail where a value would be lost."""

from exactcmp.duckdb._rewrite.analysis.losses import item_type
from exactcmp.duckdb._rewrite.analysis.merged_columns import MergedColumn
from exactcmp.duckdb._rewrite.analysis.number_types import FLOATS, is_number
from exactcmp.duckdb._rewrite.analysis.operands import Operand
from exactcmp.duckdb._rewrite.exact.building import (
    evaluated_once,
    exact_function,
    unless_lost,
)
from exactcmp.duckdb._rewrite.refusal import Refusal
from exactcmp.duckdb._rewrite.syntax.nodes import Expression, Function, Node, Select, expect
from exactcmp.duckdb._rewrite.syntax.templates import column, expression, expression_to_sql, select
from exactcmp.duckdb._tokens import quoted, string

#: The most characters of an expression that an error repeats.
_LONGEST = 200


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST else f"{text[:_LONGEST]}..."


def _kept(value: str, target: str) -> str:
    """SQL for the value in the type `target`, or NULL if it is lost there."""
    if target in FLOATS:
        return f"{unless_lost(target)}({value})"
    return f"CASE WHEN exact_eq({value}, {value}::{target}) THEN {value}::{target} END"


def _failure(value: str, target: str, operand_text: str, place: str) -> str:
    """SQL that fails with a message about the value, and is NULL if that is.

    It is a cast of the message, since `error()` is volatile: DuckDB would then refuse to reuse the
    expression's alias, and would keep filters from passing it.
    """
    rounded = f"{value}::{target}"
    if target in FLOATS:
        rounded = f"{value}::VARCHAR::{target}"
        is_whole = f"abs({rounded}) >= {2 ** FLOATS[target].bits}"
        rounded = f"CASE WHEN {is_whole} THEN printf('%.0f', {rounded}) ELSE {rounded}::VARCHAR END"
    cast = f"CAST({_shortened(operand_text)} AS {target})"
    advice = string(f" in {_shortened(place)}. If rounding is meant, write {cast}")
    message = f"'exactcmp: ' || {value} || ' would be rounded to ' || {rounded} || {advice}"
    return f"CAST({message} AS {target})"


def guarded_conversion(source: str, target: str, text: str, place: str, node: Node) -> Expression:
    """`node` as a `target`. For the message, `text` is its SQL, and `place` what converts it."""
    target = item_type(target)
    if source.endswith("]"):
        name, within = f"exactcmp_item{source.count('[')}", source[: source.rindex("[")]
        body = guarded_conversion(within, target, "item", f"an item of {place}", column(name))
        return expression(f"list_transform(_0, lambda {name}: _1)", node, body)
    if not is_number(source):
        raise Refusal(
            f"it converts {source} to {target}: cast it, or keep the members' types apart"
        )
    failure = _failure("_0", target, text, place)
    return evaluated_once(f"coalesce({_kept('_0', target)}, {failure})", node)


def guarded_extreme(
    losing: dict[int, tuple[Operand, str]], target: str, place: str, node: Node
) -> Expression:
    """`greatest` or `least`, which loses a value only if that is the one that it picks.

    `losing` has the operands that can be lost, and their texts, by their place among the arguments.
    """
    call = expect(node, Function)
    values = [f"_{n}" for n in range(len(call.arguments))]
    kept = [_kept(it, target) if n in losing else it for n, it in enumerate(values)]
    # These functions pass over a NULL, and so over the values that are lost.
    best = f"{call.name}({', '.join(kept)})::{target}"
    for n, (operand, text) in losing.items():
        beats = exact_function(
            ">" if call.name == "greatest" else "<", operand, Operand(None, target)
        )
        failure = _failure(values[n], target, text, place)
        is_picked = f"coalesce({beats}({values[n]}, {best}), true)"
        kept[n] = f"coalesce({kept[n]}, CASE WHEN {is_picked} THEN {failure} END)"
    return evaluated_once(f"{call.name}({', '.join(kept)})", *call.arguments)


def guarded_columns(columns: list[MergedColumn], part: Node) -> Select:
    """The query, with these of its columns converted."""
    guards: list[Node] = [
        guarded_conversion(it.operand.type, it.target, expression_to_sql(own), it.text, own)
        for it in columns
        for own in [column(it.name)]
    ]
    listed = ", ".join(f"_{n + 1} AS {quoted(it.name)}" for n, it in enumerate(columns))
    return select(f"SELECT * REPLACE ({listed}) FROM _0", part, *guards)
