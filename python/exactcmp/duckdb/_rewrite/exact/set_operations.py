"""The exact forms of INTERSECT and EXCEPT."""

from exactcmp.duckdb._rewrite.analysis.matched_columns import MatchedColumn
from exactcmp.duckdb._rewrite.analysis.number_types import is_number
from exactcmp.duckdb._rewrite.analysis.operands import operands_of
from exactcmp.duckdb._rewrite.exact.building import with_literal_rule
from exactcmp.duckdb._rewrite.refusal import Refusal
from exactcmp.duckdb._rewrite.syntax.nodes import Expression, Query, Select, SetOperation, Star
from exactcmp.duckdb._rewrite.syntax.templates import select
from exactcmp.duckdb._rewrite.syntax.traversal import contains, rewritten
from exactcmp.duckdb._tokens import quoted


def _listed_items(query: Query) -> list[Expression]:
    """The query's own list of select items, if each item is one column. Otherwise it is empty."""
    if isinstance(query, Select) and not any(contains(item, Star) for item in query.items):
        return query.items
    return []


def _apply_literal_rule(operation: SetOperation, columns: list[MatchedColumn]) -> None:
    """Converts each select item that is a literal for its comparison with the other side."""
    sides = list(map(_listed_items, operation.operands))
    for place, column in enumerate(columns):
        if not column.can_round:
            continue
        types = [column.left_type, column.right_type]
        pair = operands_of([items[place] if items else None for items in sides], types)
        for items, operand, other in zip(sides, pair, reversed(pair), strict=True):
            if operand.is_literal:
                item = items[place]
                items[place] = rewritten(item, with_literal_rule(item, operand, other))


def exact_set_operation(operation: SetOperation, columns: list[MatchedColumn]) -> Select:
    """A semi or anti join. It gives the left side's own values, which DuckDB would have rounded."""
    _apply_literal_rule(operation, columns)
    names = [f"c{n}" for n in range(len(columns))]
    tests = []
    for name, (_, left, right, can_round) in zip(names, columns, strict=True):
        if left != right and not (is_number(left) and is_number(right)):
            raise Refusal(f"it also matches {left} with {right}: cast one of them")
        key = "exact_key({})" if can_round else "{}"
        tests.append(" IS NOT DISTINCT FROM ".join(key.format(f"{s}.{name}") for s in "lr"))
    listed = ", ".join(names)
    sides = [f"_{n} AS t({listed})" for n in range(2)]
    if operation.is_all:  # The nth copy of a row on the left matches the nth copy on the right.
        copy = f"row_number() OVER (PARTITION BY {listed}) AS copy"
        sides = [f"(SELECT *, {copy} FROM {side})" for side in sides]
        tests.append("l.copy = r.copy")
    else:
        sides = [f"(FROM {side})" for side in sides]
    items = ", ".join(f"l.{n} AS {quoted(c.name)}" for n, c in zip(names, columns, strict=True))
    join = "SEMI" if operation.kind == "INTERSECT" else "ANTI"
    rows = (
        f"SELECT {'' if operation.is_all else 'DISTINCT'} {items} FROM {sides[0]} AS l "
        f"{join} JOIN {sides[1]} AS r ON {' AND '.join(f'({test})' for test in tests)}"
    )
    exact = select(f"FROM ({rows})", *operation.operands)
    exact.modifiers, exact.ctes = operation.modifiers, operation.ctes
    return exact
