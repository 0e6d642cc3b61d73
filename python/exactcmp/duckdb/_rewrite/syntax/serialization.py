"""The border between DuckDB's JSON syntax trees and our typed nodes.

DuckDB parses SQL to JSON with `json_serialize_sql`, and prints it with `json_deserialize_sql`. Only
this module, `printing` and `round_trip` know that JSON's keys, or how it differs between DuckDB 1.4
and 2.0.

Decoding moves the keys that a node has fields for into those fields. All other keys stay in the
node's `opaque`, and encoding writes them back, so syntax that we know nothing of survives. Nodes
under those keys move to `other_children`, and leave a `_HOLE` where encoding puts them back.
"""

import json
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Literal, TypeAlias, TypeVar
from uuid import uuid4

import duckdb
from exactcmp.duckdb._rewrite.refusal import Refusal
from exactcmp.duckdb._rewrite.scratch import scratch_database
from exactcmp.duckdb._rewrite.syntax import nodes
from exactcmp.duckdb._rewrite.syntax.nodes import Expression, Node, Query, Table, expect
from exactcmp.duckdb._rewrite.syntax.traversal import contains, deep_copy, walk
from exactcmp.duckdb._tokens import string, tokenize

IS_DUCKDB_1 = duckdb.__version__.startswith("1.")
#: DuckDB 2 binds a Python relation's SQL again whenever a query names the relation. DuckDB 1 keeps
#: a relation's columns, and cannot always give its SQL.
REBINDS_RELATIONS = not IS_DUCKDB_1
#: A prefix for names and strings of our own, which no user's SQL contains.
MARKER = f"xc{uuid4().hex[:12]}"

#: Turns an index into the parsed SQL into an index into the user's text, or None if it has none.
Locate: TypeAlias = Callable[[int], int | None]
_Json: TypeAlias = dict[str, object]
_N = TypeVar("_N", bound=Node)

_HOLE = object()
#: DuckDB's `query_location` is at least this for a node that is not in the text.
_NO_LOCATION = 2**63
_PATH_KEYS = ("catalog_name", "schema_name", "table_name")
_SYMBOLS: dict[str, nodes.Symbol] = {
    "COMPARE_EQUAL": "=",
    "COMPARE_NOTEQUAL": "<>",
    "COMPARE_LESSTHAN": "<",
    "COMPARE_LESSTHANOREQUALTO": "<=",
    "COMPARE_GREATERTHAN": ">",
    "COMPARE_GREATERTHANOREQUALTO": ">=",
    "COMPARE_DISTINCT_FROM": "IS DISTINCT FROM",
    "COMPARE_NOT_DISTINCT_FROM": "IS NOT DISTINCT FROM",
}
_MODIFIERS: dict[str, Literal["ORDER BY", "DISTINCT", "LIMIT"]] = {
    "ORDER_MODIFIER": "ORDER BY",
    "DISTINCT_MODIFIER": "DISTINCT",
    "LIMIT_MODIFIER": "LIMIT",
    "LIMIT_PERCENT_MODIFIER": "LIMIT",  # DuckDB 1.4
}


def parse(sql: str, locate: Locate = lambda index: None) -> Query:
    """The tree of one SELECT statement."""
    document = _Record(json.loads(serialize(sql), object_hook=_Decoder(sql, locate).decode))
    if document.flag("error"):
        raise Refusal(document.text("error_message").replace("serialized to json!", "read"))
    return document.records("statements")[0].take("node", Query)


def parse_definition(sql: str, origin: str, position: int | None) -> Query:
    """The tree of a view, macro or relation, from the SQL that DuckDB printed for it.

    Every node gets the `origin`, and the `position` at which the user's query names it.
    """
    for token in tokenize(sql) if IS_DUCKDB_1 else ():
        # DuckDB 1 prints the DOUBLE 9007199254740992e0 just as it prints the DECIMAL of that value.
        if token.text[0].isdigit() and token.text.endswith(".0") and len(token.text) > 17:
            reason = f"DuckDB does not tell the type of {token.text} in {origin}: cast it there"
            raise Refusal(reason, position)
    body = parse(sql)
    for node in walk(body):
        node.origin, node.position = origin, position
    return body


