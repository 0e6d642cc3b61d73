"""The reports on frames that are spread over a cluster: hash into buckets, tally each, and merge.

The core does each part, and a partial report is JSON. `_columns/clusters.py` has the steps that an
engine provides.
"""

import json
from collections.abc import Iterable
from functools import partial
from typing import Any

from exactcmp import _native
from exactcmp._columns.any_column import read_column
from exactcmp._columns.clusters import Columns, Engine, Pair
from exactcmp._common.names import Keys, key_names
from exactcmp._tables.gate import Gate
from exactcmp._tables.inputs import Opened, columns_of, read_table
from exactcmp._tables.matching import Matching
from exactcmp._tables.report_types import AuditReport, DiffReport
from exactcmp._tables.sources import describe


def _opened(part: Any, description: str = "") -> Opened:
    return Opened(read_table(part), description)


def _refuse_types(matching: Matching) -> None:
    if matching.types:
        raise ValueError("types is not for frames on a cluster; convert the column there first")


def audit(engine: Engine, frame: Any, matching: Matching) -> AuditReport:
    _refuse_types(matching)
    audited = engine.audited(frame)
    empty = _audit_of(audited.no_rows(), describe(frame))
    total = _merged_audits(empty, audited.summaries(partial(_audit_of_parts, empty)))
    names = list(json.loads(total)["columns"])
    distinct = audited.count_distinct(names, partial(_exact_values, names))
    return AuditReport._of(_native.merge_audits(total, [], distinct))


def _audit_of(part: Any, description: str = "") -> str:
    opened = Opened(read_table(part, numbers_only=True), description)
    return _native.audit(opened, Matching.of(), False)[0]


def _merged_audits(empty: str, audits: Iterable[str]) -> str:
    return _native.merge_audits(empty, audits, None)[0]


def _audit_of_parts(empty: str, parts: Iterable[Any]) -> str:
    return _merged_audits(empty, map(_audit_of, parts))


def _exact_values(names: list[str], part: Any) -> Columns:
    return _native.exact_values(read_table(part, numbers_only=True), names)


def _pair_to_diff(engine: Engine, left: Any, right: Any, on: Keys, matching: Matching) -> Pair:
    _refuse_types(matching)
    if not (keys := key_names(on)):
        raise ValueError(
            "rows on a cluster have no positions to pair them up by; pass the key columns as `on`"
        )
    places = ["the left frame", "the right frame"]
    return engine.pair([left, right], [keys, matching.on_right(keys)], places)


def diff(
    engine: Engine, left: Any, right: Any, on: Keys, gate: Gate, matching: Matching
) -> DiffReport:
    pair = _pair_to_diff(engine, left, right, on, matching)
    heads = map(_opened, pair.no_rows(), map(describe, (left, right)))
    empty = _native.diff(next(heads), next(heads), gate.rules(pair.keys), matching, False)[0]
    tally = partial(_diff_of, pair.keys, gate, matching)
    parts = pair.tallies(tally, partial(_merged_diffs, empty))
    return DiffReport._of(_native.merge_diffs(empty, parts, True))


def _diff_of(keys: list[str], gate: Gate, matching: Matching, left: Any, right: Any) -> str:
    return _native.diff(_opened(left), _opened(right), gate.rules(keys), matching, False)[0]


def _merged_diffs(empty: str, diffs: Iterable[str]) -> str:
    return _native.merge_diffs(empty, diffs, False)[0]


def differences(
    engine: Engine, left: Any, right: Any, on: Keys, gate: Gate, matching: Matching
) -> Any:
    pair = _pair_to_diff(engine, left, right, on, matching)
    work = partial(_differences_of, pair.keys, gate, matching)
    # With no rows, only the columns that one frame lacks are listed. Every bucket repeats those.
    return pair.listed(work, work(*pair.no_rows()))


def _differences_of(
    keys: list[str], gate: Gate, matching: Matching, left: Any, right: Any
) -> Columns:
    return _native.differences(_opened(left), _opened(right), gate.rules(keys), matching)


def recover(engine: Engine, damaged: Any, intact: Any, names: list[str], matching: Matching) -> Any:
    """`names` has the ID column first, and then the other columns that must be equal.

    A first pass over the damaged IDs collects "traces": evidence of how they were damaged. From
    those the core works out "windows": how far a damaged ID can be from its true value. The number
    line is then cut into "cells" that are wide enough for that distance. Each damaged ID goes to
    its own cell, and each intact ID to the one or two cells where a damaged copy of it could be. So
    every damaged ID meets all its candidates in one bucket.
    """
    _refuse_types(matching)
    places = ["the damaged frame", "the intact frame"]
    pair = engine.pair([damaged, intact], [names, matching.on_right(names)], places)
    no_rows = pair.no_rows()
    like = _recovered(pair.keys, matching, None, None, *no_rows)
    ids = read_column(columns_of(no_rows[0])[pair.keys[0]], numbers_only=False)
    is_single = isinstance(ids, _native.Column) and ids.type_name == "Float32"
    windows = _native.damage_windows(pair.summaries_of_ids(_traces_of), is_single)
    near, of_keys = pair.by_cells(partial(_cells, windows)), matching.only(names)
    # Whether a single candidate can be trusted depends on counts over all the rows. So the rows are
    # matched twice: once to count, and once for the result.
    tallies = near.tallies(partial(_recovery_tally, pair.keys, of_keys, windows), None)
    doubts = _native.recovery_doubts(tallies, pair.right_rows())
    return near.extended(partial(_recovered, pair.keys, of_keys, windows, doubts), like)


def _traces_of(ids: Iterable[_native.Column]) -> str:
    return _native.damage_traces(ids)


def _cells(windows: str, which: int, ids: _native.Column) -> _native.PendingColumn:
    return _native.damage_cells(ids, windows, which)


def _recovery_tally(
    names: list[str], matching: Matching, windows: str, damaged: Any, intact: Any
) -> str:
    return _native.recover(_opened(damaged), _opened(intact), names, matching, windows, None)[1]


def _recovered(
    names: list[str],
    matching: Matching,
    windows: str | None,
    doubts: str | None,
    damaged: Any,
    intact: Any,
) -> Columns:
    return _native.recover(_opened(damaged), _opened(intact), names, matching, windows, doubts)[0]
