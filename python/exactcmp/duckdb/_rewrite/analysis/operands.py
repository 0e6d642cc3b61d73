"""The operands of a comparison: their types, and their values where the SQL shows those."""

import re
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

import duckdb
from exactcmp.duckdb._rewrite.analysis.comparisons import Comparison
from exactcmp.duckdb._rewrite.analysis.number_types import FLOATS, is_number, nearest_float
from exactcmp.duckdb._rewrite.scratch import scratch_database
from exactcmp.duckdb._rewrite.syntax.nodes import (
    Case,
    Cast,
    Coalesce,
    Constant,
    DerivedTable,
    Function,
    Node,
    Row,
    Select,
    SetOperation,
    Star,
    Subquery,
    Values,
    row_members,
)
from exactcmp.duckdb._rewrite.syntax.serialization import to_sql
from exactcmp.duckdb._rewrite.syntax.templates import expression, select
from exactcmp.duckdb._rewrite.syntax.traversal import contains, find_all
from exactcmp.duckdb._tokens import members

_ARITHMETIC = {"+", "-", "*", "/", "//", "%", "**", "^", "<<", "pow", "power", "abs"}


class KnownValue(NamedTuple):
    """The value of a constant expression."""

    type: str
    value: Decimal | float
    #: For a literal with a fraction or an exponent, the number as it was written.
    digits: Decimal | None
    #: What DuckDB converts it to in each float type, or None where that fails.
    floats: dict[str, float | None]

    def against(self, other_type: str) -> Decimal | float:
        """The number that it counts as in a comparison with a value of `other_type`.

        A literal with a fraction is its digits against a decimal, and the nearest float against a
        float, so `price = 0.05` finds its rows in either kind of column.
        """
        if self.digits is not None and other_type in FLOATS and self.type != "DOUBLE":
            return nearest_float(self.digits, other_type)
        return self.digits if self.digits is not None and "DECIMAL" in other_type else self.value


@dataclass
class Operand:
    #: None for a value that has no expression of its own, such as a column in USING.
    node: Node | None
    type: str
    #: All the values that it can have besides NULL, if the SQL shows them.
    values: list[KnownValue] | None = None

    @property
    def is_constant(self) -> bool:
        """Whether it is a single constant, and not a choice among constants such as a CASE."""
        return self.values is not None and self.node is not None and _is_constant(self.node)

    @property
    def is_literal(self) -> bool:
        """Whether one of its values is a literal with a fraction or an exponent."""
        return any(value.digits is not None for value in self.values or ())


def _is_constant(node: Node) -> bool:
    if isinstance(node, Cast):
        return _is_constant(node.operand)
    if isinstance(node, Function) and node.name in _ARITHMETIC:
        return all(map(_is_constant, node.arguments))
    return isinstance(node, Constant) and node.parameter is None


def _alternatives(node: Node) -> list[Node]:
    """The expressions from which the node takes its value, or a list or query takes its items."""
    inner: list[Node]
    match node:
        case Case():
            inner = [*(branch.result for branch in node.branches), node.otherwise]
        case Function(name="list_value" | "unnest"):
            inner = [*node.arguments]
        case Function(name="if"):
            inner = [*node.arguments[1:]]
        case Coalesce() | SetOperation(kind="UNION"):
            inner = [*node.operands]
        case Subquery(is_scalar=True):
            inner = [node.query]
        case Select(items=[Star()], source=DerivedTable(query=query)):
            inner = [query]
        case Select(items=[Star()], source=Values(rows=rows)):
            inner = [value for row in rows for value in row.values]
        case Select(items=[item]):
            inner = [item]
        case _:
            return [node]
    return [alternative for each in inner for alternative in _alternatives(each)]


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
        if not contains(node, Cast) and (sql_type == "DOUBLE" or "DECIMAL" in sql_type):
            written = node.digits if isinstance(node, Constant) else None
            digits = Decimal(written or text)
            # An integer that is too long for DuckDB's integer types is still that integer.
            if re.fullmatch(r"-?[\d_]+", written or ""):
                value, digits = digits, None
        found.append(KnownValue(sql_type, value, digits, {"FLOAT": single, "DOUBLE": double}))
    return found


def operands_of(nodes: list[Node | None], types: list[str]) -> list[Operand]:
    """Pairs each node with its type, and evaluates those that can only be constants."""
    operands = [Operand(node, sql_type) for node, sql_type in zip(nodes, types, strict=True)]
    numbers = [(o, _alternatives(o.node)) for o in operands if o.node and is_number(o.type)]
    known = [(o, constants) for o, constants in numbers if constants]
    known = [(o, constants) for o, constants in known if all(map(_is_constant, constants))]
    if not known:
        return operands
    with suppress(duckdb.Error):  # The scratch database lacks the user's own types, for example.
        results = iter(_evaluate([node for _, constants in known for node in constants]))
        for operand, constants in known:
            values = [value for _ in constants if (value := next(results)) is not None]
            # Beside other alternatives, or under the user's settings, a constant may have another
            # type than it has on its own. Its value is then not known.
            if all((value.type in FLOATS) == (operand.type in FLOATS) for value in values):
                operand.values = values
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
