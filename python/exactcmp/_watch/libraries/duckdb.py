"""The watch's hooks on DuckDB.

This loads within `import duckdb`, which a sibling module may be in the middle of. So it imports
those that need DuckDB only inside its checks.
"""

import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from types import FrameType
from typing import Any

from exactcmp._watch.hooks import Hooks, is_outermost, observe
from exactcmp._watch.places import module_of
from exactcmp._watch.queries import report_to_watch
from exactcmp._watch.reporting import caller, note_unwatched
from exactcmp.duckdb._rewrite.database.frames import call_from

_FIX = "run xc.duckdb.rewrite(connection, sql) in its place"
_LAZY = ("sql", "query", "from_query")
_MOST_ROWS = 100


def _check(binder: Any, sql: str, parameters: Any) -> tuple[list[Any], list[ValueError]]:
    from exactcmp.duckdb._rewrite.script import Script

    # An iterator would be spent before the user's own call.
    script = Script(binder, sql, parameters if isinstance(parameters, Sequence | Mapping) else None)
    findings, gaps = [], []
    for statement in script.statements:
        try:
            findings += script.check(statement)
        except ValueError as gap:
            gaps.append(gap)
    return findings, gaps


def _inspect(
    frame: FrameType, name: str, is_method: bool, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> list[ValueError]:
    """Reports the findings, and gives what could not be checked."""
    import duckdb
    from exactcmp.duckdb._rewrite.database.binder import Binder

    if caller() is None:
        return []
    connection = args[0] if is_method else kwargs.get("connection") or duckdb.default_connection()
    sql, values, *_ = (*args[is_method:], None, None)
    sql = kwargs.get("query", sql)
    sql = getattr(sql, "query", sql)
    values = kwargs.get(
        "params" if name in _LAZY else "parameters", None if name in _LAZY else values
    )
    if not isinstance(sql, str):
        return []
    binder = Binder(connection, frame)
    if name in _LAZY:
        try:
            binder.may_read_catalog = binder.is_idle()
        except duckdb.Error as error:
            return [ValueError(error)]
    else:
        # This call is about to close an open result, which would keep the catalog from being read.
        with suppress(duckdb.Error):
            connection.execute("SELECT 1").fetchall()
    findings, gaps = _check(binder, sql, None if name == "executemany" else values)
    if name == "executemany" and gaps and isinstance(values, Sequence):
        results = [_check(binder, sql, row) for row in values[:_MOST_ROWS]]
        findings = [found for some, _ in results for found in some]
        gaps = [gap for _, some in results for gap in some]
        if len(values) > _MOST_ROWS:
            gaps.append(ValueError(f"only the first {_MOST_ROWS} rows of parameters were checked"))
    report_to_watch(findings, _FIX)
    return gaps


def _note(gaps: list[ValueError]) -> None:
    if place := caller():
        for gap in gaps:
            note_unwatched(f"{place.file}:{place.line}: {gap}")


def _hook(hooks: Hooks, name: str, is_method: bool, original: Any) -> Any:
    def watched(*args: Any, **kwargs: Any) -> Any:
        frame, gaps = sys._getframe(1), None
        # DuckDB's own Python code runs again what was checked on its way in.
        if module_of(frame).partition(".")[0] != "duckdb" and is_outermost(None):
            gaps = observe(_inspect, frame, name, is_method, args, kwargs)
        result = call_from(frame, original, *args, **kwargs)
        if gaps:
            observe(_note, gaps)
        return result

    return hooks.disguised(watched, original)


def install(hooks: Hooks) -> None:
    for name in ("execute", "executemany", *_LAZY):
        hooks.replace("duckdb.DuckDBPyConnection", name, partial(_hook, hooks, name, True))
        hooks.replace("duckdb", name, partial(_hook, hooks, name, False))
