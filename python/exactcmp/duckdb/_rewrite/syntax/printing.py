"""Turns a tree back into SQL, with DuckDB's own printer and around its faults and limits."""

import json
import re
from collections.abc import Callable

import duckdb
from exactcmp.duckdb._rewrite.syntax import nodes
from exactcmp.duckdb._rewrite.syntax.nodes import Expression, Node, Query, Table, expect
from exactcmp.duckdb._rewrite.syntax.round_trip import require_same_tree
from exactcmp.duckdb._rewrite.syntax.serialization import (
    IS_DUCKDB_1,
    MARKER,
    call_json_function,
    encode_node,
    opaque_fields,
    parse,
    serialize,
)
from exactcmp.duckdb._rewrite.syntax.traversal import shallow_copy, walk

#: DuckDB 2.0 reads no JSON that nests over 256 deep, so from this depth on it is printed in pieces.
_PIECE_DEPTH = 150


def to_sql(query: Query, *, verify: bool = False) -> str:
    """Prints a query. A select item that was rewritten gets its old column name as an alias.

    With `verify`, it refuses a text that does not parse as the tree that was printed.
    """
    literals: list[str] = []

    def encode(node: Node) -> object:
        if isinstance(node, nodes.Select):
            node = shallow_copy(node)
            node.items = list(map(_with_old_name, node.items))
        elif isinstance(node, nodes.Join) and IS_DUCKDB_1:
            node = _without_commas(node)
        elif isinstance(node, nodes.Constant) and node.digits and "value" in opaque_fields(node):
            # DuckDB 1.4 would print this DOUBLE as a DECIMAL. It prints a column's name instead,
            # which is then replaced by the digits.
            return _placeholder(node.digits, literals, node.alias)
        return encode_node(node)

    sql = _deserialize(document := _document(query, encode))
    if verify:
        require_same_tree(document, serialize(sql))
    return _filled(sql, literals)


def _without_commas(join: nodes.Join) -> nodes.Join:
    """DuckDB 1 prints CROSS JOIN as a comma, which binds more loosely than the joins around it."""

    def is_cross(table: Table) -> bool:
        return opaque_fields(table).get("ref_type") == "CROSS"

    def on_true(table: Table) -> Table:
        if not is_cross(table):
            return table
        inner = expect(shallow_copy(table), nodes.Join)
        inner.opaque = nodes.Opaque(opaque_fields(table) | {"ref_type": "REGULAR"})
        inner.condition = expect(parse("FROM t WHERE true"), nodes.Select).where
        return inner

    join = shallow_copy(join)
    join.left, join.right = join.left if is_cross(join) else on_true(join.left), on_true(join.right)
    return join


def _document(query: Query, encode: Callable[[Node], object]) -> str:
    document = {"error": False, "statements": [{"node": query}]}
    return json.dumps(document, ensure_ascii=False, default=encode)


def _with_old_name(item: Expression) -> Expression:
    if item.alias or item.as_parsed is None:
        return item
    if not any(node.is_changed or node.stands_for for node in walk(item)):
        return item
    select = expect(parse("SELECT 1"), nodes.Select)
    select.items = [item.as_parsed]
    item = shallow_copy(item)
    item.alias = _deserialize(_document(select, encode_node)).removeprefix("SELECT ")
    return item


def _placeholder(text: str, texts: list[str], alias: str) -> dict[str, object]:
    """The JSON of a column, whose name `_filled` replaces by the text."""
    texts.append(text)
    name = f"{MARKER}_{len(texts) - 1}"
    return {"class": "COLUMN_REF", "type": "COLUMN_REF", "alias": alias, "column_names": [name]}


def _filled(sql: str, texts: list[str]) -> str:
    return re.sub(rf"{MARKER}_(\d+)", lambda match: texts[int(match[1])], sql) if texts else sql


def _deserialize(document: str) -> str:
    try:
        return call_json_function("json_deserialize_sql", document)
    except duckdb.SerializationException:
        return _in_pieces(json.loads(document))


def _in_pieces(document: object) -> str:
    """Prints each deep call or CASE by itself. DuckDB brackets those that are operators."""
    pieces: list[str] = []

    def cut(value: object, depth: int) -> object:
        if isinstance(value, list):
            return [cut(item, depth + 1) for item in value]
        if not isinstance(value, dict):
            return value
        if depth < _PIECE_DEPTH or value.get("class") not in ("FUNCTION", "CASE", "CAST"):
            return {key: cut(item, depth + 1) for key, item in value.items()}
        select = json.loads(serialize("SELECT 1"))
        select["statements"][0]["node"]["select_list"] = [value | {"alias": ""}]
        return _placeholder(_in_pieces(select).removeprefix("SELECT "), pieces, value["alias"])

    sql = call_json_function(
        "json_deserialize_sql", json.dumps(cut(document, 0), ensure_ascii=False)
    )
    return _filled(sql, pieces)
