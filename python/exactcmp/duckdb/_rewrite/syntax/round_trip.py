"""Checks that SQL which DuckDB printed means what its tree did, so that a fault is a refusal."""

import json
from typing import Any

from exactcmp.duckdb._rewrite.refusal import Refusal

_UNIMPORTANT = {"query_location", "query_location_length", "is_operator"}
_OPPOSITES = (
    ("COMPARE_EQUAL", "COMPARE_NOTEQUAL"),
    ("COMPARE_LESSTHAN", "COMPARE_GREATERTHANOREQUALTO"),
    ("COMPARE_GREATERTHAN", "COMPARE_LESSTHANOREQUALTO"),
)
_NEGATED = dict(_OPPOSITES) | {second: first for first, second in _OPPOSITES}


def require_same_tree(printed: str, parsed: str) -> None:
    """Takes the JSON of the tree that was printed, and that of the text's own tree."""
    before, after = (json.loads(it, object_hook=_canonical) for it in (printed, parsed))
    if after["error"] or before["statements"][0]["node"] != after["statements"][0]["node"]:
        raise Refusal("DuckDB prints it as SQL that means something else: write it in another way")


def _canonical(record: dict[str, Any]) -> Any:
    """One spelling for the forms that mean the same. The record's children have theirs already."""
    fields = {
        k: it for k, it in record.items() if k not in _UNIMPORTANT and it not in (None, "", [])
    }
    match fields:
        case {"class": "CONJUNCTION", "type": kind, "children": children}:
            groups = (it["children"] if it["type"] == kind else [it] for it in children)
            fields["children"] = [child for group in groups for child in group]
        case {"class": "OPERATOR", "type": "COMPARE_NOT_IN"}:  # DuckDB 1.4 reads NOT (x IN y) so.
            within = {"class": "OPERATOR", "type": "COMPARE_IN", "children": fields["children"]}
            fields |= {"type": "OPERATOR_NOT", "children": [within]}
        case {"type": "OPERATOR_NOT", "children": [{"type": kind} as test]} if kind in _NEGATED:
            # DuckDB 1.4 reads NOT (x = y) as x != y.
            del fields["children"]
            return {**fields, **test, "type": _NEGATED[kind]}
        case {"class": "STAR"}:  # The order within its EXCLUDE, REPLACE or RENAME means nothing.
            for key in filter(lambda key: key.endswith("_list"), fields):
                fields[key] = sorted(json.dumps(it, sort_keys=True) for it in fields[key])
        case {"name": _, "expression": argument}:  # It may have its name as an alias too.
            argument.pop("alias", None)
        case {"group_expressions": keys, "group_sets": sets}:
            # The printer spells out CUBE and ROLLUP, which numbers their keys in another order.
            texts = [json.dumps(it, sort_keys=True) for it in keys]
            fields["group_sets"] = [sorted({texts[n] for n in it}) for it in sets]
            del fields["group_expressions"]
        case {"subquery": {"node": {"from_table": {"values": _} as rows} as query}} if (
            "class" not in fields and _is_bare_star(query)
        ):
            # The printer brackets VALUES, which the parser then takes for a subquery.
            del fields["subquery"]
            return {**rows, **fields, "type": rows["type"]}
        case {"type": "CTE_NODE", "child": query}:  # DuckDB 1.4 repeats a materialized CTE so.
            return query
        case {"cast_type": {"id": "BOOLEAN"}, "child": {"value": {"value": "t" | "f" as letter}}}:
            # DuckDB 1.4 has two forms of TRUE and FALSE.
            return {"boolean": letter == "t", "type": None, "alias": fields.get("alias")}
        case {"class": "CONSTANT", "value": {"value": bool(value)}}:
            return {"boolean": value, "type": None, "alias": fields.get("alias")}
    return fields


def _is_bare_star(query: dict[str, Any]) -> bool:
    clauses = {key for key, it in query.items() if it} - {"type", "aggregate_handling"}
    star = {"class": "STAR", "type": "STAR", "columns": False}
    return clauses == {"select_list", "from_table"} and query["select_list"] == [star]
