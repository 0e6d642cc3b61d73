"""The exact forms of INTERSECT and EXCEPT."""

from dataclasses import replace

from exactcmp.duckdb._rewrite.analysis.matched_columns import MatchedColumn
from exactcmp.duckdb._rewrite.analysis.number_types import is_number
from exactcmp.duckdb._rewrite.exact.building import equality_keys, joined
from exactcmp.duckdb._rewrite.refusal import Refusal
from exactcmp.duckdb._rewrite.syntax.nodes import Expression, Select, SetOperation
from exactcmp.duckdb._rewrite.syntax.templates import column, expression, select
from exactcmp.duckdb._tokens import quoted


def exact_set_operation(operation: SetOperation, columns: list[MatchedColumn]) -> Select:
    """A semi or anti join. It gives the left side's own values, which DuckDB would have rounded."""
    names = [f"c{n}" for n in range(len(columns))]
    tests = []
    for name, (_, left, right, can_round) in zip(names, columns, strict=True):
        if left.type != right.type and not (is_number(left.type) and is_number(right.type)):
            raise Refusal(f"it also matches {left.type} with {right.type}: cast one of them")
        a, b = column("l", name), column("r", name)
        keys: tuple[Expression, Expression] = a, b
        if can_round:
            pair = replace(left, node=a), replace(right, node=b)
            keys = equality_keys(*pair, null_is_false=False)
        tests.append(expression("_0 IS NOT DISTINCT FROM _1", *keys))
    listed = ", ".join(names)
    sides = [f"_{n} AS t({listed})" for n in range(2)]
    if operation.is_all:  # The nth copy of a row on the left matches the nth copy on the right.
        copy = f"row_number() OVER (PARTITION BY {listed}) AS copy"
        sides = [f"(SELECT *, {copy} FROM {side})" for side in sides]
        tests.append(expression("l.copy = r.copy"))
    else:
        sides = [f"(FROM {side})" for side in sides]
    items = ", ".join(f"l.{n} AS {quoted(c.name)}" for n, c in zip(names, columns, strict=True))
    join = "SEMI" if operation.kind == "INTERSECT" else "ANTI"
    rows = (
        f"SELECT {'' if operation.is_all else 'DISTINCT'} {items} FROM {sides[0]} AS l "
        f"{join} JOIN {sides[1]} AS r ON _2"
    )
    exact = select(f"FROM ({rows})", *operation.operands, joined("AND", tests))
    exact.modifiers, exact.ctes = operation.modifiers, operation.ctes
    return exact
