"""Finds the expressions that compare, and has the binder tell their operands' types."""

import json
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from exactcmp.duckdb._rewrite import trees
from exactcmp.duckdb._rewrite.binder import SEPARATOR, Binder, Guarded, guarded, probe
from exactcmp.duckdb._rewrite.trees import MARK, Node, arguments, function_of, walk

SYMBOLS = {
    "COMPARE_EQUAL": "=",
    "COMPARE_NOTEQUAL": "<>",
    "COMPARE_LESSTHAN": "<",
    "COMPARE_LESSTHANOREQUALTO": "<=",
    "COMPARE_GREATERTHAN": ">",
    "COMPARE_GREATERTHANOREQUALTO": ">=",
    "COMPARE_DISTINCT_FROM": "IS DISTINCT FROM",
    "COMPARE_NOT_DISTINCT_FROM": "IS NOT DISTINCT FROM",
}
# `x IN list` is the first of them.
_SEARCHES = {"contains", "list_contains", "list_has", "array_contains", "array_has"}
_SEARCHES |= {"list_position", "list_indexof", "array_position", "array_indexof"}
_CONDITIONS = {"where_clause", "having", "qualify", "condition", "when_expr", "filter"}
_MAY_ROUND = "FLOAT|DOUBLE|DECIMAL|BIGNUM|NULL"


@dataclass
class Site:
    node: Node
    form: str
    operation: str
    #: The first is compared with each of the others. That of a subquery is its query.
    operands: list[Node]
    #: The node with the NOT before it, if any.
    shown: Node
    #: Whether NULL has the effect of false here.
    is_condition: bool
    in_asof: bool
    #: The operands' types. With `COLUMNS`, there may be several lists.
    types: list[list[str]] = field(default_factory=list)


def _shape(node: Node, parent: Node) -> tuple[str, str, list[Node]] | None:
    kind, name = node.get("class"), function_of(node)
    if kind == "COMPARISON":
        operands = [node["left"], node["right"]]
        is_case = "when_expr" in parent and node["query_location"] >= 2**63
        operation = "CASE" if is_case else SYMBOLS[node["type"]]
        return None if any(map(trees.is_string, operands)) else ("pair", operation, operands)
    if kind == "BETWEEN":
        return "between", "BETWEEN", [node["input"], node["lower"], node["upper"]]
    if kind == "OPERATOR" and node["type"] in ("COMPARE_IN", "COMPARE_NOT_IN"):
        return "list", "IN", node["children"]
    if kind == "SUBQUERY" and node["subquery_type"] == "ANY":
        word = "ALL" if parent.get("type") == "OPERATOR_NOT" else "ANY"
        word = "IN" if node["comparison_type"] == "COMPARE_EQUAL" else word
        return "subquery", word, [node["child"], node["subquery"]["node"]]
    if name == "nullif" and len(arguments(node)) == 2:
        return "nullif", "NULLIF", arguments(node)
    if name in _SEARCHES and len(arguments(node)) == 2 and not trees.is_string(arguments(node)[1]):
        return "search", "IN" if name == "contains" else name, arguments(node)[::-1]
    return None


def spell_out_calls(query: Node) -> None:
    """`a.nullif(b)` and `"="(a, b)` become the usual forms, which are sites."""
    for node in reversed(list(walk(query))):
        name, given = function_of(node), arguments(node)
        if name in {"nullif", *_SEARCHES} and len(given) == 1 and node["schema"]:
            first = trees.column(*filter(None, (node["catalog"], node["schema"])))
            usual = trees.expression(f"{name}(_0, _1)", first, *given)
        elif name in {"==", "!=", *SYMBOLS.values()} and len(given) == 2:
            usual = trees.expression(f"_0 {name} _1", *given)
        else:
            continue
        trees.become(node, usual, stands_for=json.dumps(node))