def require_valid_syntax(sql: str) -> None:
    """Refuses a statement of any kind that DuckDB cannot parse."""
    document = _Record(json.loads(serialize(sql)))
    if document.text("error_type") == "parser":
        raise Refusal(document.text("error_message"))


def fingerprint(expression: Expression) -> str:
    """A text that two expressions share if they differ only in case, aliases and qualifiers."""
    parts: list[object] = []

    def note(fields: _Json) -> None:
        record = _Record(fields)
        kinds = ("type", "function_name", "id", "type_name")
        parts.append([str(fields.get(key)).lower() for key in kinds])
        parts.append([name.lower() for name in record.texts("column_names")[-1:]])
        # A constant is a literal's text in DuckDB 2.0, and a typed value in 1.4.
        parts.append(record.text("text").lower() + record.text("kind"))
        parts.append(fields.get("value") if "is_null" in fields else None)

    def visit(value: object) -> None:
        value = encode_node(value) if isinstance(value, Node) else value
        if isinstance(value, dict):
            note(value)
            value = [value[key] for key in sorted(value)]
        for item in value if isinstance(value, list) else ():
            visit(item)

    visit(expression)
    return repr(parts)


def error_message(text: str) -> str | None:
    """The message of the error that `json_serialize_plan` returned, if `text` quotes one."""
    if (start := text.find('{"error":true')) < 0:
        return None
    return _Record(json.JSONDecoder().raw_decode(text, start)[0]).text("error_message")


def call_json_function(function: str, argument: str) -> str:
    with scratch_database() as database:
        return str(database.execute(f"SELECT {function}({string(argument)})").fetchall()[0][0])


@lru_cache(maxsize=256)
def serialize(sql: str) -> str:
    return call_json_function("json_serialize_sql", sql)


# From JSON to nodes


class _Record:
    """One JSON object, with typed access. `take` and its variants remove the key that they read."""

    def __init__(self, fields: object) -> None:
        self.fields: _Json = expect(fields, dict)

    def text(self, key: str) -> str:
        return expect(self.fields.get(key, ""), str)

    def flag(self, key: str) -> bool:
        return bool(self.fields.get(key))

    def array(self, key: str) -> list[object]:
        return expect(self.fields.get(key, []), list)

    def texts(self, key: str) -> tuple[str, ...]:
        return tuple(expect(item, str) for item in self.array(key))

    def record(self, key: str) -> "_Record":
        return _Record(self.fields.get(key))

    def records(self, key: str) -> "list[_Record]":
        return list(map(_Record, self.array(key)))

    def location(self) -> int:
        """The node's offset in the SQL, in bytes."""
        return expect(self.fields.get("query_location", _NO_LOCATION), int)

    def symbol(self, key: str) -> nodes.Symbol:
        if self.text(key) not in _SYMBOLS:
            raise Refusal(f"DuckDB parsed it as {self.text(key)}, which exactcmp does not know")
        return _SYMBOLS[self.text(key)]

    def take(self, key: str, kind: type[_N]) -> _N:
        return expect(self.fields.pop(key, None), kind)

    def take_optional(self, key: str, kind: type[_N]) -> _N | None:
        return None if self.fields.get(key) is None else self.take(key, kind)

    def take_all(self, key: str, kind: type[_N]) -> list[_N]:
        return [expect(item, kind) for item in expect(self.fields.pop(key, None), list)]

    def take_records(self, key: str) -> "list[_Record]":
        return list(map(_Record, expect(self.fields.pop(key, None), list)))

    def finish(self, node: _N) -> _N:
        """Stores in the node all that has not been taken."""
        _extract_nodes(self.fields, node.other_children)
        node.opaque = nodes.Opaque(self.fields)
        return node


