"""Hooks on frames. A DataFrame is checked at once; a LazyFrame carries its checks until it runs."""

import inspect
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, TypeAlias

import polars as pl
from polars.dataframe.group_by import GroupBy
from polars.expr.whenthen import ChainedThen, ChainedWhen, Then, When
from polars.lazyframe.group_by import LazyGroupBy

from exactcmp._watch.hooks import Hooks, listed
from exactcmp._watch.libraries.polars import origins, queries
from exactcmp._watch.libraries.polars.sites import sites_in
from exactcmp._watch.places import Place, caller
from exactcmp._watch.reporting import note_unwatched

Check: TypeAlias = tuple[Callable[[queries.Run], None], Place]
# The line at which each expression was last written, by its text.
Lines: TypeAlias = dict[str, Place | None]

# Attributes of a lazy object. Polars pickles only the plan, and they go when the object does.
_CHECKS, _FRAME = "_exactcmp_checks", "_exactcmp_frame"
_FILTERING = ("filter", "remove")
_SELECTING = ("select", "select_seq", "with_columns", "with_columns_seq", "sort", "group_by")
_RETYPING = ("cast", "fill_null")
_COMPARING = ("eq", "ne", "lt", "le", "gt", "ge")
_WRITING = {
    pl.Expr: (
        *_COMPARING,
        *(f"__{name}__" for name in _COMPARING),
        *("cast", "fill_null", "is_between", "is_in", "search_sorted"),
    ),
    When: ("then",),
    ChainedWhen: ("then",),
    Then: ("otherwise",),
    ChainedThen: ("otherwise",),
}


def _among(arguments: Iterable[Any], cls: Any) -> Iterator[Any]:
    """The arguments of a class, also from lists. An iterator is the user's to consume."""
    for argument in arguments:
        for each in argument if isinstance(argument, list | tuple) else (argument,):
            if isinstance(each, cls):
                yield each


def _carried(arguments: Iterable[Any]) -> dict[Check, None]:
    lazy = _among(arguments, pl.LazyFrame | LazyGroupBy)
    return {check: None for each in lazy for check in vars(each).get(_CHECKS, ())}


def _run(checks: Iterable[Check]) -> None:
    known: dict[tuple[int, str, int], bool] = {}
    for check, place in checks:
        try:
            check(queries.Run(place, known))
        except pl.exceptions.PolarsError as error:
            # The other checks still stand. If the user's query is at fault, it will say so itself.
            cause = type(error).__name__
            note_unwatched(f"{place.file}:{place.line}: a check of the query met a {cause}")


def _settle(result: Any, arguments: Iterable[Any], new: Iterable[Check] = ()) -> None:
    """Passes the checks on to a result that is still lazy, and otherwise runs them."""
    checks = _carried(arguments) | dict.fromkeys(new)
    if not isinstance(result, pl.LazyFrame | LazyGroupBy):
        _run(checks)
    elif checks:
        vars(result)[_CHECKS] = checks


def _site_checks(
    lines: Lines, frame: Any, arguments: Iterable[Any], is_grouped: bool = False
) -> Iterator[Check]:
    for expression in _among(arguments, pl.Expr):
        for site in sites_in(expression, is_grouped):
            if (here := caller()) and (place := lines.get(str(site.node), here)):
                yield partial(queries.check_site, frame.lazy(), site), place


def _derived(result: Any, /, *args: Any, **kwargs: Any) -> None:
    if isinstance(result, pl.LazyFrame | LazyGroupBy):
        _settle(result, (*args, *kwargs.values()))
    if isinstance(result, LazyGroupBy):
        vars(result)[_FRAME] = vars(args[0]).get(_FRAME, args[0])


def _stepped(name: str, result: Any, /, *args: Any, **kwargs: Any) -> None:
    _derived(result, *args, **kwargs)
    origins.record(name, result, *args, **kwargs)


