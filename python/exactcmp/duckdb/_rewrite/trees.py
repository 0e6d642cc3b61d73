"""SQL as DuckDB's own syntax trees, and back. All that differs between releases is here.

A node is a dict. Besides DuckDB's keys, it may have:

- `at`, its position in the user's text, and `origin`, the view or macro that it came from;
- `digits`, the text of a literal that the parser made a DOUBLE;
- `source`, a select item as it was parsed, from which its name comes;
- `stands_for`, the view, macro call or parameter that it replaces while the query is checked;
- `has_effect`, on a call that the binder must not evaluate;
- `unbindable`, the reason why it must not be bound at all;
- `is_stand_in`, on a row of NULLs that replaces a table while the query is checked;
- `changed`, once it is rewritten.
"""

import json
import os
import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache, lru_cache
from typing import Any, TypeAlias
from uuid import uuid4

import duckdb
from exactcmp._common.forks import new_lock
from exactcmp.duckdb._tokens import string, tokenize

Node: TypeAlias = dict[str, Any]
MARK = f"xc{uuid4().hex[:12]}"
_LOCK = new_lock()
_NOTHING: Mapping[int, Callable[[Node], Node]] = {}


class Refusal(Exception):
    """Why a place in the text cannot be checked or fixed."""

    def __init__(self, reason: str, at: int | None = None) -> None:
        self.reason, self.at = reason, at


@cache
def _scratch(process: int) -> duckdb.DuckDBPyConnection:
    return duckdb.connect(config={"threads": 1})


def evaluate(sql: str, parameters: list[Any] | None = None) -> list[Any]:
    """Runs on an empty database of our own, which leaves the user's connection as it is."""
    with _LOCK:
        return _scratch(os.getpid()).execute(sql, parameters).fetchall()


def walk(tree: Any) -> Iterator[Node]:
    """Each node, before those within it."""
    waiting = [tree]
    while waiting:
        item = waiting.pop()
        if isinstance(item, dict):
            yield item
            waiting += reversed(item.values())
        elif isinstance(item, list):
            waiting += reversed(item)


def rebuilt(tree: Any, swaps: Mapping[int, Callable[[Node], Node]] = _NOTHING) -> Any:
    """A copy, in which each node whose `id` is in `swaps` has gone through that function."""
    if isinstance(tree, list):
        return [rebuilt(item, swaps) for item in tree]
    if not isinstance(tree, dict):
        return tree
    copy = {key: rebuilt(value, swaps) for key, value in tree.items()}
    if id(tree) in swaps:
        become(copy, swaps[id(tree)](dict(copy)), changed=True)
    return copy


def become(node: Node, new: Node, **notes: Any) -> None:
    """Replaces a node in place. An expression keeps its name."""
    keys = ("alias", "source", "at") if "class" in node else ("at",)
    new = new | {key: node[key] for key in keys if key in node} | notes
    if "stands_for" in node:
        new.pop("stands_for", None)
    node.clear()
    node.update(new)


def parse(sql: str, place: Callable[[int], int | None] = lambda at: None) -> Node:
    """One SELECT. `place` turns a position in `sql` into one in the user's text."""
    parsed = json.loads(_serialized(sql))
    if parsed["error"]:
        raise Refusal(parsed["error_message"].replace("serialized to json!", "read"))
    root: Node = parsed["statements"][0]["node"]
    encoded = sql.encode()
    for node in walk(root):
        at = node.get("query_location", len(encoded))
        if 0 < at < len(encoded):
            at = at if len(encoded) == len(sql) else len(encoded[:at].decode(errors="ignore"))
            if (placed := place(at)) is not None:
                node["at"] = placed
        elif node.get("class") == "PARAMETER":  # DuckDB 1.4 gives it no location.
            name = f"${node['identifier']}".upper()
            places = (place(token.start) for token in tokenize(sql) if token.word == name)
            if (placed := next(filter(None, places), None)) is not None:
                node["at"] = placed
        if node.get("class") == "CONSTANT":
            _note_digits(node, sql, at)
        for item in node.get("select_list", ()):
            if not item["alias"] and item["class"] != "COLUMN_REF" and not has(item, "STAR"):
                item["source"] = json.dumps(item)
    return root


def require_syntax(sql: str) -> None:
    parsed = json.loads(_serialized(sql))
    if parsed.get("error_type") == "parser":
        raise Refusal(parsed["error_message"])


@lru_cache(maxsize=256)
def _serialized(sql: str) -> str:
    return str(evaluate(f"SELECT json_serialize_sql({string(sql)})")[0][0])