def _extract_nodes(container: _Json | list[object], found: list[Node]) -> None:
    """Moves each node in the container, at any depth, to `found`, and leaves a `_HOLE`."""

    def extracted(value: object) -> object:
        if isinstance(value, Node):
            found.append(value)
            return _HOLE
        if value and isinstance(value, dict | list):
            _extract_nodes(value, found)
        return value

    if isinstance(container, list):
        container[:] = map(extracted, container)
    else:
        for key, value in container.items():
            if value and not isinstance(value, str | int):
                container[key] = extracted(value)


class _Decoder:
    """Makes the nodes of one SQL text. `json.loads` calls it for each object, innermost first."""

    def __init__(self, sql: str, locate: Locate) -> None:
        self._sql, self._bytes, self._locate = sql, sql.encode(), locate

    def decode(self, fields: _Json) -> object:
        if "class" in fields:
            record = _Record(fields)
            expression = self._expression(record)
            expression.alias = record.text("alias")
            expression.position = self._position(record, expression)
            return record.finish(expression)
        if "query_location" in fields:
            record = _Record(fields)
            table = _table(record)
            table.alias = record.text("alias")
            table.column_aliases = record.texts("column_name_alias")
            if record.flag("sample"):
                table.sample = _Record(fields.pop("sample")).finish(Node())
            table.position = self._position(record, table)
            return record.finish(table)
        if "modifiers" in fields:
            record = _Record(fields)
            if record.text("type") == "CTE_NODE":
                # DuckDB 1.4 wraps a query in one of these for each materialized CTE. The query
                # itself still has all its CTEs, and is all that DuckDB prints.
                return record.take("child", Query)
            query = _query(record)
            for modifier in record.take_records("modifiers"):
                kind = _MODIFIERS.get(modifier.text("type"))
                query.modifiers.append(modifier.finish(nodes.Modifier(kind=kind or "other")))
            for cte in record.record("cte_map").take_records("map"):
                query.ctes.append(cte.finish(nodes.Cte(name=cte.text("key"))))
            return record.finish(query)
        return fields

    def _index(self, record: _Record) -> int | None:
        """The node's offset in the SQL, in characters."""
        offset = record.location()
        if not 0 < offset < len(self._bytes):
            return None
        is_ascii = len(self._bytes) == len(self._sql)
        return offset if is_ascii else len(self._bytes[:offset].decode(errors="ignore"))

    def _position(self, record: _Record, node: Node) -> int | None:
        if (index := self._index(record)) is not None:
            return self._locate(index)
        if isinstance(node, nodes.Parameter):  # DuckDB 1.4 gives it no location.
            word = f"${node.name}".upper()
            starts = (token.start for token in tokenize(self._sql) if token.word == word)
            return next(filter(None, map(self._locate, starts)), None)
        return None

    def _constant(self, record: _Record) -> nodes.Constant:
        if "literal" in record.fields:  # DuckDB 2.0 keeps a literal's text.
            kind, text = map(record.record("literal").text, ("kind", "text"))
            return _constant(text, kind == "STRING", text if kind == "NUMERIC" else None)
        # DuckDB 1.4 keeps only its value, so the digits are read from the SQL.
        kind = record.record("value").record("type").text("id")
        value, index = str(record.record("value").fields.get("value", "")), self._index(record)
        if kind != "DOUBLE":
            return _constant("." if kind == "DECIMAL" else value, kind == "VARCHAR", None)
        tokens = () if index is None else tokenize(self._sql[index:])
        text = next((token.text for token in tokens if token.text not in "-+("), "")
        if not re.match(r"\.?\d", text):
            text = f"{abs(float(value)):.17e}"
        return _constant(text, False, "-" * value.startswith("-") + text)

    def _expression(self, record: _Record) -> Expression:
        match record.text("class"), record.text("type"):
            case "COLUMN_REF", _:
                return nodes.Column(names=record.texts("column_names"))
            case "CONSTANT", _:
                return self._constant(record)
            case "PARAMETER", _:
                return nodes.Parameter(name=record.text("identifier"))
            case "FUNCTION", _:
                return _function(record)
            case "CAST", _:
                return nodes.Cast(operand=record.take("child", Expression))
            case "COMPARISON", _:
                return nodes.BinaryComparison(
                    symbol=record.symbol("type"),
                    is_implicit=record.location() >= _NO_LOCATION,
                    left=record.take("left", Expression),
                    right=record.take("right", Expression),
                )
            case "BETWEEN", _:
                return nodes.Between(
                    operand=record.take("input", Expression),
                    lower=record.take("lower", Expression),
                    upper=record.take("upper", Expression),
                )
            case "OPERATOR", "COMPARE_IN" | "COMPARE_NOT_IN" as kind:
                operands = record.take_all("children", Expression)
                return nodes.InList(is_negated=kind == "COMPARE_NOT_IN", operands=operands)
            case "OPERATOR", "OPERATOR_NOT":
                return nodes.Not(operand=record.take_all("children", Expression)[0])
            case "OPERATOR", "OPERATOR_COALESCE":
                return nodes.Coalesce(operands=record.take_all("children", Expression))
            case "OPERATOR", "ARRAY_CONSTRUCTOR":
                carried = tuple(range(len(record.array("children"))))
                return nodes.Carrier(name="ARRAY", carried=carried)
            case "OPERATOR", "ARRAY_EXTRACT":
                return nodes.Subscript()
            case "OPERATOR", "OPERATOR_UNPACK":
                return nodes.Unpacking()
            case "WINDOW", "WINDOW_LAG" | "WINDOW_LEAD":
                return _shift(record)
            case "CONJUNCTION", _:
                return nodes.AndOr(operands=record.take_all("children", Expression))
            case "CASE", _:
                branches = list(map(_when, record.take_records("case_checks")))
                return nodes.Case(branches=branches, otherwise=record.take("else_expr", Expression))
            case "LAMBDA", _:
                return nodes.Lambda()
            case "SUBQUERY", _:
                return _subquery(record)
            case "STAR", _:
                return _star(record)
        return Expression()


