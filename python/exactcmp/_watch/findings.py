"""What a watch finds, and how it reads."""

from dataclasses import asdict, dataclass
from typing import Any, Literal, NamedTuple, TypeAlias

from exactcmp._common.errors import printable

FindingKind: TypeAlias = Literal["rounded", "miscompared", "suspect_key"]

_HEADLINES = {
    "rounded": "rounded {} integer{}",
    "miscompared": "gave {} wrong answer{}",
    "suspect_key": "matched {} float key{} that several integers round to",
}


class Evidence(NamedTuple):
    """How many values a check found, and one of them in words. A check of types counts none."""

    values: int
    example: str
    #: Whether the integers have one of 2^63 or more, and one that no 64-bit type holds.
    needs_unsigned: bool = False
    needs_wide: bool = False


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

    def __str__(self) -> str:
        what = _HEADLINES[self.kind].format(f"{self.values:,}", "" if self.values == 1 else "s")
        what = what if self.values else "can round"
        column = "" if self.column is None else f" in {self.column!r}"
        lines = [
            f"{self.file}:{self.line}: {self.kind}: {self.operation} {what}{column}",
            *([f"    {self.source}"] if self.source else []),
            f"  {'example' if self.values else 'why'}: {self.example}",
            f"  fix: {self.fix}",
        ]
        return "\n".join(map(printable, lines))


class Findings(list[Finding]):
    """A watch's findings, in order. `unwatched` names each hook or check that failed."""

    def __init__(self) -> None:
        super().__init__()
        self.unwatched: list[str] = []

    def to_dict(self) -> dict[str, Any]:
        return {"findings": [asdict(found) for found in self], "unwatched": list(self.unwatched)}

    def __str__(self) -> str:
        count = f"{len(self) or 'no'} finding{'' if len(self) == 1 else 's'}"
        gaps = [printable(f"not watched: {gap}") for gap in self.unwatched]
        summary = "\n".join([*gaps, f"exactcmp: {count} in the watched operations"])
        return "\n\n".join([*map(str, self), summary])

    __repr__ = __str__


class RoundingError(Exception):
    """Raised by `watch(errors="raise")` at the line of a finding, which is its `finding`."""

    def __init__(self, finding: Finding) -> None:
        super().__init__(finding)
        self.finding = finding
