"""Hands what a check found to every watch that is on, in any thread."""

import threading
from dataclasses import dataclass, field, replace

from exactcmp._common.forks import new_lock
from exactcmp._watch.findings import Evidence, Finding, FindingKind, Findings, RoundingError
from exactcmp._watch.places import Place, caller

__all__ = ["WATCHES", "Watch", "caller", "note_unwatched", "report"]


@dataclass(eq=False)
class Watch:
    raises: bool
    findings: Findings = field(default_factory=Findings)
    seen: dict[tuple[object, ...], Finding] = field(default_factory=dict)
    thread: int = field(default_factory=threading.get_ident)


#: The watches that are on, outermost first.
WATCHES: list[Watch] = []
_LOCK = new_lock()


def report(
    kind: FindingKind,
    operation: str,
    evidence: Evidence | None,
    fix: str,
    column: object = None,
    place: Place | None = None,
) -> None:
    """Records a finding, if there is evidence, at `place` or else at the line that is running."""
    if evidence is None or (place := place or caller()) is None:
        return
    name = None if column is None else str(column)
    if evidence.needs_wide and '"Int64"' in fix:
        fix = "no 64-bit type holds them: keep them as objects, or load them with xc.read(path)"
    elif evidence.needs_unsigned:
        fix = fix.replace('"Int64"', '"UInt64"')
    finding = Finding(*place, kind, operation, name, evidence.values, evidence.example, fix)
    key = (place, kind, operation, name)
    with _LOCK:
        watches = list(WATCHES)
        for watch in watches:
            if key in watch.seen:
                watch.seen[key].values += evidence.values
            else:
                watch.seen[key] = replace(finding)
                watch.findings.append(watch.seen[key])
    # The innermost watch decides, and this thread's own comes first.
    deciding = [watch for watch in watches if watch.thread == threading.get_ident()] or watches
    if deciding and deciding[-1].raises:
        raise RoundingError(finding)


def note_unwatched(gap: str) -> None:
    with _LOCK:
        for watch in list(WATCHES):
            if gap not in watch.findings.unwatched:
                watch.findings.unwatched.append(gap)
