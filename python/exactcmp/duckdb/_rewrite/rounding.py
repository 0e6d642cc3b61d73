"""Decides whether DuckDB's coercion can change the answer of a comparison."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

import duckdb
from exactcmp.duckdb._rewrite import trees
from exactcmp.duckdb._rewrite.sites import Site
from exactcmp.duckdb._rewrite.trees import Node, Refusal, arguments, function_of
from exactcmp.duckdb._tokens import members

_BITS = {"TINYINT": 8, "SMALLINT": 16, "INTEGER": 32, "BIGINT": 64, "HUGEINT": 128}
#: Each float type's bits of precision, and the last power of ten that it holds.
FLOATS = {"FLOAT": (24, 10), "DOUBLE": (53, 22)}
_ARITHMETIC = {"+", "-", "*", "/", "//", "%", "**", "^", "<<", "pow", "power", "abs"}


class Exact(NamedTuple):
    """An integer or decimal type. `largest` is a size that no value exceeds."""

    dtype: str
    largest: int | float
    scale: int = 0
    precision: int | None = None


def exact_type(name: str) -> Exact | None:
    if match := re.fullmatch(r"DECIMAL\((\d+),(\d+)\)", name):
        precision, scale = int(match[1]), int(match[2])
        return Exact(f"decimal({precision}, {scale})", 10 ** (precision - scale), scale, precision)
    if bits := _BITS.get(name.removeprefix("U")):
        is_unsigned = name[0] == "U"
        return Exact(f"{'u' * is_unsigned}int{bits}", 2 ** (bits - 1 + is_unsigned))
    return Exact("bigint", math.inf) if name == "BIGNUM" else None


def is_number(name: str) -> bool:
    return name in FLOATS or exact_type(name) is not None


def nearest(value: Fraction | Decimal | float, name: str) -> float:
    """Rounded once to a float type, which by way of a DOUBLE would be twice."""
    if name == "DOUBLE" or not math.isfinite(value) or not value:
        return float(value)
    step = Fraction(2) ** max(math.frexp(value)[1] - 24, -149)
    rounded = float(round(Fraction(value) / step) * step)
    return rounded if abs(rounded) < 2.0**128 else math.copysign(math.inf, rounded)


class Constant(NamedTuple):
    type: str
    value: Decimal | float
    #: For a literal with a fraction or an exponent, its digits.
    digits: Decimal | None
    #: What DuckDB makes of it in each float type.
    floats: dict[str, float | None]

    def against(self, name: str) -> Decimal | float:
        """The rule for literals."""
        if self.digits is not None and name in FLOATS and self.type != "DOUBLE":
            return nearest(self.digits, name)
        return self.digits if self.digits is not None and "DECIMAL" in name else self.value


@dataclass
class Operand:
    node: Node | None
    type: str
    #: All the values that it can have besides NULL, if the text shows them.
    constants: list[Constant] | None = None

    @property
    def is_constant(self) -> bool:
        return self.constants is not None and self.node is not None and _is_constant(self.node)

    @property
    def is_literal(self) -> bool:
        return any(constant.digits is not None for constant in self.constants or ())


def _is_constant(node: Node) -> bool:
    if node.get("class") == "CAST":
        return _is_constant(node["child"])
    if function_of(node) in _ARITHMETIC:
        return all(map(_is_constant, arguments(node)))
    return node.get("class") == "CONSTANT" and "unknown" not in node


def _choices(node: Node) -> list[Node]:
    """The expressions that a value, or an item of a list, is one of."""
    if node.get("class") == "CASE":
        inner = [check["then_expr"] for check in node["case_checks"]] + [node["else_expr"]]
    elif function_of(node) in ("list_value", "unnest") or node["type"] == "OPERATOR_COALESCE":
        inner = arguments(node)
    elif function_of(node) == "if":
        inner = arguments(node)[1:]
    elif node.get("subquery_type") == "SCALAR":
        inner = [node["subquery"]["node"]]
    elif node.get("setop_type") == "UNION":
        inner = trees.sides(node)
    elif len(node.get("select_list", ())) == 1:
        inner, rows = node["select_list"], node["from_table"]
        if inner[0]["class"] == "STAR" and rows["type"] == "SUBQUERY":
            inner = [rows["subquery"]["node"]]
        elif inner[0]["class"] == "STAR" and "values" in rows:
            inner = [value for row in rows["values"] for value in row]
    else:
        return [node]
    return [choice for item in inner for choice in _choices(item)]


def _constants(nodes: list[Node]) -> list[list[Constant]]:
    """Each constant expression's value, or no value for NULL."""
    row = "(typeof(_0), _0::VARCHAR, TRY_CAST(_0 AS FLOAT), TRY_CAST(_0 AS DOUBLE))"
    query = trees.select(f"VALUES {row}")
    values = next(node for node in trees.walk(query) if "values" in node)
    values["values"] = [arguments(trees.expression(row, node)) for node in nodes]
    found: list[list[Constant]] = []
    for node, (kind, text, single, double) in zip(
        nodes, trees.evaluate(trees.sql_of(query)), strict=True
    ):
        if text is None or not is_number(kind):
            found.append([])
            continue
        value, digits = double if kind in FLOATS else Decimal(text), None
        if not trees.has(node, "CAST") and (kind == "DOUBLE" or "DECIMAL" in kind):
            digits = Decimal(node.get("digits", text))
            # DuckDB 1.4 makes a DOUBLE of a long integer.
            if re.fullmatch(r"-?[\d_]+", node.get("digits", "")):
                value, digits = digits, None
        found.append([Constant(kind, value, digits, {"FLOAT": single, "DOUBLE": double})])
    return found


