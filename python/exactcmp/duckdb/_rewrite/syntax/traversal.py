"""Walks, copies and edits trees of nodes."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import fields
from typing import TypeVar

from exactcmp.duckdb._rewrite.syntax.nodes import Annotations, Cte, Expression, Node, Query, expect

_N = TypeVar("_N", bound=Node)


class _SyntaxFields(dict[type[Node], tuple[str, ...]]):
    """For each class, the fields that may hold children. They are derived, so none is forgotten."""

    def __missing__(self, kind: type[Node]) -> tuple[str, ...]:
        skipped = {"opaque", *(field.name for field in fields(Annotations))}
        self[kind] = tuple(field.name for field in fields(kind) if field.name not in skipped)
        return self[kind]


_SYNTAX_FIELDS = _SyntaxFields()


def children(node: Node) -> list[Node]:
    found: list[Node] = []
    for name in _SYNTAX_FIELDS[type(node)]:
        value = getattr(node, name)
        if isinstance(value, list):
            found += value
        elif isinstance(value, Node):
            found.append(value)
    return found


def replace_children(node: Node, replace: Callable[[Node], Node]) -> None:
    """Puts `replace(child)` in the place of each of the node's direct children."""
    for name in _SYNTAX_FIELDS[type(node)]:
        value = getattr(node, name)
        if isinstance(value, list):
            setattr(node, name, list(map(replace, value)))
        elif isinstance(value, Node):
            setattr(node, name, replace(value))


def walk(*roots: Node | None) -> Iterator[Node]:
    """Each node of the trees, parents before their children."""
    waiting = [root for root in reversed(roots) if root is not None]
    while waiting:
        node = waiting.pop()
        yield node
        waiting += reversed(children(node))


def find_all(root: Node, kind: type[_N]) -> Iterator[_N]:
    return (node for node in walk(root) if isinstance(node, kind))


def walk_scope(root: Node) -> Iterator[Node]:
    """Like `walk`, but leaves out subqueries and CTEs, which resolve names in their own scope."""
    waiting = [root]
    while waiting:
        node = waiting.pop()
        yield node
        waiting += (c for c in reversed(children(node)) if not isinstance(c, Query | Cte))


def contains(root: Node, *kinds: type[Node]) -> bool:
    """Whether the tree has a node of one of these classes, outside its subqueries."""
    return any(isinstance(node, kinds) for node in walk_scope(root))


def has_changes(root: Node) -> bool:
    return any(node.is_changed for node in walk(root))


def positions(root: Node) -> Iterable[int]:
    return (node.position for node in walk(root) if node.position is not None)


def start_of(root: Node) -> int | None:
    """Where the tree starts in the user's text. An operator's own position is not its start."""
    return min(positions(root), default=None)


def shallow_copy(node: _N) -> _N:
    """A new node that shares its children with `node`. It is a faster `copy.copy`."""
    copy = object.__new__(type(node))
    copy.__dict__ = node.__dict__.copy()
    return copy


def deep_copy(root: _N) -> _N:
    copy = shallow_copy(root)
    replace_children(copy, deep_copy)
    return copy


def transform(root: Node, rule: Callable[[Node], Node]) -> Node:
    """Replaces each node by `rule(node)`, children before their parents, and returns the new root.

    The tree is edited in place. What the rule returns is not visited again.
    """

    def visit(node: Node) -> Node:
        replace_children(node, visit)
        return rule(node)

    return visit(root)


def transform_query(query: Query, rule: Callable[[Node], Node]) -> Query:
    return expect(transform(query, rule), Query)


def copy_with(query: Query, edits: Iterable[tuple[Node, Callable[[Node], Node]]]) -> Query:
    """A deep copy, in which the copy of each node in `edits` is passed through its functions."""
    by_node: dict[Node, list[Callable[[Node], Node]]] = {}
    for node, edit in edits:
        by_node.setdefault(node, []).append(edit)

    def visit(node: Node) -> Node:
        copy = shallow_copy(node)
        replace_children(copy, visit)
        for edit in by_node.get(node, ()):
            copy = rewritten(copy, edit(copy))
        return copy

    return expect(visit(query), Query)


def in_place_of(old: Node, new: _N) -> _N:
    """A copy of `new` that can take the place of `old`: it has its position and its column name."""
    new = shallow_copy(new)
    if old.position is not None:
        new.position = old.position
    if isinstance(old, Expression) and isinstance(new, Expression):
        new.alias, new.as_parsed = old.alias, old.as_parsed or new.as_parsed
    if old.stands_for is not None:
        new.stands_for = None
    return new


def rewritten(old: Node, new: _N) -> _N:
    """`in_place_of`, for a replacement that belongs in the rewritten SQL."""
    new = in_place_of(old, new)
    new.is_changed = True
    return new


def substituted(old: Node, new: _N) -> _N:
    """`in_place_of`, for a replacement that only serves the analysis. `restore` undoes it."""
    new = in_place_of(old, new)
    if old.stands_for is None:
        new.stands_for = old
    return new


def restore(node: Node) -> Node:
    """Undoes each substitution within which nothing was rewritten, and returns the new root."""
    if node.stands_for is not None and not has_changes(node):
        node = in_place_of(node, deep_copy(node.stands_for))
    replace_children(node, restore)
    return node
