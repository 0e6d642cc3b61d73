"""Puts the bodies of views and macros, and the values of parameters, where a query names them.

A body is put in if it compares, or if it holds something that the binder must be kept from. So this
also notes each call that might have an effect, and each source that the query reads.
"""

import json
import math
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from functools import cache, partial
from typing import Any

import duckdb
from exactcmp._common.conditions import WORDS
from exactcmp.duckdb._rewrite import catalog, sources, trees
from exactcmp.duckdb._rewrite.binder import Binder
from exactcmp.duckdb._rewrite.sites import find_sites
from exactcmp.duckdb._rewrite.trees import Node, Refusal, arguments, function_of, path_of, walk
from exactcmp.duckdb._tokens import quoted, string, tokenize

_RUN_TEXT = ("query", "query_table", "json_execute_serialized_sql")
_OUR_FUNCTIONS = {f"exact_{word}" for word in (*WORDS.values(), "key", "bigint")}
_SYNTAX = ("row", "list_value", "unnest", "count_star")
_DEEPEST = 40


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
        self._sources: list[Node] = []
        # In Python 3.11, `cached_property` holds a lock that a forked child could inherit.
        self._tables = cache(partial(catalog.tables, binder.connection))
        self._functions = cache(partial(_read_functions, binder))

    def _resolve(self, reference: Node, home: list[str] | None) -> tuple[list[str], str | None]:
        *within, name = (part.lower() for part in path_of(reference))
        matches = []
        for path, sql, is_found in self._tables():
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

    def expand(self, query: Node) -> list[Node]:
        """Gives the table functions and files that the query reads, itself or through a body."""
        self._sources = []
        self._expand(query)
        return self._sources

    def _expand(
        self,
        tree: Any,
        ctes: frozenset[str] = frozenset(),
        home: list[str] | None = None,
        depth: int = 0,
    ) -> None:
        """`home` is the schema of the view that the tree is the body of."""
        if isinstance(tree, list):
            for item in tree:
                self._expand(item, ctes, home, depth)
        if not isinstance(tree, dict):
            return
        if depth > _DEEPEST:
            raise Refusal("its views or macros refer to themselves", tree.get("at"))
        for entry in tree.get("cte_map", {}).get("map", ()):
            self._expand(entry["value"], ctes, home, depth)
            ctes |= {entry["key"].lower()}
        ctes |= {tree.get("cte_name", "").lower()}
        is_table_call = tree.get("type") == "TABLE_FUNCTION"
        inner = [value for key, value in tree.items() if key != "cte_map"]
        self._expand(arguments(tree["function"]) if is_table_call else inner, ctes, home, depth)
        kind = str(tree.get("type"))
        if kind == "BASE_TABLE":
            if len(path_of(tree)) > 1 or tree["table_name"].lower() not in ctes:
                self._expand_name(tree, home, depth)
        elif is_table_call or (function_of(tree) and not tree["is_operator"]):
            self._expand_call(tree, lambda body: self._expand(body, ctes, home, depth + 1))
        elif kind == "SHOW_REF" and not tree.get("query"):
            tree["unbindable"] = "SHOW binds SQL that is not in the text"
        elif kind.endswith("_QUERY_NODE"):
            tree["unbindable"] = f"it has {kind.partition('_')[0]} within WITH"

    def _expand_name(self, reference: Node, home: list[str] | None, depth: int) -> None:
        name, at = reference["table_name"], reference.get("at")
        if name.lower() in self._functions().callers:
            reference["unbindable"] = f"DuckDB might call a function to bind the columns of {name}"
        if not self._binder.may_read:
            kind = self._binder.kind_of(path_of(reference))
            if kind == "view":
                raise Refusal(f"a result or transaction is open, so {name} was not read", at)
            if kind == "absent":
                self._expand_outside(reference, depth)
            return
        path, sql = self._resolve(reference, home)
        if path and home and "unbindable" not in reference:
            trees.become(reference, trees.table(quoted(*path)) | _kept(reference))
        if not path:
            self._expand_outside(reference, depth)
        elif sql:
            self._expand_view(reference, path, sql, depth)
        elif sql == "" and path[0] == "temp":  # An object that was registered, on DuckDB 1.4.
            _stand_in(reference, catalog.temporary_columns(self._binder.connection, path[2]))
        elif sql == "":
            raise Refusal(f"DuckDB keeps no SQL for the view {name}", at)

    def _expand_outside(self, reference: Node, depth: int) -> None:
        """A name that the catalog lacks is a Python object, or a file if it has a dot."""
        name = ".".join(path_of(reference))
        value = sources.variable(self._binder.frame, name)
        if value is None:
            self._sources += [reference] * ("." in name)
        elif isinstance(value, duckdb.DuckDBPyRelation):
            self._expand_relation(reference, value, depth)
        elif (safe := sources.rereadable(value)) is not None:
            self._binder.variables[name] = safe
        else:
            kind = type(value).__name__
            reference["unbindable"] = f"DuckDB would read {name}, a {kind}, to learn its columns"

    def _expand_relation(
        self, reference: Node, relation: duckdb.DuckDBPyRelation, depth: int
    ) -> None:
        """DuckDB 1 keeps a relation's columns but not always its SQL. DuckDB 2 binds it anew."""
        name = reference["table_name"]
        if duckdb.__version__.startswith("1."):
            _stand_in(reference, list(zip(relation.columns, map(str, relation.types), strict=True)))
            return
        body = _parse_body(relation.sql_query(), f"relation {name}", reference.get("at"))
        self._expand(body, depth=depth + 1)
        if _needs_care(body):
            reference["unbindable"] = f"DuckDB might call a function to bind the relation {name}"
        else:
            self._binder.variables[name] = relation

    def _expand_view(self, reference: Node, path: list[str], sql: str, depth: int) -> None:
        tokens = list(tokenize(sql))
        start = next(token.end for token in tokens if token.word == "AS" and not token.depth)
        body = _parse_body(sql[start:], f"view {reference['table_name']}", reference.get("at"))
        self._expand(body, home=path[:2], depth=depth + 1)
        if _compares(body) or _needs_care(body):
            declared = [t.name for t in tokens if t.end < start and t.depth and t.text != ","]
            kept, given = _kept(reference), reference["column_name_alias"]
            kept["column_name_alias"] = given + declared[len(given) :]
            trees.become(
                reference, trees.table("_0", body) | kept, stands_for=json.dumps(reference)
            )

    def _expand_call(self, node: Node, expand: Callable[[Node], None]) -> None:
        call, at, is_table = node.get("function", node), node.get("at"), "function" in node
        name, built_in = function_of(call), catalog.built_in_functions()
        if is_table and name in _RUN_TEXT:
            raise Refusal(f"{name}() runs SQL that is not in the text", at)
        if name in _OUR_FUNCTIONS or name in _SYNTAX:
            return
        if not self._binder.may_read and (name not in built_in or name in self._functions().macros):
            raise Refusal(f"a result or transaction is open, so {name} was not read", at)
        macros = [m for m in self._functions().macros.get(name, ()) if m.gives_table == is_table]
        if not is_table:
            if name in self._functions().scalars or built_in.get(name, not macros):
                node["has_effect"] = True
        elif sources.only_reads(name):
            self._sources.append(dict(node))
        elif name in built_in or not macros:
            node["unbindable"] = f"{name}() might do more than read while DuckDB binds it"
        self._expand_macro(node, macros, expand)

    def _expand_macro(
        self, node: Node, macros: list[catalog.Macro], expand: Callable[[Node], None]
    ) -> None:
        call, at, is_table = node.get("function", node), node.get("at"), "function" in node
        name, given = function_of(call), arguments(call)
        bodies = []
        for _, parameters, types, sql in macros:
            if len(parameters) >= len(given):
                body = _parse_body(sql if is_table else f"SELECT {sql}", f"macro {name}", at)
                bodies.append((parameters, types, body))
                expand(body)
        compares = any(_compares(body) for _, _, body in bodies)
        # A table function within it may get a file's name from a parameter.
        if not compares and not any(
            _needs_care(body) or (parameters and trees.notes(body, "function"))
            for parameters, _, body in bodies
        ):
            return
        fitting = [overload for overload in bodies if len(overload[0]) == len(given)]
        has_scope = is_table or any(
            trees.has(body, kind) for _, _, body in fitting for kind in ("SUBQUERY", "LAMBDA")
        )
        obstacle = None
        if len(fitting) != 1:
            obstacle = f"macro {name} has defaults or overloads: pass every argument"
        elif has_scope and any(len(part.get("column_names", ())) == 1 for part in walk(given)):
            obstacle = f"qualify the columns that are passed to macro {name}"
        if obstacle and compares:
            raise Refusal(obstacle, at)
        if obstacle:
            node["unbindable"] = obstacle
            return
        parameters, types, body = fitting[0]
        values = {}
        for parameter, value in zip(parameters, given, strict=True):
            key = (value["alias"] or parameter).lower()
            kind = dict(zip(map(str.lower, parameters), types, strict=False)).get(key)
            values[key] = trees.expression(f"CAST(_0 AS {kind})" if kind else "_0", value)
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


def _read_functions(binder: Binder) -> catalog.Functions:
    if binder.may_read:
        return catalog.functions(binder.connection)
    # A cursor leaves the open result alone, but does not see temporary or uncommitted macros.
    with binder.connection.cursor() as cursor:
        return catalog.functions(cursor)


def _kept(reference: Node) -> Node:
    """What a table's reference passes on to the one that replaces it."""
    kept = {key: reference.get(key) for key in ("column_name_alias", "sample", "at_clause")}
    return kept | {"alias": reference["alias"] or reference["table_name"]}


def _stand_in(reference: Node, columns: list[tuple[str, str]]) -> None:
    """Replaces a table whose query cannot be seen by one row of NULLs with the same types."""
    items = ", ".join(f"CAST(NULL AS {kind}) AS {quoted(name)}" for name, kind in columns)
    row = trees.table(f"(SELECT {items})") | _kept(reference)
    trees.become(reference, row, stands_for=json.dumps(reference), is_stand_in=True)


def _needs_care(body: Node) -> bool:
    """Whether it would be unsafe to let DuckDB bind the body as it is stored."""
    return trees.notes(body, "has_effect", "unbindable", "is_stand_in")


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
