"""Puts the bodies of views and macros, and the values of parameters, where a query names them."""

import json
import math
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from functools import cache, cached_property
from typing import Any

import duckdb
from exactcmp.duckdb import _trees as trees
from exactcmp.duckdb._binder import Binder
from exactcmp.duckdb._sites import find_sites
from exactcmp.duckdb._tokens import quoted, string, tokenize
from exactcmp.duckdb._trees import Node, Refusal, arguments, function_of, walk

_RUN_TEXT = ("query", "query_table", "json_execute_serialized_sql")
_DEEPEST = 40


@cache
def built_in_functions() -> dict[str, bool]:
    """Whether each is volatile."""
    volatile = "bool_or(stability = 'VOLATILE' AND function_name <> 'error')"
    return dict(
        trees.evaluate(f"SELECT function_name, {volatile} FROM duckdb_functions() GROUP BY 1")
    )


def _literal(value: Any) -> str:
    if value is None or isinstance(value, bool):
        return "NULL" if value is None else str(value)
    if isinstance(value, str):
        return string(value)
    if isinstance(value, float | Decimal) and not math.isfinite(value):
        return f"'{value}'::DOUBLE"
    if isinstance(value, float):
        return repr(float(value)) + "e0" * ("e" not in repr(float(value)))
    if isinstance(value, int | Decimal):
        return f"{Decimal(value):f}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_literal, value))}]"
    ((text, kind),) = trees.evaluate("SELECT $1::VARCHAR, typeof($1)", [value])
    return "NULL" if text is None else f"CAST({string(text)} AS {kind})"


def fill_parameters(query: Node, values: Sequence[Any] | Mapping[str, Any] | None) -> None:
    """With no values, each is a NULL. It is `untyped` unless a cast or its use gives it a type."""
    given = values.items() if isinstance(values, Mapping) else enumerate(values or (), 1)
    named = {str(key).lower(): value for key, value in given}
    typed: set[int] = set()
    for node in list(walk(query)):
        if node.get("class") == "CAST" or str(node.get("type")).startswith("LIMIT"):
            typed.update(map(id, node.values()))
        elif "~~" in function_of(node):
            typed.update(map(id, arguments(node)))
        elif node.get("class") == "PARAMETER":
            name = node["identifier"].lower()
            if values is not None and name not in named:
                raise Refusal(f"${name} has no value", node.get("at"))
            notes = {"unknown": name} if values is None else {}
            if values is None and id(node) not in typed:
                notes["untyped"] = name
            new = trees.expression(_literal(named.get(name)))
            trees.become(node, new, stands_for=json.dumps(node), **notes)


def restore(tree: Node) -> None:
    """Takes back what was put in, where nothing within it has changed."""
    for node in walk(tree):
        if "stands_for" in node and not trees.notes(node, "changed"):
            trees.become(node, json.loads(node["stands_for"]))


