"""Follows Polars' expressions and lazy queries from the line that writes them to their run.

Each carries what is known of it in a weak table, from operation to operation. A DataFrame's
expressions are checked at once. A LazyFrame's checks wait until it is about to run.
"""

import weakref
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import polars as pl

from exactcmp._watch.libraries.comparisons.questions import WORDS
from exactcmp._watch.libraries.polars.plans import Earlier, Plan, UnrepeatableError
from exactcmp._watch.libraries.polars.queries import Run
from exactcmp._watch.libraries.polars.sites import Site, sites_in
from exactcmp._watch.operation import Operation, Sequel
from exactcmp._watch.origins import ORIGINS, Origin, set_origin
from exactcmp._watch.places import Place
from exactcmp._watch.reporting import note_unwatched
from exactcmp._watch.tracing import GATHERING
from exactcmp._watch.values import package_of

_WRITING = {*WORDS, *WORDS.values(), "eq_missing", "ne_missing", "is_between", "is_in"}
_WRITING |= {"search_sorted", "cast", "fill_null", "coalesce", "then", "otherwise"}
_ADDING = {"with_columns", "with_columns_seq"}
_EVALUATING = {*_ADDING, "select", "select_seq", "filter", "remove", "sort", "group_by", "agg"}
_EVALUATING |= {"join"}
_COSTLY = {"join", "sort", "unique"}
_PICKING = {*_COSTLY, "filter", "remove", "drop", "drop_nulls", "head", "tail", "limit", "slice"}
# Other joins may fill the left's key with the right's.
_PLAIN_JOINS = ("inner", "left", "semi", "anti", "cross")
_RETYPING = {"cast": "cast", "fill_null": "fill_null", "concat": "concat", "union": "concat"}
_PASS_A_LIST = "pass a list to check it"
_RUNNING = ("collect", "sink_", "execute", "profile")
_CHECKED = {*_WRITING, *_EVALUATING, *_PICKING, *_RETYPING}
_EAGER: dict[type, set[str]] = {pl.Series: set(), pl.DataFrame: {*_EVALUATING, *_RETYPING}}


@dataclass(eq=False)
class _Check:
    method: Callable[..., None]
    arguments: tuple[Any, ...]
    place: Place | None


class _Known(NamedTuple):
    #: Where each site of an expression was written, by its text.
    lines: dict[str, Place | None]
    #: The checks that wait for a lazy query to run, in order.
    checks: dict[_Check, None]
    plan: Plan | None = None


# By the value's `id`. The weak reference removes the entry.
_KNOWN: dict[int, tuple[object, _Known]] = {}


def _flat(*arguments: Any) -> Iterator[Any]:
    """The arguments, with the items in place of a list. A long list of numbers is passed over."""
    for each in arguments:
        if type(each) not in (list, tuple):
            yield each
        elif len(each) < 1000 or package_of(type(each[0])) == "polars":
            yield from each


def _plan_of(value: Any) -> Plan:
    """It has a clone of the frame, so that the table keeps none of the user's objects alive."""
    if (entry := _KNOWN.get(id(value))) and entry[1].plan:
        return entry[1].plan
    if isinstance(value, pl.LazyFrame):
        return Plan(value.clone())
    data = value if isinstance(value, pl.DataFrame) else vars(value).get("df", pl.DataFrame())
    return Plan(data.lazy(), data=data)


def _run(operation: Operation, checks: dict[_Check, None]) -> None:
    run = Run(operation)
    for check in checks:
        try:
            check.method(run, *check.arguments, check.place)
        except (UnrepeatableError, pl.exceptions.PolarsError) as error:
            # If the user's query is at fault, it will say so itself.
            why = f"a check of the query met a {type(error).__name__}"
            if isinstance(error, UnrepeatableError):
                why = "its input may be random, a stream or Python code, so it was not run again"
            if place := check.place:
                note_unwatched(f"{place.file}:{place.line}: {why}")


