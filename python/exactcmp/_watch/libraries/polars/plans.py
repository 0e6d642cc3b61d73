"""Asks a lazy query for types and rows, but never repeats a callback, a random step or a stream."""

import _thread
import inspect
import os
import re
import sys
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from queue import SimpleQueue

import polars as pl

from exactcmp._watch.queries import Stored
from exactcmp._watch.values import Parts

_OWNERS = [type(getattr(pl.col(""), it)) for it in ("arr", "dt", "list", "name", "str", "struct")]
_OWNERS += [pl, pl.Expr, pl.selectors]  # type: ignore[list-item]
# The words of a plan that are not Polars' name for a function, and are known to be harmless.
_HARMLESS = (
    "all_ignore_nulls any_ignore_nulls as_struct clip_max clip_min col concat_expr length negate "
    "concat_horizontal fill_null_with_strategy otherwise sorted strict_cast then Some UTC "
    "AGGREGATE ANTI ASOF BY CACHE COLUMNS CROSS DF END ESTIMATED EXPLODE FILTER FROM FULL GATHER "
    "HCONCAT INDEX INNER JOIN LEFT MERGE MERGE_SORTED ON PLAN PROJECT RIGHT ROW ROWS SCAN SELECT "
    "SEMI SLICE SORT SORTED UNION UNIQUE UNNEST UNPIVOT WITH_COLUMNS"
)


class UnrepeatableError(Exception):
    """A check would have to run something that the program must run only once."""


@cache
def _is_harmless(word: str) -> bool:
    """A function is, if Polars has it, and has it nowhere with a seed or a callback."""
    members = [vars(it).get(name) for it in _OWNERS for name in (word, f"{word}_")]
    found = [it for it in members if inspect.isfunction(it) or inspect.isclass(it)]
    has_effect = any(re.search("seed|Callable", str(inspect.signature(it))) for it in found)
    return (bool(found) and not has_effect) or word in _HARMLESS.split()


def require_repeatable(text: str) -> None:
    """Takes the text of a plan or an expression. What is not known to be harmless is refused."""
    scans = re.findall(r"SCAN \[(.*?)(?:, \.\.\. \d+ other sources)?\]\n", text)
    paths = [it for scan in scans for it in scan.split(", ") if not it.endswith(" in-mem bytes")]
    text = re.sub(r'"(?:[^"\\\n]|\\.)*"|(?<=SCAN) \[.*|Series\[.*?\]', "", text)
    words = re.findall(r"[\w:]+(?=\()|\b[A-Z][A-Z_]+\b", text)
    if not (all(map(os.path.isfile, paths)) and all(map(_is_harmless, words))):
        raise UnrepeatableError


def _explain(frame: pl.LazyFrame) -> str:
    """The plan's text. Polars may call a callback to learn a type, and that is refused.

    A profile function stops any Python code before it starts. It is set in a thread of its own,
    where it displaces none of the program's.
    """
    describe, outcome = frame._ldf.describe_plan, SimpleQueue[str | BaseException]()

    def refuse(_: object, event: str, __: object) -> None:
        if event == "call":
            outcome.put(UnrepeatableError())
            raise UnrepeatableError

    def work() -> None:
        sys.setprofile(refuse)
        try:
            outcome.put(describe())
        except BaseException as error:
            outcome.put(error)

    _thread.start_new_thread(work, ())
    if not isinstance(text := outcome.get(), str):
        raise text
    return text


def collect(query: pl.LazyFrame) -> pl.DataFrame:
    require_repeatable(_explain(query))
    return query.collect()


class Earlier(Stored):
    """A lazy frame that was made out of the watch's sight, as a source for the search by values."""

    def __init__(self, frame: pl.LazyFrame) -> None:
        self._frame, self.is_unreadable = frame.clone(), False

    def parts(self, purpose: str) -> Parts:
        """A frame with no steps yet has its data in memory. Any other is not computed."""
        if purpose != "source":
            return ()
        self.is_unreadable = True
        with suppress(UnrepeatableError):
            self.is_unreadable = not _explain(self._frame).startswith("DF ")
        return () if self.is_unreadable else [(None, self._frame.collect())]


@dataclass(eq=False)
class Plan:
    frame: pl.LazyFrame
    is_costly: bool = False
    #: The plans whose values this one only picks or repeats, except in the `written` columns.
    inputs: tuple["Plan", ...] = ()
    written: pl.LazyFrame | None = None
    #: An eager frame, whose columns can be scanned with no query.
    data: pl.DataFrame | None = None

    def origin(self, column: str) -> "Plan":
        """The plan before the joins and sorts. If no value is large there, none is after them."""
        found = plan = self
        while plan.written is None or column not in plan.written.collect_schema():
            if not (holders := [it for it in plan.inputs if column in it.frame.collect_schema()]):
                break
            found, plan = holders[0] if plan.is_costly else found, holders[0]
        return found

    @cached_property
    def _plain_frame(self) -> pl.LazyFrame:
        """The frame, once it is known that no callback is needed to tell its types."""
        if self.data is None:
            _explain(self.frame)
        return self.frame

    def types(self, expression: pl.Expr | None = None) -> pl.Schema:
        require_repeatable(str(expression))
        frame = self._plain_frame
        return (frame if expression is None else frame.select(expression)).collect_schema()
