"""The nodes of a syntax tree. They are the same for every version of DuckDB.

Only what the rules look at has a class or a field. Any other expression, table or query is a plain
`Expression`, `Table` or `Query`, and the nodes within it are in `other_children`. So a traversal
reaches every node, even in syntax that a later DuckDB adds.

Nodes are compared and hashed by identity. Make new ones from SQL, with `templates`. A `Final` field
only describes what was parsed: it is not written back when the tree is printed.
"""

from dataclasses import dataclass, field
from typing import Final, Literal, NewType, TypeAlias, TypeVar

from exactcmp.duckdb._rewrite.refusal import Refusal

Symbol: TypeAlias = Literal[
    "=", "<>", "<", "<=", ">", ">=", "IS DISTINCT FROM", "IS NOT DISTINCT FROM"
]
#: The rest of DuckDB's record of a node, kept for printing. Only `serialization` can read it.
Opaque = NewType("Opaque", object)


@dataclass(eq=False, kw_only=True)
class Annotations:
    """What the rules record about a node. DuckDB never sees these, and no traversal enters them."""

    #: The node's index in the user's text. In an inlined body, it is the index of the view's or
    #: macro's name. A node that we made has none.
    position: int | None = None
    #: The stored definition that the node came from, such as "view sales".
    origin: str | None = None
    #: For a select item without an alias, a copy of it as it was parsed. DuckDB names the result
    #: column after the item's text, so a rewritten item gets that text as its alias.
    as_parsed: "Expression | None" = None
    #: The view name, macro call or parameter that this node replaces while the query is analysed.
    #: It is put back afterwards, unless something within this node has been rewritten.
    stands_for: "Node | None" = None
    #: Whether the node is the result of a rewrite.
    is_changed: bool = False
    #: Whether it is a call that may have a side effect, which the binder must not evaluate.
    has_effect: bool = False
    #: The reason why DuckDB must not bind a query that contains this node, if there is one.
    unbindable: str | None = None
    #: Whether it is a row of NULLs that replaces a table whose query DuckDB does not reveal.
    is_stand_in: bool = False


@dataclass(eq=False, kw_only=True)
class Node(Annotations):
    opaque: Opaque = field(default=Opaque(None), repr=False)
    #: The nodes in those parts of the syntax that have no field here.
    other_children: "list[Node]" = field(default_factory=list)


# Expressions


@dataclass(eq=False, kw_only=True)
class Expression(Node):
    #: The name after AS, or the name of a named argument. It is empty if there is none.
    alias: str = ""


@dataclass(eq=False, kw_only=True)
class Column(Expression):
    #: The parts of a dotted name such as `table.column.field`.
    names: tuple[str, ...]


@dataclass(eq=False, kw_only=True)
class Constant(Expression):
    #: "small" is NULL, a boolean, or an integer that every float holds. "fraction" is a number
    #: with a point or an exponent.
    kind: Final[Literal["string", "small", "fraction", "other"]]
    #: The text of a number that the parser may have read as a DOUBLE, which would lose digits.
    digits: Final[str | None]
    #: If this is a NULL in place of a parameter whose value was not given, the parameter's name.
    parameter: str | None = None
    #: Whether nothing around that parameter, such as a cast, gives it a type.
    is_untyped: bool = False


@dataclass(eq=False, kw_only=True)
class Parameter(Expression):
    #: The name or number after `$`.
    name: Final[str]


@dataclass(eq=False, kw_only=True)
class Function(Expression):
    """A call, or an operator such as `+` that DuckDB treats as one. A window function is not."""

    #: In lower case.
    name: Final[str]
    #: The names before it. In `a.b.f()` they are either a catalog and schema, or a first argument.
    qualifiers: Final[tuple[str, ...]]
    is_operator: Final[bool]
    arguments: list[Expression]
    #: The condition in an aggregate's FILTER.
    filter: Expression | None


@dataclass(eq=False, kw_only=True)
class Cast(Expression):
    operand: Expression


@dataclass(eq=False, kw_only=True)
class BinaryComparison(Expression):
    symbol: Final[Symbol]
    #: Whether the parser made it up, as it makes `x = y` of `CASE x WHEN y`.
    is_implicit: Final[bool]
    left: Expression
    right: Expression


@dataclass(eq=False, kw_only=True)
class Between(Expression):
    operand: Expression
    lower: Expression
    upper: Expression


@dataclass(eq=False, kw_only=True)
class InList(Expression):
    """`x IN (a, b)`, whose operands are `x`, `a` and `b`."""

    is_negated: Final[bool]
    operands: list[Expression]


@dataclass(eq=False, kw_only=True)
class Not(Expression):
    operand: Expression


@dataclass(eq=False, kw_only=True)
class AndOr(Expression):
    operands: list[Expression]


@dataclass(eq=False, kw_only=True)
class Coalesce(Expression):
    operands: list[Expression]


@dataclass(eq=False, kw_only=True)
class Carrier(Expression):
    """`ARRAY[...]`, `lag` or `lead`, whose result is made of some of its `other_children`."""

    name: Final[str]
    #: The indexes of those children.
    carried: tuple[int, ...] = ()


@dataclass(eq=False, kw_only=True)
class Subscript(Expression):
    """`container[key]`. Those two are its `other_children`."""


@dataclass(eq=False, kw_only=True)
class Unpacking(Expression):
    """`*COLUMNS(...)`, which stands for several arguments of a call."""