class Definitions:
    def __init__(self, binder: Binder) -> None:
        self._binder = binder
        self._macros: dict[str, list[Any]] = {}

    @cached_property
    def _tables(self) -> list[Any]:
        """Each table and view: its path, its SQL if a view, and whether a bare name finds it."""
        path = "database_name, schema_name"
        found = f"in_search_path({path})"
        return self._binder.rows(
            f"SELECT [{path}, view_name], sql, {found} FROM duckdb_views() WHERE NOT internal "
            f"UNION ALL SELECT [{path}, table_name], NULL, {found} FROM duckdb_tables()"
        )

    def _resolve(self, reference: Node, home: list[str] | None) -> tuple[list[str], str | None]:
        *within, name = (part.lower() for part in _path(reference))
        matches = []
        for path, sql, is_found in self._tables:
            database, schema, own = (part.lower() for part in path)
            is_home = path[:2] == home
            fits = within == [database, schema] or (within == [database] and schema == "main")
            if own == name and (fits or within == [schema] or (not within and is_found | is_home)):
                is_near = home is not None and path[0] == home[0]
                matches.append(((database == "temp", is_home, is_near, is_found), path, sql))
        best = [match[1:] for match in matches if match[0] == max(m[0] for m in matches)]
        if len(best) > 1 and (home or any(sql is not None for _, sql in best)):
            raise Refusal(f"several schemas have {name}: qualify it", reference.get("at"))
        return best[0] if best else ([], None)

    def expand(
        self,
        tree: Any,
        ctes: frozenset[str] = frozenset(),
        home: list[str] | None = None,
        depth: int = 0,
    ) -> None:
        """`home` is the schema of the view that the tree is the body of."""
        if isinstance(tree, list):
            for item in tree:
                self.expand(item, ctes, home, depth)
        if not isinstance(tree, dict):
            return
        if depth > _DEEPEST:
            raise Refusal("its views or macros refer to themselves", tree.get("at"))
        for entry in tree.get("cte_map", {}).get("map", ()):
            self.expand(entry["value"], ctes, home, depth)
            ctes |= {entry["key"].lower()}
        ctes |= {tree.get("cte_name", "").lower()}
        is_table_call = tree.get("type") == "TABLE_FUNCTION"
        inner = [value for key, value in tree.items() if key != "cte_map"]
        self.expand(arguments(tree["function"]) if is_table_call else inner, ctes, home, depth)
        if tree.get("type") == "BASE_TABLE":
            if len(_path(tree)) > 1 or tree["table_name"].lower() not in ctes:
                self._expand_view(tree, home, depth)
        elif is_table_call or (function_of(tree) and not tree["is_operator"]):
            self._expand_macro(tree, lambda body: self.expand(body, ctes, home, depth + 1))

    def _expand_view(self, reference: Node, home: list[str] | None, depth: int) -> None:
        name, at = reference["table_name"], reference.get("at")
        if not self._binder.may_read:
            # Only a table has a rowid. A name with a dot is a file.
            source = f"FROM {quoted(*_path(reference))}"
            exists = "." not in name and self._binder.binds(source)
            if exists and not self._binder.binds(f"SELECT rowid {source}"):
                raise Refusal(f"a result or transaction is open, so {name} was not read", at)
            return
        path, sql = self._resolve(reference, home)
        alias = reference["alias"] or name
        names = {"alias": alias, "column_name_alias": reference["column_name_alias"]}
        kept = {key: reference.get(key) for key in ("sample", "at_clause")}
        if path and home:
            trees.become(reference, trees.table(quoted(*path)) | names | kept)
        if sql == "":
            ((_, plan),) = self._binder.rows(f"EXPLAIN (FORMAT JSON) FROM {quoted(*path)}")[-1:]
            if any(step.get("children") or "Filters" in step for step in walk(json.loads(plan))):
                raise Refusal(f"DuckDB keeps no SQL for the view {name}", at)
        if not sql:
            return
        start = next(t.end for t in tokenize(sql) if t.word == "AS" and not t.depth)
        body = _parse_body(sql[start:], f"view {name}", at)
        self.expand(body, home=path[:2], depth=depth + 1)
        if _compares(body):
            given = names["column_name_alias"]
            names["column_name_alias"] = (
                given + self._binder.names(f"FROM {quoted(*path)}")[len(given) :]
            )
            inlined = trees.table("_0", body) | names | kept
            trees.become(reference, inlined, stands_for=json.dumps(reference))

    def _overloads(self, name: str, at: int | None) -> list[Any]:
        if name.startswith("exact_") or name in ("row", "list_value", "unnest", "count_star"):
            return []
        if not self._binder.may_read:
            if name in built_in_functions():
                return []
            raise Refusal(f"a result or transaction is open, so {name} was not read", at)
        if not self._macros:
            self._macros[""] = []
            for own, *overload in self._binder.rows(
                "SELECT lower(function_name), function_type = 'table_macro', parameters, "
                "parameter_types, macro_definition FROM duckdb_functions() "
                "WHERE NOT internal AND macro_definition IS NOT NULL"
            ):
                self._macros.setdefault(own, []).append(overload)
        return self._macros.get(name, [])

    def _expand_macro(self, node: Node, expand: Callable[[Node], None]) -> None:
        call, at, is_table = node.get("function", node), node.get("at"), "function" in node
        name, given = function_of(call), arguments(call)
        if is_table and name in _RUN_TEXT:
            raise Refusal(f"{name}() runs SQL that is not in the text", at)
        bodies = []
        for gives_table, parameters, types, sql in self._overloads(name, at):
            if gives_table == is_table and len(parameters) >= len(given):
                body = _parse_body(sql if is_table else f"SELECT {sql}", f"macro {name}", at)
                bodies.append((parameters, types, body))
                expand(body)
        if not any(_compares(body) for _, _, body in bodies):
            return
        fitting = [overload for overload in bodies if len(overload[0]) == len(given)]
        if len(fitting) != 1:
            raise Refusal(f"macro {name} compares, and has defaults or overloads", at)
        parameters, types, body = fitting[0]
        values = {}
        for parameter, value in zip(parameters, given, strict=True):
            key = (value["alias"] or parameter).lower()
            kind = dict(zip(map(str.lower, parameters), types, strict=False)).get(key)
            values[key] = trees.expression(f"CAST(_0 AS {kind})" if kind else "_0", value)
        has_scope = is_table or trees.has(body, "SUBQUERY") or trees.has(body, "LAMBDA")
        if has_scope and any(len(part.get("column_names", ())) == 1 for part in walk(given)):
            raise Refusal(f"qualify the columns that are passed to macro {name}", at)
        for part in list(walk(body)):
            first, *fields = part.get("column_names") or [""]
            if first.lower() in values:
                template = "(_0)" + "".join(f"[{string(field)}]" for field in fields)
                value = trees.expression(template, trees.rebuilt(values[first.lower()]))
                trees.become(part, value, alias=part["alias"])
        inlined = trees.expression("_0", body["select_list"][0])
        if is_table:
            inlined = trees.table("_0", body) | {"alias": node["alias"] or name}
            inlined["column_name_alias"] = node["column_name_alias"]
        trees.become(node, inlined, stands_for=json.dumps(node))


def _path(reference: Node) -> list[str]:
    return [
        reference[key] for key in ("catalog_name", "schema_name", "table_name") if reference[key]
    ]


def _compares(body: Node) -> bool:
    return bool(find_sites(body)) or any(map(trees.matches_rows, walk(body)))


def _parse_body(sql: str, origin: str, at: int | None) -> Node:
    if duckdb.__version__.startswith("1."):
        # It prints a DOUBLE literal as a DECIMAL one.
        for token in tokenize(sql):
            if token.text[0].isdigit() and token.text.endswith(".0") and len(token.text) > 17:
                raise Refusal(f"DuckDB does not tell the type of {token.text} in {origin}", at)
    body = trees.parse(sql)
    for node in walk(body):
        if "query_location" in node or "modifiers" in node:
            node |= {"origin": origin} if at is None else {"origin": origin, "at": at}
    return body
