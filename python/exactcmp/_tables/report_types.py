"""`Report`, and the types of its keys for a type checker. The manual gives their meanings."""

import json
from typing import TYPE_CHECKING, Any, Literal, Self, TypeAlias, TypedDict, overload

from exactcmp import _native


class Report(dict[str, Any]):
    """A dict with the keys of the command's JSON, which prints as the command's text."""

    _text = ""
    _html: str | None = None

    def __repr__(self) -> str:
        return self._text

    def _repr_html_(self) -> str | None:
        return self._html

    def to_html(self) -> str:
        """The report as a whole page, which needs no network and no script. Save it as UTF-8."""
        return _native.whole_page(self._html or "")

    @classmethod
    def _of(cls, rendered: tuple[str, str, str]) -> Self:
        """Builds a report from the JSON, text and HTML that the native module gives."""
        as_json, text, html = rendered
        report = cls(json.loads(as_json))
        report._text, report._html = text.rstrip(), html
        return report


class Collision(TypedDict):
    values: list[str]
    float64: str


class AuditExample(TypedDict):
    finding: Literal["changed_by_float64", "changed_by_float32", "beyond_exact_range", "text"]
    row: int | None
    line: int | None
    value: str
    becomes: str | None


class ColumnAudit(TypedDict):
    type: str
    null: int
    text: int
    exact_values: int
    changed_by_float64: int
    lost_in_float64: int
    changed_by_float32: int
    distinct: int
    distinct_after_float64: int
    distinct_after_float32: int
    colliding_in_float64: int
    colliding_in_float32: int
    collision: Collision | None
    floats: int
    fractions: int
    beyond_exact_range: int
    looks_rounded: bool
    damage: str | None
    evidence: str | None
    examples: list[AuditExample]


class DiffExample(TypedDict):
    finding: Literal["rounded", "different", "null_against_value"]
    left_row: int | None
    right_row: int | None
    key: list[str | None] | None
    left: str | None
    right: str | None


class ColumnDiff(TypedDict):
    left_type: str
    right_type: str
    equal: int
    rounded: int
    lost: int
    different: int
    null_against_value: int
    within_tolerance: int
    damage: str | None
    damaged: int
    examples: list[DiffExample]


class KeyDamage(TypedDict):
    column: str
    side: Literal["left", "right"]
    damage: str


class RowExample(TypedDict):
    row: int | None
    key: list[str | None] | None


class DiffSide(TypedDict):
    rows: int
    extra_columns: list[str]
    extra_rows: int
    extra_row_examples: list[RowExample]
    duplicate_keys: int
    duplicate_key_examples: list[RowExample]


Branch: TypeAlias = Literal["non_finite", "sign", "huge", "fits_48", "exponent", "equal_exponent"]
Verdict: TypeAlias = Literal["less", "equal", "greater", "unordered"]


class FloatBits(TypedDict):
    sign: str
    exponent: str
    mantissa: str


class ExplainedNumber(TypedDict):
    type: Literal["integer", "decimal", "float16", "float32", "float64"]
    repr: str
    exact: str
    ratio: list[str] | None
    hash: str
    float64: str
    bits: FloatBits | None
    bit_length: int | None
    digits: list[int] | None


class Step(TypedDict):
    branch: Branch
    applies: bool
    reason: str


# A TypedDict cannot subclass `Report`, so each top-level key is typed by an overload of
# `__getitem__`. There is no overload for a plain `str`, so that a misspelt key is a type error.
if TYPE_CHECKING:

    class AuditReport(Report):
        @overload  # type: ignore[override]
        def __getitem__(self, key: Literal["ok"], /) -> bool: ...
        @overload
        def __getitem__(self, key: Literal["rows"], /) -> int: ...
        @overload
        def __getitem__(self, key: Literal["columns"], /) -> dict[str, ColumnAudit]: ...
        @overload
        def __getitem__(self, key: Literal["not_numeric", "notes"], /) -> list[str]: ...
        def __getitem__(self, key: str, /) -> Any: ...

    class DiffReport(Report):
        @overload  # type: ignore[override]
        def __getitem__(self, key: Literal["ok", "ok_if_rounded"], /) -> bool: ...
        @overload
        def __getitem__(self, key: Literal["on", "ignored", "notes"], /) -> list[str]: ...
        @overload
        def __getitem__(self, key: Literal["key_damage"], /) -> KeyDamage | None: ...
        @overload
        def __getitem__(self, key: Literal["rows_compared"], /) -> int: ...
        @overload
        def __getitem__(self, key: Literal["columns"], /) -> dict[str, ColumnDiff]: ...
        @overload
        def __getitem__(self, key: Literal["left", "right"], /) -> DiffSide: ...
        def __getitem__(self, key: str, /) -> Any: ...

    class ExplainReport(Report):
        @overload  # type: ignore[override]
        def __getitem__(self, key: Literal["a", "b"], /) -> ExplainedNumber: ...
        @overload
        def __getitem__(self, key: Literal["branch"], /) -> Branch | None: ...
        @overload
        def __getitem__(self, key: Literal["steps"], /) -> list[Step]: ...
        @overload
        def __getitem__(self, key: Literal["verdict", "promoted"], /) -> Verdict: ...
        @overload
        def __getitem__(self, key: Literal["rounded", "naive_wrong"], /) -> bool: ...
        def __getitem__(self, key: str, /) -> Any: ...

else:
    AuditReport = DiffReport = ExplainReport = Report