def operands_of(nodes: list[Node | None], types: list[str]) -> list[Operand]:
    operands = [Operand(node, kind) for node, kind in zip(nodes, types, strict=True)]
    known = [(o, _choices(o.node)) for o in operands if o.node and is_number(o.type)]
    known = [(o, choices) for o, choices in known if choices and all(map(_is_constant, choices))]
    with suppress(duckdb.Error):  # Such as for a type of the user's.
        values = iter(_constants([c for _, choices in known for c in choices]) if known else ())
        for operand, choices in known:
            constants = [constant for _ in choices for constant in next(values)]
            # Among other choices, or under the user's settings, it may have another type.
            if all((c.type in FLOATS) == (operand.type in FLOATS) for c in constants):
                operand.constants = constants
    return operands


def groups_of(site: Site, types: list[str]) -> list[list[Operand]]:
    """The operands that get a common type. Tuples make a group for each member."""
    nodes, first = site.operands, site.operands[0]
    row = arguments(first) if function_of(first) == "row" else []
    kinds = [[kind for _, kind in members(name)] for name in types]
    if site.form == "subquery" and len(kinds[1]) > 1 and len(kinds[1]) == len(row):
        items = nodes[1].get("select_list", ())
        items = items if len(items) == len(row) else [None] * len(row)
        return [operands_of([x, items[n]], [k[n] for k in kinds]) for n, x in enumerate(row)]
    if site.form in ("subquery", "search") and kinds[1]:
        is_one = len(kinds[1]) == 1 or site.form == "search"
        return [operands_of([*nodes], [types[0], kinds[1][0] if is_one else types[1]])]
    if row and all(function_of(n) == "row" and len(arguments(n)) == len(row) for n in nodes):
        return [
            operands_of([arguments(node)[n] for node in nodes], [k[n] for k in kinds])
            for n in range(len(row))
        ]
    return [operands_of([*nodes], types)]


def _common_float(types: list[str]) -> str | None:
    is_wide = {"HUGEINT", "UHUGEINT"} <= set(types)
    return "DOUBLE" if is_wide or "DOUBLE" in types else "FLOAT" if "FLOAT" in types else None


def _fits(name: str, common: str) -> bool:
    exact = exact_type(name)
    return exact is None or (not exact.scale and exact.largest <= 2 ** FLOATS[common][0])


def _is_harmless(constant: Constant, name: str, common: str) -> bool:
    """Whether every value of the type is on the right side of it, once both are floats."""
    meant, seen, exact = constant.against(name), constant.floats[common], exact_type(name)
    if seen is None or name == "BIGNUM" or constant.type == "BIGNUM":
        return False
    if exact is None:
        return seen == meant or seen != seen
    if not math.isfinite(seen) or abs(seen) > 2 * exact.largest:
        return True
    precision, last_power = FLOATS[common]
    steps = Fraction(meant) * 10**exact.scale
    if seen == meant and _fits(name, common):
        return True
    if exact.scale > last_power or abs(steps) >= 2**precision - 1:
        return False
    for step in range(math.floor(steps) - 1, math.ceil(steps) + 2):
        rounded = nearest(Fraction(step, 10**exact.scale), common)
        if (rounded < seen, rounded > seen) != (step < steps, step > steps):
            return False
    return True


def constant_last(a: Operand, b: Operand) -> bool:
    """Whether `b` is the one to read as a constant, if either is."""
    return (b.constants is not None, b.is_literal) >= (a.constants is not None, a.is_literal)


def can_round(a: Operand, b: Operand, common: str | None = None, *, merged: bool = False) -> bool:
    """With `merged`, DuckDB picks the type as for a UNION, which may drop decimal places."""
    for one, other in ((a, b), (b, a)):
        if one.node and "untyped" in one.node and (is_number(other.type) or "NULL" in other.type):
            raise untyped(one.node)
    if (ours := members(a.type)) and (theirs := members(b.type)):
        pairs = [(x, y) for (_, x), (_, y) in zip(ours, theirs, strict=False)]
        pairs += [(x, y) for m, x in ours for n, y in theirs if m and m.lower() == n.lower()]
        return any(can_round(Operand(None, x), Operand(None, y), merged=True) for x, y in pairs)
    if not is_number(a.type) or not is_number(b.type):
        return False
    common = common or _common_float([a.type, b.type])
    if common is None:
        x, y = exact_type(a.type), exact_type(b.type)
        if not (merged and x and y and x.precision and y.precision):
            return False
        return bool(max(x.largest, y.largest) * 10 ** max(x.scale, y.scale) > 10**38)
    a, b = (a, b) if constant_last(a, b) else (b, a)
    if b.constants is not None:
        return not all(_is_harmless(constant, a.type, common) for constant in b.constants)
    return not (_fits(a.type, common) and _fits(b.type, common))


def untyped(parameter: Node) -> Refusal:
    name = f"${parameter['untyped']}"
    reason = f"the type of {name} is unknown: cast it, as in {name}::DOUBLE"
    return Refusal(reason, parameter.get("at"))


def rounding_pair(site: Site, group: list[Operand]) -> tuple[Operand, Operand] | None:
    common = _common_float([operand.type for operand in group])
    merged = site.form in ("subquery", "search") or function_of(site.operands[0]) == "row"
    first, *others = group
    return next(((first, b) for b in others if can_round(first, b, common, merged=merged)), None)