def _evaluated(lines: Lines, name: str, result: Any, frame: Any, /, *args: Any, **kw: Any) -> None:
    arguments = [*args, *kw.values()]
    if name in _FILTERING:
        arguments = [*args, *(pl.col(column) == value for column, value in kw.items())]
    _stepped(name, result, frame, *args, **kw)
    _settle(result, [frame], _site_checks(lines, frame, arguments))


def _selected(lines: Lines, result: Any, /, *args: Any, **kwargs: Any) -> None:
    _settle(result, [], _site_checks(lines, pl.LazyFrame(), (*args, *kwargs.values())))


def _aggregated(lines: Lines, result: Any, groups: Any, /, *args: Any, **kwargs: Any) -> None:
    frame = groups.df if isinstance(groups, GroupBy) else vars(groups).get(_FRAME)
    arguments = [] if frame is None else [*args, *kwargs.values()]
    _settle(result, [groups], _site_checks(lines, frame, arguments, is_grouped=True))


def _joined(lines: Lines, result: Any, left: Any, /, other: Any, *args: Any, **kwargs: Any) -> None:
    on = args[0] if args else kwargs.get("on")
    new = [
        *_site_checks(lines, left, [on, kwargs.get("left_on")]),
        *_site_checks(lines, other, [on, kwargs.get("right_on")]),
    ]
    origins.record("join", result, left, other, *args, **kwargs)
    _settle(result, [left, other], new)


def _retype_checks(operation: str, frames: Iterable[Any], result: Any) -> Iterator[Check]:
    if place := caller():
        for frame in frames:
            yield partial(queries.check_retyped, operation, frame.lazy(), result.lazy()), place


def _retyped(operation: str, result: Any, frame: Any, /, *args: Any, **kwargs: Any) -> None:
    _settle(result, [frame], _retype_checks(operation, [frame], result))


def _concatenated(result: Any, items: Any, *, how: str = "vertical", **options: Any) -> None:
    frames = _among([items], pl.DataFrame | pl.LazyFrame) if how.endswith("_relaxed") else ()
    _settle(result, [items], _retype_checks("concat", frames, result))


def _running(*args: Any, **kwargs: Any) -> None:
    """Comes before the query, which may overwrite the file that it scans."""
    _run(_carried((*args, *kwargs.values())))


def _written(lines: Lines, result: pl.Expr, /, *args: Any, **kwargs: Any) -> None:
    lines[str(result)] = caller()


def install(hooks: Hooks) -> None:
    lines: Lines = {}
    hooks.on_undo(lines.clear)
    for owner, names in _WRITING.items():
        for name in names:
            hooks.wrap(owner, name, partial(_written, lines))

    special: dict[str, Callable[..., None]] = {
        **{name: partial(_evaluated, lines, name) for name in _FILTERING + _SELECTING},
        **{name: partial(_retyped, name) for name in _RETYPING},
        "join": partial(_joined, lines),
    }
    for name, check in special.items():
        hooks.wrap(pl.DataFrame, name, check)
        hooks.wrap(pl.LazyFrame, name, check)
    hooks.wrap(GroupBy, "agg", partial(_aggregated, lines))
    hooks.wrap(LazyGroupBy, "agg", partial(_aggregated, lines))
    hooks.wrap(pl, "select", partial(_selected, lines))
    for name in ("concat", "union"):
        hooks.wrap(pl, name, _concatenated, prepare=listed)

    for name in ("collect_all", "collect_all_async"):
        hooks.wrap(pl, name, _derived, before=_running)
    for cls in (pl.LazyFrame, LazyGroupBy):
        for name, member in list(vars(cls).items()):
            # What `pipe` gives comes from the user's own calls, which have passed the checks on.
            if not inspect.isfunction(member) or name in (
                *special,
                "agg",
                "pipe",
                "collect_schema",
            ):
                continue
            if name.startswith(("collect", "sink_", "execute", "profile")):
                hooks.wrap(cls, name, _derived, before=_running)
            elif name in ("__getitem__", "__copy__", "__deepcopy__") or not name.startswith("_"):
                hooks.wrap(cls, name, partial(_stepped, name))
