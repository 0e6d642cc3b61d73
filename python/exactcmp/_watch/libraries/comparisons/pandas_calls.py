"""The calls in which pandas finds the operands itself: by a label, or in the text of a query."""

import ast
import inspect
import operator
import sys
from collections import ChainMap
from collections.abc import Iterator, Mapping
from functools import cache, partial
from typing import Any

from exactcmp._watch.libraries.comparisons.checks import check, reaches
from exactcmp._watch.libraries.comparisons.frames import as_keys, is_frame, is_pandas
from exactcmp._watch.libraries.comparisons.questions import WORDS, Question, float_bits, types_of
from exactcmp._watch.operation import Operation

_SYMBOLS: dict[type, str] = {ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<="}
_SYMBOLS |= {ast.Gt: ">", ast.GtE: ">=", ast.In: "isin", ast.NotIn: "isin"}
# The syntax that can be worked out again with no call of a function.
_ARITHMETIC = (ast.Name, ast.Constant, ast.List, ast.Tuple, ast.Attribute, ast.BinOp, ast.UnaryOp)
_ARITHMETIC += (ast.operator, ast.unaryop, ast.Load)  # type: ignore[assignment]
# pandas' parser puts this in place of "@".
_VARIABLE = "__pd_eval_local_"
_signature = cache(inspect.signature)


def _keys(frame: Any, keys: Any) -> list[tuple[object, Any]]:
    """Each key's name and values. With no keys given, they are the levels of the index."""
    if keys is None:
        levels = map(frame.index.get_level_values, range(frame.index.nlevels))
        return [(it.name, it._values) for it in levels]
    return [
        (None, getattr(key, "_values", key))
        if hasattr(key, "shape") and key.shape
        else (key, frame._get_label_or_level_values(key))
        for key in (keys if isinstance(keys, list | tuple) else [keys])
    ]


def _pairs(left: list[Any], right: list[Any], indexes: tuple[Any, Any] | None) -> list[Any]:
    """The rows that pandas pairs, by the function that it uses itself."""
    pd, np = sys.modules["pandas"], sys.modules["numpy"]
    if indexes and len(left) == 1:
        _, *rows = indexes[0].join(indexes[1], how="inner", return_indexers=True)
    else:
        rows = pd.core.reshape.merge.get_join_indexers(left, right, sort=False, how="inner")
    sizes = len(left[0]), len(right[0])
    return [np.arange(size) if it is None else it for it, size in zip(rows, sizes, strict=True)]


def merge(operation: Operation, left: Any, others: Any) -> None:
    given = _signature(operation.function).bind(*operation.args, **operation.kwargs).arguments
    on, is_join = given.get("on"), operation.name == "join"
    if given.get("how") == "cross":
        return
    for right in filter(is_pandas, others if isinstance(others, list | tuple) else [others]):
        right = right if is_frame(right) else right.to_frame()
        keys = (on, None if is_join else on)
        if on is None and not is_join:
            keys = given.get("left_on"), given.get("right_on")
            if keys[0] is keys[1] is None and not given.get("left_index"):
                keys = (list(left.columns.intersection(right.columns)),) * 2
        if is_join and on is None and left.index.nlevels + right.index.nlevels > 2:
            keys = ([it for it in left.index.names if it and it in right.index.names],) * 2
        named, theirs = _keys(left, keys[0]), [it for _, it in _keys(right, keys[1])]
        indexes = (left.index, right.index) if keys[0] is keys[1] is None else None
        pairs = partial(_pairs, [it for _, it in named], theirs, indexes)
        for (name, a), b in zip(named, theirs, strict=False):
            check(operation, Question("join", (as_keys(a), as_keys(b)), pairs), name)


def look_up(operation: Operation, result: Any) -> None:
    """The index is not scanned, since a look-up may be one of many."""
    indexer, key = operation.args[0], operation.argument(1)
    if not type(indexer).__name__.endswith("Indexer") or getattr(indexer, "axis", False):
        return
    index, key = indexer.obj.index, key[0] if type(key) is tuple and key else key
    own, others = types_of(key), types_of(index)
    if not (own and others and (bits := float_bits(*own, *others)) and reaches(key, bits)):
        return
    is_many = hasattr(key, "__len__")
    rows = index.get_indexer_for(key) if is_many else index.get_loc(key)
    labels, keys = (
        index[[rows] if types_of(rows) and not is_many else rows],
        key if is_many else [key],
    )
    # Every key was found, and every label was asked for. The longer side has a row for each pair.
    operands = (labels, keys) if len(labels) > len(keys) else (keys, labels)
    fix = "use frame[xc.isin(frame.index, keys)]"
    check(operation, Question("isin", operands, True), index.name, fix=fix)


def _comparisons(tree: ast.AST) -> Iterator[tuple[str, list[ast.expr]]]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Compare):
            for op, a, b in zip(node.ops, [node.left, *node.comparators], node.comparators):  # noqa: B905
                yield _SYMBOLS[type(op)], [a, b]
        elif isinstance(node, ast.Call) and getattr(node.func, "attr", "") in ("isin", "between"):
            method: Any = node.func
            yield method.attr, [method.value, *node.args]


def _value(node: ast.expr, names: Mapping[str, Any]) -> Any:
    """`...` if working it out could run the user's code."""
    parts = list(ast.walk(node))
    used = {it.id: names.get(it.id) for it in parts if isinstance(it, ast.Name)}
    used = {name: list(it) if type(it) is set else it for name, it in used.items()}
    is_known = all(types_of(it) or is_frame(it) for it in used.values())
    if not (is_known and all(isinstance(it, _ARITHMETIC) for it in parts)):
        return ... if len(parts) > 2 else None
    with sys.modules["numpy"].errstate(all="ignore"):
        return eval(compile(ast.Expression(node), "<query>", "eval"), {}, used)


def query(operation: Operation) -> None:
    """Repeats a query's comparisons. That comes first, since the query may change the frame."""
    frame, text = operation.argument(0), operation.argument(1, "expr")
    if not (is_pandas(frame) and is_frame(frame) and type(text) is str):
        return
    scope, pd = operation.frame, sys.modules["pandas"]
    variables = ChainMap(
        operation.kwargs.get("local_dict") or scope.f_locals,
        operation.kwargs.get("global_dict") or scope.f_globals,
    )
    try:
        trees = [
            ast.parse(pd.core.computation.expr._preparse(it.strip())) for it in text.split("\n")
        ]
    except SyntaxError:
        return
    names = frame._get_index_resolvers() | frame._get_cleaned_column_resolvers()
    names |= {_VARIABLE + it: variables[it] for it in variables if f"@{it}" in text}
    for kind, nodes in (it for tree in trees for it in _comparisons(tree)):
        operands = [_value(it, names) for it in nodes]
        if any(it is ... for it in operands):
            if any(types_of(it) and reaches(it, 64) for it in operands):
                operation.note_unwatched("a query compared large numbers with a function's result")
        elif all(map(types_of, operands)):
            if kind == "isin" or (kind in ("==", "!=") and {list, tuple} & {*map(type, operands)}):
                kind, operands = "isin", operands if is_pandas(operands[0]) else operands[::-1]
            owner = operator if kind in WORDS else pd.Series
            answer = partial(getattr(owner, WORDS.get(kind, kind)), *operands)
            option = "both" if kind == "between" else None
            check(operation, Question(kind, tuple(operands), answer, option))
