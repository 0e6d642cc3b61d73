"""USING, NATURAL, INTERSECT and EXCEPT, which compare columns with no expression that says so."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from exactcmp.duckdb._rewrite import trees
from exactcmp.duckdb._rewrite.binder import Binder
from exactcmp.duckdb._rewrite.fixes import meant
from exactcmp.duckdb._rewrite.rounding import Operand, can_round, is_number, operands_of
from exactcmp.duckdb._rewrite.trees import Node, Refusal, column, expression, walk
from exactcmp.duckdb._tokens import quoted


class Match(NamedTuple):
    name: str
    left_type: str
    right_type: str
    rounds: bool


def operation_of(node: Node) -> str:
    return str(node.get("setop_type") or ("USING" if node["using_columns"] else "NATURAL"))


def _shared(join: Node, left: list[str], right: list[str]) -> list[str]:
    named = [name.lower() for name in join["using_columns"]]
    return named or [name for name in left if name in right and join["ref_type"] == "NATURAL"]


def matches(binder: Binder, query: Node, node: Node) -> list[Match]:
    left, right = (binder.columns(query, side) for side in trees.sides(node))
    is_set = "setop_type" in node
    if is_set:
        pairs = [(name, x, y) for (name, x), (_, y) in zip(left, right, strict=False)]
    else:
        ours, theirs = ({name.lower(): kind for name, kind in side} for side in (left, right))
        names = _shared(node, list(ours), list(theirs))
        pairs = [(name, ours[name], theirs[name]) for name in names if name in ours.keys() & theirs]
    return [
        Match(name, x, y, can_round(Operand(None, x), Operand(None, y), merged=is_set))
        for name, x, y in pairs
    ]


def _follow_literal_rule(node: Node, columns: list[Match]) -> None:
    items = [side.get("select_list", ()) for side in trees.sides(node)]
    for place, (_, left, right, rounds) in enumerate(columns):
        nodes = [None if not own or trees.has(own, "STAR") else own[place] for own in items]
        pair = operands_of(nodes, [left, right]) if rounds else []
        for own, other in zip(pair, reversed(pair), strict=True):
            if own.node is not None and own.is_literal:
                trees.become(own.node, meant(dict(own.node), own, other), changed=True)


def fix_set_operation(node: Node, columns: list[Match]) -> None:
    """A semi or anti join. It gives the left side's own values, where DuckDB would round them."""
    _follow_literal_rule(node, columns)
    names = [f"c{n}" for n in range(len(columns))]
    tests = []
    for name, (_, left, right, rounds) in zip(names, columns, strict=True):
        if left != right and not (is_number(left) and is_number(right)):
            raise Refusal(f"it also matches {left} with {right}: cast one of them")
        key = "exact_key({})" if rounds else "{}"
        tests.append(" IS NOT DISTINCT FROM ".join(key.format(f"{s}.{name}") for s in "lr"))
    listed = ", ".join(names)
    sides = [f"_{n} AS t({listed})" for n in range(2)]
    if node["setop_all"]:  # The nth copy of a row matches the nth.
        copy = f"row_number() OVER (PARTITION BY {listed}) AS copy"
        sides = [f"(SELECT *, {copy} FROM {side})" for side in sides]
        tests.append("l.copy = r.copy")
    else:
        sides = [f"(FROM {side})" for side in sides]
    items = ", ".join(f"l.{n} AS {quoted(c.name)}" for n, c in zip(names, columns, strict=True))
    join = "SEMI" if node["setop_type"] == "INTERSECT" else "ANTI"
    rows = (
        f"SELECT {'' if node['setop_all'] else 'DISTINCT'} {items} FROM {sides[0]} AS l "
        f"{join} JOIN {sides[1]} AS r ON {' AND '.join(f'({test})' for test in tests)}"
    )
    kept = {key: node[key] for key in ("modifiers", "cte_map")}
    trees.become(node, trees.select(f"FROM ({rows})", *trees.sides(node)) | kept, changed=True)


def _leaves(source: Node) -> Iterator[Node]:
    if source["type"] == "JOIN":
        yield from _leaves(source["left"])
        yield from _leaves(source["right"])
    else:
        yield source


def _own_nodes(tree: Any) -> Iterator[Node]:
    """Those outside subqueries, each after those within it."""
    if isinstance(tree, dict):
        yield from _own_nodes([v for k, v in tree.items() if k not in ("subquery", "cte_map")])
        yield tree
    elif isinstance(tree, list):
        for item in tree:
            yield from _own_nodes(item)