def _sites(operation: Operation) -> Iterator[tuple[Plan, Site]]:
    name, args, kwargs = operation.name, operation.args, operation.kwargs
    given = [(args[0], [*args[1:], *kwargs.values()])] if args else []
    if operation.function is pl.select:
        given = [(pl.LazyFrame(), [*args, *kwargs.values()])]
    elif name == "join":
        on, other = operation.argument(2, "on"), operation.argument(1, "other")
        given = [(args[0], [on, kwargs.get("left_on")]), (other, [on, kwargs.get("right_on")])]
    elif name in ("filter", "remove"):
        equal = [pl.col(key) == it for key, it in kwargs.items() if it is not None]
        given = [(args[0], [*args[1:], *equal])]
    for frame, arguments in given:
        for each in _flat(*arguments):
            if isinstance(each, pl.Expr):
                yield from ((_plan_of(frame), it) for it in sites_in(each, name == "agg"))


def _next_plan(operation: Operation, result: Any, given: list[Any]) -> Plan:
    name, frames = operation.name, [it for it in given if isinstance(it, pl.LazyFrame)]
    if not isinstance(result, pl.LazyFrame):
        return _plan_of(given[0])
    plan = Plan(result.clone(), name in _COSTLY)
    if name in _ADDING and all(isinstance(it, pl.Expr) for it in given[1:]):
        plan.written = frames[0].select(*operation.args[1:], **operation.kwargs)
    is_plain = name != "join" or operation.argument(3, "how", default="inner") in _PLAIN_JOINS
    if plan.written is not None or (name in _PICKING and is_plain):
        plan.inputs = tuple(map(_plan_of, frames))
    return plan


def _follow(operation: Operation, given: list[Any], known: _Known, result: Any) -> None:
    name, (lines, checks, _), plan = operation.name, known, None
    module = type(result).__module__.removeprefix("polars.").partition(".")[0]
    if module not in ("expr", "lazyframe", "dataframe") or any(result is it for it in given):
        return
    is_lazy = module == "lazyframe"
    if isinstance(result, pl.Expr) and name in _WRITING:
        lines[str(result)] = operation.place
    elif name in _EVALUATING and module != "expr":
        for source, site in _sites(operation):
            place = lines.get(str(site.node), operation.place)
            checks[_Check(Run.site, (source, site), place)] = None
    if is_lazy:
        lines, plan = {}, _next_plan(operation, result, given)
    is_strict = _RETYPING.get(name) == "concat" and "relaxed" not in operation.kwargs.get("how", "")
    for each in given if name in _RETYPING and not is_strict else ():
        if isinstance(each, pl.LazyFrame | pl.DataFrame):
            step = _RETYPING[name], _plan_of(each), plan or _plan_of(result)
            checks[_Check(Run.retyped, step, operation.place)] = None
    if name in _EVALUATING and any(isinstance(it, Iterator) for it in given):
        operation.note_unwatched(f"{name} used up an iterator; {_PASS_A_LIST}")
    if module == "dataframe":
        _run(operation, checks)
    else:
        reference = weakref.ref(result, partial(_KNOWN.pop, id(result)))
        _KNOWN[id(result)] = reference, _Known(lines, checks, plan)


def _follow_gathered(operation: Operation, result: Any) -> None:
    """Follows a `concat` of an iterator, once Polars has handed over the frames that it drew."""
    if not operation.is_handed_over:
        return operation.note_unwatched(f"{operation.name} used up an iterator; {_PASS_A_LIST}")
    operation.kwargs.pop("items", None)
    operation.args = (operation.sources[-1],)
    operation.is_handed_over = False
    if sequel := observe(operation):
        sequel(result)


def observe(operation: Operation) -> Sequel | None:
    name, args, kwargs = operation.name, operation.args, operation.kwargs
    if args and type(args[0]) in _EAGER and name not in _EAGER[type(args[0])]:
        return None
    if operation.module == GATHERING and isinstance(operation.argument(0, "items"), Iterator):
        return partial(_follow_gathered, operation)
    given = list(_flat(*args, *kwargs.values()))
    for each in given:
        if type(each) is pl.LazyFrame and id(each) not in ORIGINS:
            set_origin(each, Origin("polars.lazy", data=(Earlier(each),)))
    entries = [entry[1] for it in given if (entry := _KNOWN.get(id(it)))]
    if name == "pipe" or not (entries or name in _CHECKED):
        return None
    known = _Known({}, {})
    for each in entries:
        known.lines.update(each.lines)
        known.checks.update(each.checks)
    if name.startswith(_RUNNING) and name != "collect_schema" and not kwargs.get("lazy"):
        # The checks come first, since the query may overwrite the file that it scans.
        _run(operation, known.checks)
        return None
    return partial(_follow, operation, given, known)
