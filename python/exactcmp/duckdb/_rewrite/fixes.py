"""The exact form of each expression that compares."""

from decimal import Decimal
from typing import Any

from exactcmp._common.conditions import MIRRORED, WORDS, Condition, within_precision
from exactcmp._ops.bounds import bound
from exactcmp.duckdb._rewrite import trees
from exactcmp.duckdb._rewrite.catalog import built_in_functions
from exactcmp.duckdb._rewrite.rounding import (
    FLOATS,
    Operand,
    can_round,
    constant_last,
    exact_type,
    is_number,
    rounding_pair,
)
from exactcmp.duckdb._rewrite.sites import SYMBOLS, Site
from exactcmp.duckdb._rewrite.trees import Node, Refusal, expression, function_of, walk
from exactcmp.duckdb._tokens import members

_PYTHON = {"=": "==", "<>": "!="}
_EQUALITIES = ("=", "<>", "IS DISTINCT FROM", "IS NOT DISTINCT FROM")
_IN_BIGINT = ("TINYINT", "SMALLINT", "INTEGER", "BIGINT", "UTINYINT", "USMALLINT", "UINTEGER")


def _is_volatile(node: Node) -> bool:
    return any(name and built_in_functions().get(name) for name in map(function_of, walk(node)))


def _is_costly(node: Node) -> bool:
    return trees.has(node, "SUBQUERY") or _is_volatile(node)


def _once(template: str, *parts: Node) -> Node:
    """Evaluates each part once, though the template or a macro in it may repeat it."""
    if not any(map(_is_costly, parts)):
        return expression(template, *parts)
    names = range(len(parts))
    body = expression(template, *(expression(f"exactcmp_row['v{n}']") for n in names))
    packed = ", ".join(f"v{n} := _{n + 1}" for n in names)
    each = f"list_transform([struct_pack({packed})], lambda exactcmp_row: _0)[1]"
    return expression(each, body, *parts)


def _joined(word: str, conditions: list[Node]) -> Node:
    return expression(f" {word} ".join(f"_{n}" for n in range(len(conditions))), *conditions)


def _node(operand: Operand) -> Node:
    assert operand.node is not None
    return operand.node


def meant(node: Node, operand: Operand, other: Operand) -> Node:
    """The rule for literals, where they are not one constant."""
    if operand.is_literal and "DECIMAL" in operand.type and other.type in FLOATS:
        return expression(f"CAST(CAST(_0 AS VARCHAR) AS {other.type})", node)
    if operand.is_literal and operand.type == "DOUBLE" and "DECIMAL" in other.type:
        raise Refusal("write its literals with no exponent, or cast them")
    return node


def _limit(symbol: str, column: Operand, constant: Operand) -> tuple[str, str] | bool:
    """The operator and a value of the column's type, or the answer for all that are not NULL."""
    assert constant.constants
    exact = exact_type(column.type)
    dtype = exact.dtype if exact else "float32" if column.type == "FLOAT" else "float64"
    operator: Any = _PYTHON.get(symbol, symbol)
    number = constant.constants[0].against(column.type)
    limit: Condition = bound(operator, number, dtype, nan="greatest")
    if exact and exact.precision:
        limit = within_precision(limit, exact.precision, exact.scale)
    if isinstance(limit, bool):
        return limit
    operator, value = limit
    digits = f"{Decimal(value):f}" if exact else repr(value)
    return operator, f"CAST('{digits}' AS {column.type})"


def _bounded(symbol: str, column: Operand, constant: Operand) -> Node:
    if symbol.startswith("IS"):
        same = expression("coalesce(_0, false)", _bounded("=", column, constant))
        return same if "NOT" in symbol else expression("NOT _0", same)
    limit, node = _limit(symbol, column, constant), _node(column)
    if isinstance(limit, bool):
        return expression(f"CASE WHEN _0 IS NOT NULL THEN {limit} END", node)
    operator, value = limit
    if column.type not in FLOATS:
        return expression(f"_0 {operator} {value}", node)
    # Parquet's statistics may leave NaN out, so skip row groups only where no NaN can match.
    exact = f"exact_{WORDS[operator]}(_0, {value})"
    skips = operator in ("==", "<", "<=") and "nan" not in value
    return _once(f"_0 {operator} {value} AND {exact}" if skips else exact, node)


def _ordered_key(operand: Operand) -> Node:
    """A number's nearest DOUBLE and what that lacks, which sort as the number does."""
    exact = exact_type(operand.type)
    if exact and (exact.scale or exact.largest > 2**64):
        raise Refusal(f"ASOF needs an ordered key, and {operand.type} has none against a float")
    rest = "_0::HUGEINT - _0::DOUBLE::HUGEINT" if exact else "0"
    key = f"struct_pack(nearest := _0::DOUBLE, rest := ({rest})::SMALLINT)"
    return _once(f"CASE WHEN _0 IS NOT NULL THEN {key} END", _node(operand))


def _key_functions(a: Operand, b: Operand, may_be_null: bool) -> tuple[str, str]:
    """Templates that make equal keys of equal numbers."""
    if may_be_null and a.type in _IN_BIGINT:
        return "_0", "exact_bigint(_0)"
    if may_be_null and b.type in _IN_BIGINT:
        return "exact_bigint(_0)", "_0"
    return "exact_key(_0)", "exact_key(_0)"


def _key(template: str, node: Node) -> Node:
    return node if template == "_0" else _once(template, node)


