"""What a watch finds, and how it reads."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias

from exactcmp._common.errors import printable

FindingKind: TypeAlias = Literal["rounded", "miscompared", "suspect_key"]

_HEADLINES = {
    "rounded": "rounded {0:,} {2}{1}",
    "miscompared": "gave {0:,} wrong answer{1}",
    "suspect_key": "met {0:,} float key{1} that several integers round to",
}


class Evidence(NamedTuple):
    """How many values a check found, and one of them in words. A check of types counts none."""

    values: int
    example: str
    #: What was rounded, for the headline: "rounded 2 decimals".
    noun: str = "integer"


@dataclass
class Finding:
    """One line's damage. `values` counts all its repeats, and `example` is from the first.

    A query is checked by its types. There `values` is 0, and `column` is the comparison.
    """

    file: str
    line: int
    source: str
    kind: FindingKind
    operation: str
    column: str | None
    values: int
    example: str
    fix: str
    _noun: str = field(default="integer", repr=False, compare=False)

    def __str__(self) -> str:
        headline, *details = describe(self)
        source = [printable(f"    {self.source}")] if self.source else []
        return "\n".join([f"{printable(self.file)}:{self.line}: {headline}", *source, *details])


def key_of(found: Finding) -> tuple[object, ...]:
    """What the repeats of one finding have in common."""
    return found.file, found.line, found.source, found.kind, found.operation, found.column


def describe(found: Finding) -> list[str]:
    """The headline, the example and the fix, without the place."""
    what = _HEADLINES[found.kind].format(found.values, "s" * (found.values != 1), found._noun)
    what, label = (what, "example") if found.values else ("can round", "why")
    column = "" if found.column is None else f" in {found.column!r}"
    lines = f"{found.kind}: {found.operation} {what}{column}", f"  {label}: {found.example}"
    return [*map(printable, lines), printable(f"  fix: {found.fix}")]


class Findings(list[Finding]):
    """A watch's findings, in order. `unwatched` names what the watch could not see."""

    def __init__(self) -> None:
        super().__init__()
        self.unwatched: list[str] = []
        # The counts for the report's last line, which are set when the watch ends.
        self._totals: Counter[str] = Counter(running=1)

    def to_dict(self) -> dict[str, Any]:
        rows = [{k: v for k, v in vars(found).items() if k != "_noun"} for found in self]
        return {"findings": rows, "unwatched": list(self.unwatched)}

    def __str__(self) -> str:
        totals = self._totals
        adjective = "other " if totals["in_tests"] else "new " if totals["known"] else ""
        text = _counted(len(self), f"{adjective}finding")
        operations = _counted(totals["operations"], "operation")
        if totals["running"]:
            text += " so far"
        elif children := totals["children"]:
            # A child that is killed, or is still running, has not sent its count.
            text += f" in {operations} or more, with {_counted(children, 'child process', 'es')}"
        elif totals["operations"] or totals["known"] or self:
            text += f" in {operations}"
        else:
            text = "nothing was checked: the watch saw no operation of your code"
        if totals["known"]:
            text += f"; {totals['known']:,} known from the baseline"
        gaps = [printable(f"not watched: {gap}") for gap in self.unwatched]
        return "\n\n".join([*map(str, self), "\n".join([*gaps, f"exactcmp: {text}"])])

    __repr__ = __str__


def _counted(count: int, noun: str, ending: str = "s") -> str:
    return f"{count:,} {noun}{ending * (count != 1)}" if count else f"no {noun}{ending}"


class RoundingError(Exception):
    """Raised by `watch(errors="raise")` at the line of a finding, which is its `finding`."""

    def __init__(self, finding: Finding) -> None:
        super().__init__(finding)
        self.finding = finding