def _constant(text: str, is_string: bool, digits: str | None) -> nodes.Constant:
    if is_string:
        return nodes.Constant(kind="string", digits=None)
    if re.fullmatch(r"(?i)-?\d{0,7}|null|true|false", text):
        return nodes.Constant(kind="small", digits=None)
    has_fraction = re.fullmatch(r"[-\d_]*[.eE][-+\d_eE]*", text)
    return nodes.Constant(kind="fraction" if has_fraction else "other", digits=digits)


def _shift(record: _Record) -> nodes.Carrier:
    """`lag` or `lead`, which converts its default to the type of its first argument."""
    if "arguments" in record.fields:  # DuckDB 2.0
        carried = [each.fields["expression"] for each in record.records("arguments")][::2]
    else:
        carried = [*record.array("children"), record.fields.get("default_expr")]
    everything: list[Node] = []
    copy = _Record(_fill_holes(record.fields, iter(())))
    _extract_nodes(copy.fields, everything)
    places = tuple(n for n, child in enumerate(everything) if child in carried)
    return nodes.Carrier(name=record.text("function_name").lower(), carried=places)


def _function(record: _Record) -> nodes.Function:
    if "arguments" in record.fields:  # DuckDB 2.0 wraps each argument in a record with its name.
        arguments = [each.take("expression", Expression) for each in record.records("arguments")]
    else:
        arguments = record.take_all("children", Expression)
    return nodes.Function(
        name=record.text("function_name").lower(),
        qualifiers=tuple(filter(None, map(record.text, ("catalog", "schema")))),
        is_operator=record.flag("is_operator"),
        arguments=arguments,
        filter=record.take_optional("filter", Expression),
    )


def _when(record: _Record) -> nodes.When:
    condition, result = record.take("when_expr", Expression), record.take("then_expr", Expression)
    return record.finish(nodes.When(condition=condition, result=result))