def _note_digits(node: Node, sql: str, at: int) -> None:
    if "literal" in node:
        if node["literal"]["kind"] == "NUMERIC":
            node["digits"] = node["literal"]["text"]
    elif node["value"]["type"]["id"] == "DOUBLE":
        value = node["value"]["value"]
        digits = next((t.text for t in tokenize(sql[at:]) if t.text not in "-+("), "")
        if not re.match(r"\.?\d", digits):
            digits = f"{abs(value):.17e}"
        node["digits"] = "-" * str(value).startswith("-") + digits


def has(tree: Any, kind: str) -> bool:
    """Whether an expression of this class is in the tree, outside its subqueries."""
    if isinstance(tree, dict):
        inner = [value for key, value in tree.items() if key != "subquery"]
        return tree.get("class") == kind or has(inner, kind)
    return isinstance(tree, list) and any(has(item, kind) for item in tree)


def notes(tree: Any, *keys: str) -> bool:
    return any(key in node for node in walk(tree) for key in keys)


def start_of(tree: Any) -> int | None:
    return min((node["at"] for node in walk(tree) if "at" in node), default=None)


def _deserialized(query: Node) -> str:
    document = json.dumps({"error": False, "statements": [{"node": query}]}, ensure_ascii=False)
    return str(evaluate(f"SELECT json_deserialize_sql({string(document)})")[0][0])


def sql_of(query: Node) -> str:
    query, literals = rebuilt(query), []
    for node in walk(query):
        for item in node.get("select_list", ()):
            if "source" in item and not item["alias"] and notes(item, "changed", "stands_for"):
                unchanged = select("SELECT _0", json.loads(item["source"]))
                item["alias"] = _deserialized(unchanged).removeprefix("SELECT ")
        # DuckDB 1.4 would print it as a DECIMAL.
        if "digits" in node and "value" in node:
            literals.append(node["digits"])
            become(node, column(f"{MARK}_{len(literals) - 1}"))
    return re.sub(rf"{MARK}_(\d+)", lambda match: literals[int(match[1])], _deserialized(query))


def text_of(node: Node) -> str:
    """An expression as SQL, with no brackets around it all."""
    text = sql_of(select("SELECT _0", node)).removeprefix("SELECT ")
    is_bracketed = text[0] == "(" and sum(token.depth == 0 for token in tokenize(text)) == 2
    return text[1:-1] if is_bracketed and node["class"] != "SUBQUERY" else text


def select(template: str, *parts: Node) -> Node:
    """A query, with the parts for `_0`, `_1` and so on: expressions, tables or queries."""
    root = parse(template)
    for node in list(walk(root)):
        node.pop("source", None)
        name = node.get("table_name") or ".".join(node.get("column_names", ()))
        if not parts or not re.fullmatch(r"_\d+", name):
            continue
        part = dict(parts[int(name[1:])])
        if "class" in part:
            part.pop("source", None)
            part["alias"] = node["alias"]
        elif "modifiers" in part:
            names = {key: node[key] for key in ("alias", "column_name_alias")}
            part = table("(SELECT 1)") | names | {"subquery": {"node": part}}
        node.clear()
        node.update(part)
    return root


def expression(template: str, *parts: Node) -> Node:
    item: Node = select(f"SELECT {template}", *parts)["select_list"][0]
    return item


def table(template: str, *parts: Node) -> Node:
    reference: Node = select(f"FROM {template}", *parts)["from_table"]
    return reference


def column(*names: str) -> Node:
    return expression("x") | {"column_names": list(names)}


def arguments(call: Node) -> list[Node]:
    if "arguments" in call:
        return [argument["expression"] for argument in call["arguments"]]
    return list(call.get("children", ()))


def function_of(node: Node) -> str:
    return node["function_name"].lower() if node.get("class") == "FUNCTION" else ""


def path_of(reference: Node) -> list[str]:
    """A table's name, after its catalog and schema if the query gives them."""
    keys = ("catalog_name", "schema_name", "table_name")
    return [reference[key] for key in keys if reference[key]]


def sides(operation: Node) -> list[Node]:
    """The two queries of a set operation."""
    return list(operation.get("children") or (operation["left"], operation["right"]))


def is_string(node: Node) -> bool:
    if node.get("class") != "CONSTANT":
        return False
    kind = node["literal"]["kind"] if "literal" in node else node["value"]["type"]["id"]
    return kind in ("STRING", "VARCHAR")


def matches_rows(node: Node) -> bool:
    """Whether it compares with no expression that says so."""
    is_join = bool(node.get("using_columns")) or node.get("ref_type") == "NATURAL"
    return is_join or node.get("setop_type") in ("INTERSECT", "EXCEPT")