@dataclass(eq=False, kw_only=True)
class When(Node):
    condition: Expression
    result: Expression


@dataclass(eq=False, kw_only=True)
class Case(Expression):
    branches: list[When]
    otherwise: Expression


@dataclass(eq=False, kw_only=True)
class Lambda(Expression):
    pass


@dataclass(eq=False, kw_only=True)
class Subquery(Expression):
    """A query used as an expression: a scalar subquery, EXISTS, or an `AnySubquery`."""

    is_scalar: Final[bool]
    query: "Query"


@dataclass(eq=False, kw_only=True)
class AnySubquery(Subquery):
    """`left < ANY (query)`. The parser makes `= ANY` of IN, and a negated ANY of ALL."""

    symbol: Final[Symbol]
    left: Expression


@dataclass(eq=False, kw_only=True)
class Replacement(Node):
    """One entry of `* REPLACE (expression AS name)`."""

    name: Final[str]
    expression: Expression


@dataclass(eq=False, kw_only=True)
class Star(Expression):
    """`*`, `table.*` or `COLUMNS(...)`. The parser also makes `COLUMNS(*)` of ORDER BY ALL."""

    #: The name before `.*`, or empty.
    table: Final[str]
    is_columns: Final[bool]
    #: The bare names in EXCLUDE.
    excluded: Final[tuple[str, ...]]
    has_qualified_exclude: Final[bool]
    has_rename: Final[bool]
    replacements: list[Replacement]
    #: The pattern, list or lambda by which COLUMNS picks columns. It sees names, never values.
    selector: Expression | None


# Tables


@dataclass(eq=False, kw_only=True)
class Table(Node):
    """Anything that can follow FROM."""

    alias: str = ""
    #: The names in `AS alias(a, b)`.
    column_aliases: tuple[str, ...] = ()
    #: The TABLESAMPLE clause.
    sample: Node | None = None


@dataclass(eq=False, kw_only=True)
class NamedTable(Table):
    """A table, view, CTE, file or Python object, by its name."""

    #: The name, after its catalog and schema if the query gives them.
    path: tuple[str, ...]

    @property
    def name(self) -> str:
        return self.path[-1]


@dataclass(eq=False, kw_only=True)
class TableFunction(Table):
    call: Function


@dataclass(eq=False, kw_only=True)
class DerivedTable(Table):
    """A subquery in FROM."""

    query: "Query"


@dataclass(eq=False, kw_only=True)
class Row(Node):
    values: list[Expression]


@dataclass(eq=False, kw_only=True)
class Values(Table):
    rows: list[Row]


@dataclass(eq=False, kw_only=True)
class Join(Table):
    #: INNER, LEFT, RIGHT, FULL, SEMI or ANTI.
    kind: Final[str]
    is_asof: Final[bool]
    is_natural: bool
    using: tuple[str, ...]
    left: Table
    right: Table
    condition: Expression | None


@dataclass(eq=False, kw_only=True)
class Show(Table):
    """SHOW, DESCRIBE or SUMMARIZE. It has no query if DuckDB looks its subject up by name."""

    query: "Query | None"


# Queries


@dataclass(eq=False, kw_only=True)
class Modifier(Node):
    """A clause that applies to a query's result. Its expressions are its `other_children`."""

    kind: Final[Literal["ORDER BY", "DISTINCT", "LIMIT", "other"]]


@dataclass(eq=False, kw_only=True)
class Cte(Node):
    """One entry of WITH. Its query is among its `other_children`."""

    name: Final[str]


@dataclass(eq=False, kw_only=True)
class Query(Node):
    modifiers: list[Modifier] = field(default_factory=list)
    ctes: list[Cte] = field(default_factory=list)


@dataclass(eq=False, kw_only=True)
class Select(Query):
    items: list[Expression]
    source: Table
    where: Expression | None
    group_by: list[Expression]
    is_group_by_all: Final[bool]
    having: Expression | None
    qualify: Expression | None


@dataclass(eq=False, kw_only=True)
class SetOperation(Query):
    #: UNION, UNION_BY_NAME, INTERSECT or EXCEPT.
    kind: Final[str]
    is_all: Final[bool]
    #: Two queries. A chain of UNIONs may have more.
    operands: list[Query]


@dataclass(eq=False, kw_only=True)
class RecursiveQuery(Query):
    """The body of a recursive CTE, within which `name` means the rows found so far."""

    name: Final[str]


@dataclass(eq=False, kw_only=True)
class WritingQuery(Query):
    """An INSERT, UPDATE or DELETE that is the body of a CTE."""

    verb: Final[str]


_T = TypeVar("_T")


def expect(value: object, kind: type[_T]) -> _T:
    """`value`, which must be a `kind`. A tree of any other shape is refused, never guessed at."""
    if not isinstance(value, kind):
        found = type(value).__name__
        raise Refusal(f"expected {kind.__name__} in DuckDB's syntax tree, but found {found}")
    return value


def function_name(node: Node | None) -> str:
    """The name of the function that the node calls, or empty if it is not a call."""
    return node.name if isinstance(node, Function) else ""


def row_members(node: Node) -> list[Expression]:
    """The members of a tuple such as `(a, b)`, which is a call of `row`. Other nodes have none."""
    return node.arguments if isinstance(node, Function) and node.name == "row" else []
