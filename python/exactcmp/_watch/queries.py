"""What the watch's checks of DuckDB and Spark have in common."""

import re
import sys
from collections.abc import Iterable
from typing import Any

from exactcmp import _native
from exactcmp._common.query_findings import QueryFinding, reason_of
from exactcmp._watch.findings import Evidence
from exactcmp._watch.operation import Operation
from exactcmp._watch.places import place_at
from exactcmp._watch.values import Parts

_EXACT_TYPE = re.compile(r"(?i)\b(?:u?(?:big|huge)int\b|decimal\(\d+, ?(\d+)\))")
_FLOAT_TYPE = re.compile(r"(?i)\b(double|float)\b")


class Stored:
    """Data within an engine, as a source for the search by values. A subclass may read it."""

    is_unreadable = True

    def parts(self, purpose: str) -> Parts:
        return ()


def report_comparisons(operation: Operation, findings: Iterable[QueryFinding], fix: str) -> None:
    """Reports each at its own file and line, or else at the operation's.

    Conversions are left to the search by values, which can tell whether anything was lost.
    """
    for found in (it for it in findings if not it.is_conversion):
        place = place_at(found.file, found.line) if found.file and found.line else operation.place
        if place:
            evidence = Evidence(0, reason_of(found))
            operation.report("miscompared", evidence, fix, found.text, found.operation, place)


def check_hand_over(operation: Operation, result: Any, columns: list[Any], fix: str) -> None:
    """Reports the integer and decimal columns that came as floats which may not hold them.

    A float may stand for several numbers if its neighbour is further away than the column's step.
    But a small one that prints in 15 digits, such as a price in a DECIMAL(38, 18), counts as exact.
    """
    np = sys.modules["numpy"]
    for (name, column), description in zip(result.items(), columns, strict=True):
        scales = _EXACT_TYPE.findall(sql_type := str(description[1]))
        if not scales or _FLOAT_TYPE.search(sql_type) or column.dtype.kind not in "fO":
            continue
        floats = column if column.dtype.kind == "f" else _native.Numbers(column, True).floats()
        floats = np.ma.masked_invalid(floats).compressed()
        step = 10.0 ** -max(int(scale or 0) for scale in scales)
        for value in map(float, floats[np.spacing(abs(floats)) > step]):
            if abs(value) >= 2**53 or float(f"{value:.15g}") != value:
                why = f"its type is {sql_type}, and several such numbers become {value!r}"
                operation.report("rounded", Evidence(0, why), fix, name)
                break
