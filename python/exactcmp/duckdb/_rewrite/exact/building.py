"""The parts that several exact forms are built from."""

from exactcmp._common.conditions import WORDS
from exactcmp._ops.bounds import Operator
from exactcmp.duckdb._rewrite.analysis.number_types import FLOATS
from exactcmp.duckdb._rewrite.analysis.operands import Operand
from exactcmp.duckdb._rewrite.database.catalog import built_in_volatility
from exactcmp.duckdb._rewrite.refusal import Refusal
from exactcmp.duckdb._rewrite.syntax.nodes import Expression, Function, Node, Subquery, expect
from exactcmp.duckdb._rewrite.syntax.templates import expression
from exactcmp.duckdb._rewrite.syntax.traversal import contains, find_all

#: Python's spelling of each SQL operator that has one.
OPERATORS: dict[str, Operator] = {"=": "==", "<>": "!=", "<": "<", "<=": "<=", ">": ">", ">=": ">="}
#: The comparisons that do not depend on order.
EQUALITIES = ("=", "<>", "IS DISTINCT FROM", "IS NOT DISTINCT FROM")
_IN_BIGINT = ("TINYINT", "SMALLINT", "INTEGER", "BIGINT", "UTINYINT", "USMALLINT", "UINTEGER")


def exact_function(symbol: str) -> str:
    """The name of the exact function for an SQL operator, such as `exact_lt` for `<`."""
    return f"exact_{WORDS[OPERATORS[symbol]]}"


def node_of(operand: Operand) -> Expression:
    return expect(operand.node, Expression)


def is_volatile(node: Node) -> bool:
    return any(built_in_volatility().get(call.name) for call in find_all(node, Function))


def evaluated_once(template: str, *parts: Node) -> Expression:
    """Like `expression`, but no subquery or volatile call among the parts is evaluated twice.

    The template may repeat a part, and so may a macro that it calls. So such parts are packed in a
    struct, and the template becomes the body of a lambda that takes that struct.
    """
    if not any(contains(part, Subquery) or is_volatile(part) for part in parts):
        return expression(template, *parts)
    places = range(len(parts))
    body = expression(template, *(expression(f"exactcmp_row['v{n}']") for n in places))
    packed = ", ".join(f"v{n} := _{n + 1}" for n in places)
    call = f"list_transform([struct_pack({packed})], lambda exactcmp_row: _0)[1]"
    return expression(call, body, *parts)


def joined(keyword: str, conditions: list[Expression]) -> Expression:
    """The conditions with AND or OR between them."""
    return expression(f" {keyword} ".join(f"_{n}" for n in range(len(conditions))), *conditions)


def with_literal_rule(node: Expression, operand: Operand, other: Operand) -> Expression:
    """`node`, which gives the values of `operand`, converted for a comparison with `other`.

    A literal with a fraction counts as the nearest float against a float. `KnownValue.against`
    applies that to a single constant. This does it in SQL, for a choice of literals such as a CASE.
    """
    if operand.is_literal and "DECIMAL" in operand.type and other.type in FLOATS:
        return expression(f"CAST(CAST(_0 AS VARCHAR) AS {other.type})", node)
    if operand.is_literal and operand.type == "DOUBLE" and "DECIMAL" in other.type:
        raise Refusal(
            "it compares a decimal with literals that DuckDB reads as DOUBLE: "
            "write them with no exponent, or cast them"
        )
    return node


def exact_key(node: Expression) -> Expression:
    return evaluated_once("exact_key(_0)", node)


def equality_keys(
    x: Expression, y: Expression, types: tuple[str, str], *, null_is_false: bool
) -> tuple[Expression, Expression]:
    """Keys that are equal exactly when the numbers `x` and `y` are, so that a hash join works.

    `exact_bigint` is the faster key, but is NULL for a number that no BIGINT equals. So it serves
    only where a NULL result counts as false.
    """
    if null_is_false and types[0] in _IN_BIGINT:
        return x, evaluated_once("exact_bigint(_0)", y)
    if null_is_false and types[1] in _IN_BIGINT:
        return evaluated_once("exact_bigint(_0)", x), y
    return exact_key(x), exact_key(y)


def unordered_tuples() -> Refusal:
    return Refusal("tuples are made exact only for equality: compare their members")