def _subquery(record: _Record) -> nodes.Subquery:
    kind, query = record.text("subquery_type"), record.record("subquery").take("node", Query)
    if kind != "ANY":
        return nodes.Subquery(is_scalar=kind == "SCALAR", query=query)
    symbol, left = record.symbol("comparison_type"), record.take("child", Expression)
    return nodes.AnySubquery(is_scalar=False, query=query, symbol=symbol, left=left)


def _star(record: _Record) -> nodes.Star:
    replacements = []
    for entry in record.take_records("replace_list"):
        name, expression = entry.text("key"), entry.take("value", Expression)
        replacements.append(entry.finish(nodes.Replacement(name=name, expression=expression)))
    return nodes.Star(
        table=record.text("relation_name"),
        is_columns=record.flag("columns"),
        excluded=record.texts("exclude_list"),
        has_qualified_exclude=record.flag("qualified_exclude_list"),
        has_rename=record.flag("rename_list"),
        replacements=replacements,
        selector=record.take_optional("expr", Expression),
    )


def _path(record: _Record) -> tuple[str, ...]:
    *qualifiers, name = map(record.text, _PATH_KEYS)
    return (*filter(None, qualifiers), name)


def _table(record: _Record) -> Table:
    match record.text("type"):
        case "BASE_TABLE":
            return nodes.NamedTable(path=_path(record))
        case "TABLE_FUNCTION":
            return nodes.TableFunction(call=record.take("function", nodes.Function))
        case "SUBQUERY":
            return nodes.DerivedTable(query=record.record("subquery").take("node", Query))
        case "EXPRESSION_LIST":
            rows = (expect(row, list) for row in expect(record.fields.pop("values"), list))
            return nodes.Values(
                rows=[nodes.Row(values=[expect(item, Expression) for item in row]) for row in rows]
            )
        case "JOIN":
            return nodes.Join(
                kind=record.text("join_type").replace("OUTER", "FULL"),
                is_asof=record.text("ref_type") == "ASOF",
                is_natural=record.text("ref_type") == "NATURAL",
                using=record.texts("using_columns"),
                left=record.take("left", Table),
                right=record.take("right", Table),
                condition=record.take_optional("condition", Expression),
            )
        case "SHOW_REF":
            return nodes.Show(query=record.take_optional("query", Query))
    return Table()


def _query(record: _Record) -> Query:
    match record.text("type"):
        case "SELECT_NODE":
            items = record.take_all("select_list", Expression)
            for item in items:
                if not (item.alias or isinstance(item, nodes.Column) or contains(item, nodes.Star)):
                    item.as_parsed = deep_copy(item)
            return nodes.Select(
                items=items,
                source=record.take("from_table", Table),
                where=record.take_optional("where_clause", Expression),
                group_by=record.take_all("group_expressions", Expression),
                is_group_by_all=record.text("aggregate_handling") == "FORCE_AGGREGATES",
                having=record.take_optional("having", Expression),
                qualify=record.take_optional("qualify", Expression),
            )
        case "SET_OPERATION_NODE":
            if record.flag("children"):  # DuckDB 2.0
                operands = record.take_all("children", Query)
            else:
                record.fields["children"] = []  # This tells the encoder which form to write.
                operands = [record.take("left", Query), record.take("right", Query)]
            kind, is_all = record.text("setop_type"), record.flag("setop_all")
            return nodes.SetOperation(kind=kind, is_all=is_all, operands=operands)
        case "RECURSIVE_CTE_NODE":
            return nodes.RecursiveQuery(name=record.text("cte_name"))
        case kind if kind.endswith("_QUERY_NODE"):
            return nodes.WritingQuery(verb=kind.partition("_")[0])
    return Query()


# From nodes to JSON


def opaque_fields(node: Node) -> _Json:
    return expect(node.opaque, dict)


def _fill_holes(value: object, children: Iterator[Node]) -> object:
    if isinstance(value, dict):
        return {key: _fill_holes(item, children) for key, item in value.items()}
    if isinstance(value, list):
        return [_fill_holes(item, children) for item in value]
    return next(children) if value is _HOLE else value