def find_sites(root: Node) -> list[Site]:
    """Each comes after those within it."""
    sites: list[Site] = []
    options: set[int] = set()

    def visit(node: Any, parent: Node, is_condition: bool, in_asof: bool) -> None:
        if isinstance(node, list):
            for item in node:
                visit(item, parent, is_condition, in_asof)
        if not isinstance(node, dict):
            return
        if node.get("type") == "TABLE_FUNCTION":  # As in `header = true`.
            options.update(map(id, arguments(node["function"])))
        is_and_or = node.get("class") == "CONJUNCTION"
        for key, value in node.items():
            if isinstance(value, dict | list) and (node.get("class"), key) != ("STAR", "expr"):
                is_asof = key == "condition" and node.get("ref_type") == "ASOF"
                is_tested = key in _CONDITIONS or (is_and_or and is_condition)
                visit(value, node, is_tested, is_asof or (is_and_or and in_asof))
        is_option = id(node) in options and node.get("type") == "COMPARE_EQUAL"
        if not is_option and (shape := _shape(node, parent)):
            shown = parent if parent.get("type") == "OPERATOR_NOT" else node
            sites.append(Site(node, *shape, shown, is_condition, in_asof))

    visit(root, {}, False, False)
    return sites


def _spelling(node: Node) -> list[Any]:
    keys = ("type", "function_name", "literal", "id")
    return [
        [str(part.get(key)).lower() for key in keys]
        + [name.lower() for name in part.get("column_names", ())[-1:]]
        + [part.get("value") if "is_null" in part else None]
        for part in walk(node)
    ]


def _unite_groups(query: Node, sites: list[Site]) -> None:
    """An expression that repeats one of GROUP BY must stay the same as that one."""
    by_node = {id(site.node): site for site in sites}

    def within(tree: Any) -> list[Site]:
        return [by_node[id(node)] for node in walk(tree) if id(node) in by_node]

    for select in walk(query):
        groups, items = select.get("group_expressions"), select.get("select_list")
        later = [*map(select.get, ("having", "qualify", "modifiers"))]
        keys = within(groups)
        # By its place, its alias or ALL, a select item may be a key too.
        if groups or select.get("aggregate_handling") == "FORCE_AGGREGATES":
            repeated = [_spelling(site.node) for site in within(later)]
            keys += [site for site in within(items) if _spelling(site.node) in repeated]
        first = {repr(_spelling(key.node)): key for key in reversed(keys)}
        for twin in within([groups, items, later]) if keys else ():
            if key := first.get(repr(_spelling(twin.node))):
                twin.types, twin.is_condition = key.types, False


def _probed(site: Site, number: int, copy: Node) -> Node:
    kinds = [f"typeof(_{n + 1})" for n in range(len(site.operands))]
    if site.form == "subquery":
        kinds[1] = f"typeof((SELECT {MARK} FROM _2 AS {MARK}))"
    message = f"concat_ws('{SEPARATOR}', '{number}', {', '.join(kinds)})"
    is_new = f"NOT contains('{MARK}seen{number};', ';' || hex({message}) || ';')"
    is_mixed = f"regexp_matches({message}, '{_MAY_ROUND}|UHUGEINT')"
    if len(kinds) == 2 and not trees.notes(site.operands, "digits"):
        is_mixed += f" AND {kinds[0]} <> {kinds[1]}"
    template = f"CASE WHEN {probe(message, f'{is_new} AND {is_mixed}')} THEN _0 END"
    if site.in_asof and site.form == "pair":  # DuckDB must still see a comparison.
        return copy | {"left": trees.expression(template, copy["left"], *site.operands)}
    return trees.expression(template, copy, *site.operands)


def find_types(binder: Binder, query: Node, sites: list[Site]) -> None:
    """Fills in the types of each site that might round. It binds once for each, and once more."""
    _unite_groups(query, sites)
    numbers = {id(site.types): number for number, site in enumerate(sites)}
    swaps = {id(site.node): partial(_probed, site, numbers[id(site.types)]) for site in sites}
    sql = guarded(trees.rebuilt(query, swaps))
    while (message := binder.message(sql)) is not None:
        number, *types = message.split(SEPARATOR)
        sites[int(number)].types.append(types)
        seen = f"{MARK}seen{number};"
        sql = Guarded(sql.replace(seen, f"{seen}{message.encode().hex().upper()};"))