def spell_out_joins(binder: Binder, query: Node, join: Node) -> None:
    """Turns each USING and NATURAL of the join's FROM clause into ON, with the same columns."""
    select = next(
        node
        for node in walk(query)
        if "from_table" in node and any(part is join for part in _own_nodes(node["from_table"]))
    )
    leaves = list(_leaves(select["from_table"]))
    names = {id(leaf): [name for name, _ in binder.columns(query, leaf)] for leaf in leaves}
    merged: dict[str, Node] = {}

    def outputs(source: Node) -> list[tuple[str, Node]]:
        if source["type"] != "JOIN":
            own = source.get("table_name") or trees.function_of(source.get("function", {}))
            if not source["alias"] and (not own or "." in own or "function" in source):
                stem = own.rpartition("/")[2].partition(".")[0]
                is_free = sum(leaf["alias"] == stem for leaf in leaves) == 0
                source["alias"] = stem if stem and is_free else f"exactcmp_{leaves.index(source)}"
            return [(name, column(source["alias"] or own, name)) for name in names[id(source)]]
        left, right = outputs(source["left"]), outputs(source["right"])
        ours, theirs = ({name.lower(): node for name, node in side} for side in (left, right))
        shared = _shared(source, list(ours), list(theirs))
        if shared:
            symbols = ["="] * (len(shared) - 1) + [">=" if source["ref_type"] == "ASOF" else "="]
            tests = " AND ".join(f"_{2 * n} {s} _{2 * n + 1}" for n, s in enumerate(symbols))
            condition = expression(tests, *(side[n] for n in shared for side in (ours, theirs)))
            for node in walk(condition):
                node |= {"at": source["at"]} if "class" in node and "at" in source else {}
            source |= {"condition": condition, "using_columns": [], "changed": True}
            source["ref_type"] = source["ref_type"].replace("NATURAL", "REGULAR")
        kind = source["join_type"]
        value = {"RIGHT": "_1", "FULL": "coalesce(_0, _1)", "OUTER": "coalesce(_0, _1)"}
        here = {n: expression(value.get(kind, "_0"), ours[n], theirs[n]) for n in shared}
        merged.update(here)
        kept = [] if kind in ("SEMI", "ANTI") else [c for c in right if c[0].lower() not in here]
        return [(name, here.get(name.lower(), node)) for name, node in left] + kept

    columns = outputs(select["from_table"])
    items: list[Node] = []
    for item in select["select_list"]:
        is_star = item["class"] == "STAR" and not item["relation_name"]
        items += _expanded(item, columns) if is_star else [item]
    select["select_list"] = items
    aliases = {item["alias"].lower() for item in items}
    # Alone in ORDER BY, a name is first an alias, and a star is ALL.
    ordered = [
        order["expression"] for each in select["modifiers"] for order in each.get("orders", ())
    ]
    ordered += [
        target for each in select["modifiers"] for target in each.get("distinct_on_targets", ())
    ]
    for key, clause in select.items():
        for node in list(_own_nodes(clause)) if key != "cte_map" else ():
            is_alone = any(node is each for each in ordered)
            if is_alone and node.get("columns") and not node["expr"] and not node["exclude_list"]:
                continue
            if node.get("class") == "STAR" and not node["relation_name"]:
                raise Refusal("its query has a * or COLUMNS within an expression")
            name, *fields = node.get("column_names") or [""]
            is_alias = is_alone and name.lower() in aliases
            if name.lower() in merged and not fields and not is_alias:
                alias = node["alias"] or name * any(node is item for item in items)
                trees.become(node, trees.rebuilt(merged[name.lower()]), alias=alias, changed=True)


def _expanded(star: Node, columns: list[tuple[str, Node]]) -> list[Node]:
    if star["columns"] or star.get("qualified_exclude_list") or star.get("rename_list"):
        raise Refusal("its query has COLUMNS, RENAME or a qualified EXCLUDE: list the columns")
    excluded = {name.lower() for name in star["exclude_list"]}
    replaced = {entry["key"].lower(): entry["value"] for entry in star["replace_list"]}
    return [
        replaced.get(name.lower(), node) | {"alias": name}
        for name, node in columns
        if name.lower() not in excluded
    ]
