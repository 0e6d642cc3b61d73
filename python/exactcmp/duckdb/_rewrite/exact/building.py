"""The parts that several exact forms are built from."""

from exactcmp._common.conditions import WORDS
from exactcmp._ops.bounds import Operator
from exactcmp.duckdb._rewrite.analysis.number_types import FLOATS
from exactcmp.duckdb._rewrite.analysis.operands import Operand
from exactcmp.duckdb._rewrite.analysis.rounding import needs_printed_digits
from exactcmp.duckdb._rewrite.database.catalog import built_in_volatility
from exactcmp.duckdb._rewrite.refusal import Refusal
from exactcmp.duckdb._rewrite.syntax.nodes import Expression, Function, Node, Subquery, expect
from exactcmp.duckdb._rewrite.syntax.templates import expression
from exactcmp.duckdb._rewrite.syntax.traversal import contains, find_all, walk

#: Python's spelling of each SQL operator that has one.
OPERATORS: dict[str, Operator] = {"=": "==", "<>": "!=", "<": "<", "<=": "<=", ">": ">", ">=": ">="}
#: The comparisons that do not depend on order.
EQUALITIES = ("=", "<>", "IS DISTINCT FROM", "IS NOT DISTINCT FROM")
#: The most nodes that a template may repeat.
_MOST_REPEATED = 100
_IN_BIGINT = ("TINYINT", "SMALLINT", "INTEGER", "BIGINT", "UTINYINT", "USMALLINT", "UINTEGER")


def exact_function(symbol: str, a: Operand, b: Operand) -> str:
    """The name of the function that compares these two, such as `exact_lt` for `<`."""
    return f"{'exactcmp' if needs_printed_digits(a, b) else 'exact'}_{WORDS[OPERATORS[symbol]]}"


def node_of(operand: Operand) -> Expression:
    return expect(operand.node, Expression)


def is_volatile(node: Node) -> bool:
    calls = find_all(node, Function)
    return any(call.has_effect or built_in_volatility().get(call.name) for call in calls)


def evaluated_once(template: str, *parts: Node) -> Expression:
    """Like `expression`, but no subquery or volatile call among the parts is evaluated twice.

    The template may repeat a part, and so may a macro that it calls. So such parts are packed in a
    struct, and the template becomes the body of a lambda that takes that struct. So are large ones,
    or nested forms would double the text at each level.
    """
    is_large = sum(1 for _ in walk(*parts)) > _MOST_REPEATED
    if not is_large and not any(contains(part, Subquery) or is_volatile(part) for part in parts):
        return expression(template, *parts)
    places = range(len(parts))
    body = expression(template, *(expression(f"exactcmp_row['v{n}']") for n in places))
    packed = ", ".join(f"v{n} := _{n + 1}" for n in places)
    call = f"list_transform([struct_pack({packed})], lambda exactcmp_row: _0)[1]"
    return expression(call, body, *parts)


def joined(keyword: str, conditions: list[Expression]) -> Expression:
    """The conditions with AND or OR between them."""
    return expression(f" {keyword} ".join(f"_{n}" for n in range(len(conditions))), *conditions)


def with_literal_rule(operand: Operand, other: Operand) -> Operand:
    """The operand, or against a float the nearest float of that type, if it is a literal."""
    if not (operand.constant and operand.is_literal and other.type in FLOATS):
        return operand
    nearest = operand.constant.against(other.type)
    return Operand(expression(f"CAST('{nearest!r}' AS {other.type})"), other.type)


def unless_lost(float_type: str) -> str:
    """The function that gives a number's nearest float, or NULL if that does not print as it."""
    return f"exactcmp_{float_type.lower()}"


def equality_key(operand: Operand, other: Operand, *, null_is_false: bool) -> Expression:
    """A key that equals the other's exactly when the two numbers are equal, for a hash join.

    The faster keys are NULL for a number that equals none of the other type. So they serve only
    where a NULL result counts as false.
    """
    operand, other = with_literal_rule(operand, other), with_literal_rule(other, operand)
    template = "exact_key(_0)"
    if needs_printed_digits(operand, other):
        # No decimal is near 1e300, so that stands for the lost ones, and no float keeps it.
        template = "_0" if null_is_false else "CASE WHEN _0 = 1e300 THEN 1e301 ELSE _0 END"
        if other.type in FLOATS:
            template = f"{unless_lost(other.type)}(_0)"
            if not null_is_false:
                template = f"CASE WHEN _0 IS NOT NULL THEN coalesce({template}, 1e300) END"
    elif null_is_false and operand.type in _IN_BIGINT:
        template = "_0"
    elif null_is_false and other.type in _IN_BIGINT:
        template = "exact_bigint(_0)"
    return node_of(operand) if template == "_0" else evaluated_once(template, node_of(operand))


def equality_keys(a: Operand, b: Operand, *, null_is_false: bool) -> tuple[Expression, Expression]:
    return (
        equality_key(a, b, null_is_false=null_is_false),
        equality_key(b, a, null_is_false=null_is_false),
    )


def unordered_tuples() -> Refusal:
    return Refusal("tuples are made exact only for equality: compare their members")
