"""The operands of a comparison: their types, and their values where the SQL shows those."""

from contextlib import suppress
from dataclasses import dataclass
from decimal import Context, Decimal
from typing import NamedTuple

import duckdb
from exactcmp.duckdb._rewrite.analysis.comparisons import Comparison
from exactcmp.duckdb._rewrite.analysis.number_types import (
    FLOATS,
    has_fraction,
    is_number,
    nearest_float,
    printed,
)
from exactcmp.duckdb._rewrite.scratch import scratch_database
from exactcmp.duckdb._rewrite.syntax.nodes import (
    Cast,
    Constant,
    Expression,
    Function,
    Node,
    Query,
    Row,
    Select,
    Star,
    Values,
    row_members,
)
from exactcmp.duckdb._rewrite.syntax.printing import to_sql
from exactcmp.duckdb._rewrite.syntax.templates import expression, select
from exactcmp.duckdb._rewrite.syntax.traversal import contains, find_all
from exactcmp.duckdb._tokens import members

_ARITHMETIC = {"+", "-", "*", "/", "//", "%", "**", "^", "<<", "pow", "power", "abs"}
# It holds every digit of a float that is near one of DuckDB's decimals.
_FINE = Context(prec=200)


class KnownValue(NamedTuple):
    """The value of a constant expression."""

    type: str
    value: Decimal | float
    #: For a literal with a fraction or an exponent, the number as it was written.
    digits: Decimal | None
    #: What DuckDB converts it to in each float type, or None where that fails.
    floats: dict[str, float | None]

    def against(self, other_type: str) -> Decimal | float:
        """A number whose exact comparison with each value of `other_type` gives SQL's answer."""
        if self.digits is not None and other_type in FLOATS:
            return nearest_float(self.digits, other_type)
        if self.digits is not None and "DECIMAL" in other_type:
            return self.digits
        if self.type in FLOATS and has_fraction(other_type):
            return printed(float(self.value), self.type)
        if has_fraction(self.type) and other_type in FLOATS:
            nearest = nearest_float(self.value, other_type)
            if (shown := printed(nearest, other_type)) == self.value:
                return nearest
            # No float prints as it, so it lies between the nearest float and the next.
            step = _FINE.next_plus if self.value > shown else _FINE.next_minus
            return step(Decimal(nearest))
        return self.value


@dataclass
class Operand:
    #: None for a value that has no expression of its own, such as a column in USING.
    node: Node | None
    type: str
    #: Its value, if it is a constant expression and not NULL.
    constant: KnownValue | None = None

    @property
    def is_literal(self) -> bool:
        """Whether it is a literal with a fraction or an exponent."""
        return self.constant is not None and self.constant.digits is not None


def _is_constant(node: Node) -> bool:
    if isinstance(node, Cast):
        return _is_constant(node.operand)
    if isinstance(node, Function) and node.name in _ARITHMETIC:
        return all(map(_is_constant, node.arguments))
    return isinstance(node, Constant) and node.parameter is None


def listed_items(query: Query) -> list[Expression]:
    """The query's own list of select items, if each item is one column. Otherwise it is empty."""
    if isinstance(query, Select) and not any(contains(item, Star) for item in query.items):
        return query.items
    return []


def _evaluate(constants: list[Node]) -> list[KnownValue | None]:
    """The value of each constant expression, or None if it is NULL or not a number."""
    row = "(typeof(_0), _0::VARCHAR, TRY_CAST(_0 AS FLOAT), TRY_CAST(_0 AS DOUBLE))"
    query = select(f"VALUES {row}")
    rows = [Row(values=row_members(expression(row, node))) for node in constants]
    next(find_all(query, Values)).rows = rows
    sql = to_sql(query)
    with scratch_database() as database:
        results = database.execute(sql).fetchall()
    found: list[KnownValue | None] = []
    for node, (sql_type, text, single, double) in zip(constants, results, strict=True):
        if text is None or not is_number(sql_type):
            found.append(None)
            continue
        value, digits = double if sql_type in FLOATS else Decimal(text), None
        if isinstance(node, Constant) and node.kind == "fraction":
            digits = Decimal(node.digits or text)
        elif isinstance(node, Constant) and node.digits:
            # An integer that is too long for DuckDB's integer types is still that integer.
            value = Decimal(node.digits)
        found.append(KnownValue(sql_type, value, digits, {"FLOAT": single, "DOUBLE": double}))
    return found


def operands_of(nodes: list[Node | None], types: list[str]) -> list[Operand]:
    """Pairs each node with its type, and evaluates those that are constants."""
    operands = [Operand(node, sql_type) for node, sql_type in zip(nodes, types, strict=True)]
    known = [it for it in operands if it.node and is_number(it.type) and _is_constant(it.node)]
    with suppress(duckdb.Error):  # The scratch database lacks the user's own types, for example.
        values = _evaluate([it.node for it in known if it.node]) if known else []
        for operand, value in zip(known, values, strict=True):
            # Under the user's settings, a constant may have another type than in the scratch one.
            if value and (value.type in FLOATS) == (operand.type in FLOATS):
                operand.constant = value
    return operands


def operand_groups(comparison: Comparison, types: list[str]) -> list[list[Operand]]:
    """The groups of operands that DuckDB converts to a common type.

    Most comparisons have one group. `(a, b) = (x, y)` has two: `a` with `x`, and `b` with `y`.
    """
    nodes, form = comparison.operands, comparison.form
    row = row_members(nodes[0])
    member_types = [[sql_type for _, sql_type in members(name)] for name in types]

    def member_group(place: int, group: list[Node | None]) -> list[Operand]:
        return operands_of(group, [each[place] for each in member_types])

    if form == "map_search":
        # A subscript may be of a list, whose index is compared with nothing.
        searched = member_types[0][comparison.operation == "map_contains_value" :]
        pairs = zip(nodes[1:], types[1:], searched * types[0].startswith("MAP"), strict=False)
        return [operands_of([node, None], [own, member]) for node, own, member in pairs]
    if form == "subquery" and len(member_types[1]) == len(row) > 1:
        items = nodes[1].items if isinstance(nodes[1], Select) else []
        return [
            member_group(n, [member, items[n] if len(items) == len(row) else None])
            for n, member in enumerate(row)
        ]
    if form in ("subquery", "list_search") and member_types[1]:
        # The second type is that of a whole row or list, but its column or item is compared.
        is_single = len(member_types[1]) == 1 or form == "list_search"
        return [operands_of([*nodes], [types[0], member_types[1][0] if is_single else types[1]])]
    if row and all(len(row_members(node)) == len(row) for node in nodes):
        return [member_group(n, [row_members(node)[n] for node in nodes]) for n in range(len(row))]
    return [operands_of([*nodes], types)]