def _pair(site: Site, symbol: str, a: Operand, b: Operand, is_condition: bool = False) -> Node:
    if not can_round(a, b):
        return expression(f"_0 {symbol} _1", _node(a), _node(b))
    if not constant_last(a, b):
        a, b, symbol = b, a, symbol if symbol in _EQUALITIES else MIRRORED[symbol]
    if b.is_constant and b.constants:
        return _bounded(symbol, a, b)
    x, y = _node(a), meant(_node(b), b, a)
    if symbol.startswith("IS") or (symbol == "=" and is_condition):
        keys = _key_functions(a, b, symbol == "=")
        return expression(f"_0 {symbol} _1", *map(_key, keys, (x, y)))
    if site.in_asof and symbol != "<>":
        return expression(f"_0 {symbol} _1", _ordered_key(a), _ordered_key(b))
    test = _once(f"exact_{WORDS[_PYTHON.get(symbol, symbol)]}(_0, _1)", x, y)
    # DuckDB filters by a bare function with a branch for each row, and by a comparison with none.
    return expression("_0 = true", test) if site.is_condition else test


def _in_list(site: Site, first: Operand, items: list[Operand]) -> Node:
    is_negated = site.node["type"] == "COMPARE_NOT_IN"
    tests, values = [], []
    for item in items:
        if item.is_constant and item.constants and not first.is_literal and is_number(first.type):
            if not isinstance(limit := _limit("=", first, item), bool):
                values.append(limit[1])
        else:
            tests.append(_pair(site, "=", first, item, site.is_condition and not is_negated))
    listed = f"IN ({', '.join(values)})"
    if values and first.type in FLOATS:  # No statistics pass through a union.
        unseen = "union_extract(union_value(number := _0), 'number')"
        test = f"{unseen} {listed}" + f" AND _0 {listed}" * ("nan" not in listed)
        tests.append(_once(test, _node(first)))
    elif values or not tests:
        test = f"_0 {listed}" if values else "CASE WHEN _0 IS NOT NULL THEN false END"
        tests.append(expression(test, _node(first)))
    return expression("NOT _0" if is_negated else "_0", _joined("OR", tests))


def _in_subquery(site: Site, groups: list[list[Operand]]) -> Node:
    symbol, rows = SYMBOLS[site.node["comparison_type"]], site.operands[1]
    names = [f"exactcmp_{n}" for n in range(len(groups))]
    source = f"FROM _0 AS exactcmp_rows({', '.join(names)})"
    ours, theirs = [], []
    for name, (a, b) in zip(names, groups, strict=True):
        x, y = meant(_node(a), a, b), meant(trees.column(name), b, a)
        if symbol == "=" and rounding_pair(site, [a, b]):
            x, y = map(_key, _key_functions(a, b, site.is_condition and len(groups) == 1), (x, y))
        ours.append(x)
        theirs.append(y)
    if symbol == "=":
        keys = trees.select(f"SELECT 1 {source}", rows) | {"select_list": theirs}
        row = expression(f"({', '.join(f'_{n}' for n in range(len(ours)))})", *ours)
        return site.node | {"child": row, "subquery": {"node": keys}}
    if len(groups) > 1:
        raise Refusal("tuples are made exact only for equality")
    # Some row satisfies it just if the least or the greatest does.
    summary = "low := min(_1), high := max(_1), size := count(*), known := count(_1)"
    ends = {"<": ["high"], ">": ["low"]}.get(symbol.rstrip("="), ["low", "high"])
    word = WORDS[_PYTHON.get(symbol, symbol)]
    some = " OR ".join(f"exact_{word}(_0, _1['{end}'])" for end in ends)
    unknown = "CASE WHEN _1['known'] = _1['size'] THEN false END"
    extremes = expression(f"(SELECT struct_pack({summary}) {source})", rows, theirs[0])
    return _once(f"_1['size'] > 0 AND ({some} OR {unknown})", ours[0], extremes)


def _keyed_tuples(site: Site, groups: list[list[Operand]]) -> Node:
    if site.form != "list" and SYMBOLS.get(site.node["type"]) not in _EQUALITIES:
        raise Refusal("tuples are made exact only for equality")
    for group in groups:
        if rounding_pair(site, group):
            for operand in group:
                other = group[1] if operand is group[0] else group[0]
                node = _node(operand)
                trees.become(node, _once("exact_key(_0)", meant(dict(node), operand, other)))
    return site.node


def fixed(site: Site, groups: list[list[Operand]]) -> Node:
    for group in groups:
        if (pair := rounding_pair(site, group)) and members(pair[0].type):
            raise Refusal("it compares nested values: compare their members")
    if site.form == "subquery":
        return _in_subquery(site, groups)
    if function_of(site.operands[0]) == "row":
        return _keyed_tuples(site, groups)
    first, *others = groups[0]
    if site.form == "search":
        if site.types[0][1].startswith("MAP"):
            raise Refusal("it searches a map: search its map_keys")
        item = meant(trees.column("exactcmp_item"), others[0], first)
        keys = "list_transform(_0, lambda exactcmp_item: exact_key(_1))"
        sought = _once("exact_key(_0)", meant(_node(first), first, others[0]))
        name = function_of(site.node)
        return expression(f"{name}({keys}, _2)", site.operands[1], item, sought)
    if site.form == "pair":
        return _pair(site, SYMBOLS[site.node["type"]], first, others[0], site.is_condition)
    if _is_volatile(_node(first)):
        raise Refusal("its operand is volatile: compute that in a subquery")
    if site.form == "list":
        return _in_list(site, first, others)
    if site.form == "between":
        ends = zip((">=", "<="), others, strict=True)
        return _joined("AND", [_pair(site, symbol, first, end) for symbol, end in ends])
    same = _pair(site, "=", first, others[0], is_condition=True)
    return expression("CASE WHEN _0 THEN NULL ELSE _1 END", same, _node(first))