def encode_node(node: Node) -> object:
    """The JSON of one node. Its children are still nodes: `json.dumps` calls again for each."""
    if isinstance(node, nodes.Row):
        return node.values
    rest = _Record(node.opaque)
    if node.other_children:
        rest = _Record(_fill_holes(rest.fields, iter(node.other_children)))
    match node:
        case Expression():
            return rest.fields | {"alias": node.alias} | _expression_fields(node, rest)
        case Table():
            fields = rest.fields | {"alias": node.alias, "sample": node.sample}
            if "column_name_alias" in fields:
                fields["column_name_alias"] = list(node.column_aliases)
            return fields | _table_fields(node, rest)
        case Query():
            ctes = rest.record("cte_map").fields | {"map": node.ctes}
            clauses = {"modifiers": node.modifiers, "cte_map": ctes}
            return rest.fields | clauses | _query_fields(node, rest)
        case nodes.When():
            return rest.fields | {"when_expr": node.condition, "then_expr": node.result}
        case nodes.Replacement():
            return rest.fields | {"value": node.expression}
    return rest.fields


def _subquery_field(query: Query, rest: _Record) -> _Json:
    return {"subquery": rest.record("subquery").fields | {"node": query}}


def _expression_fields(node: Expression, rest: _Record) -> _Json:
    match node:
        case nodes.Column():
            return {"column_names": list(node.names)}
        case nodes.Function() if "arguments" in rest.fields:
            pairs = zip(rest.records("arguments"), node.arguments, strict=True)
            arguments = [wrapper.fields | {"expression": value} for wrapper, value in pairs]
            return {"arguments": arguments, "filter": node.filter}
        case nodes.Function():
            return {"children": node.arguments, "filter": node.filter}
        case nodes.Cast():
            return {"child": node.operand}
        case nodes.BinaryComparison():
            return {"left": node.left, "right": node.right}
        case nodes.Between():
            return {"input": node.operand, "lower": node.lower, "upper": node.upper}
        case nodes.InList() | nodes.AndOr() | nodes.Coalesce():
            return {"children": node.operands}
        case nodes.Not():
            return {"children": [node.operand]}
        case nodes.Case():
            return {"case_checks": node.branches, "else_expr": node.otherwise}
        case nodes.AnySubquery():
            return _subquery_field(node.query, rest) | {"child": node.left}
        case nodes.Subquery():
            return _subquery_field(node.query, rest)
        case nodes.Star():
            return {"replace_list": node.replacements, "expr": node.selector}
    return {}


def _table_fields(node: Table, rest: _Record) -> _Json:
    match node:
        case nodes.NamedTable() if node.path != _path(rest):
            fields: _Json = dict(zip(_PATH_KEYS, ("", "", *node.path)[-3:], strict=True))
            if "qualified_name" in rest.fields:  # DuckDB 2.0 has the name in both forms.
                name = rest.record("qualified_name").fields
                fields["qualified_name"] = name | {"path": list(node.path)}
            return fields
        case nodes.TableFunction():
            return {"function": node.call}
        case nodes.DerivedTable():
            return _subquery_field(node.query, rest)
        case nodes.Values():
            return {"values": node.rows}
        case nodes.Join():
            unless_natural = rest.text("ref_type").replace("NATURAL", "REGULAR")
            return {
                "ref_type": "NATURAL" if node.is_natural else unless_natural,
                "using_columns": list(node.using),
                "left": node.left,
                "right": node.right,
                "condition": node.condition,
            }
        case nodes.Show():
            return {"query": node.query}
    return {}


def _query_fields(node: Query, rest: _Record) -> _Json:
    match node:
        case nodes.Select():
            return {
                "select_list": node.items,
                "from_table": node.source,
                "where_clause": node.where,
                "group_expressions": node.group_by,
                "having": node.having,
                "qualify": node.qualify,
            }
        case nodes.SetOperation() if "children" in rest.fields:  # DuckDB 1.4
            left, right = node.operands
            return {"left": left, "right": right}
        case nodes.SetOperation():
            return {"children": node.operands}
    return {}
