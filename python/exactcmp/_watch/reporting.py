"""Hands what was found to every watch that is on, in this process and in its ancestors."""

import sys
import threading
import traceback
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from exactcmp._common.forks import new_lock
from exactcmp._watch import children, findings
from exactcmp._watch.findings import Evidence, Finding, FindingKind, Findings, RoundingError
from exactcmp._watch.places import Place, caller, place_at


@dataclass(eq=False)
class Watch:
    errors: str
    packages: Sequence[str]
    findings: Findings = field(default_factory=Findings)
    seen: dict[tuple[object, ...], Finding] = field(default_factory=dict)
    totals: Counter[str] = field(default_factory=Counter)
    children: set[int] = field(default_factory=set)
    #: The findings of child processes, which are raised or warned of when the watch ends.
    pending: list[Finding] = field(default_factory=list)
    thread: int = field(default_factory=threading.get_ident)

    def add(self, finding: Finding) -> bool:
        """Records a finding, or adds a repeat to its count. Gives whether it is new."""
        new = replace(finding)
        known = self.seen.setdefault(findings.key_of(finding), new)
        if known is new:
            self.findings.append(new)
        else:
            known.values += new.values
            known._noun = new._noun if known._noun == new._noun else "number"
        return known is new

    def react(self, finding: Finding, is_new: bool = True) -> None:
        if self.errors == "raise":
            raise RoundingError(finding)
        if self.errors == "warn" and is_new:
            text = "\n".join(findings.describe(finding))
            warnings.warn_explicit(text, RuntimeWarning, finding.file, finding.line)


#: The watches that are on, outermost first.
WATCHES: list[Watch] = []
LOCK = new_lock()


def report(
    kind: FindingKind,
    operation: str,
    evidence: Evidence | None,
    fix: str,
    column: object = None,
    place: Place | None = None,
) -> None:
    """Records a finding, if there is evidence, at `place` or else at the line that is running."""
    if evidence is None or (place := _named(place or caller())) is None:
        return
    name = None if column is None else str(column)
    values, example, noun = evidence
    finding = Finding(*place, kind, operation, name, int(values), example, fix, noun)
    children.tell_ancestors(finding=vars(finding))
    with LOCK:
        is_new = {watch: watch.add(finding) for watch in WATCHES}
    # The innermost watch decides, and this thread's own comes first.
    deciding = [watch for watch in is_new if watch.thread == threading.get_ident()] or list(is_new)
    if deciding:
        deciding[-1].react(finding, is_new[deciding[-1]])


def _named(place: Place | None) -> Place | None:
    """Names code that has no file of its own: a notebook's cell, or a pickled function."""
    shell = getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()
    label_of = getattr(shell and shell.compile, "format_code_name", lambda _: None)
    for frame, line in traceback.walk_stack(sys._getframe(1)):
        file = frame.f_code.co_filename
        if place is None or not place.file.startswith(("<dynamic-code>", "<timed ")):
            break
        if file == "<dynamic-code>":
            # cloudpickle, which Dask and joblib use, drops the file's name but keeps `__file__`.
            name = f"<function {frame.f_code.co_qualname.partition('.')[0]}>"
            place = place_at(frame.f_globals.get("__file__", name), place.line)
        elif label_of(file):
            # IPython keeps no source of the code under `%time`, so the magic's line is named.
            place = place_at(file, line)
    return place and place._replace(file=" ".join(label_of(place.file) or [place.file]).lstrip())


def note_unwatched(gap: str) -> None:
    receive(children.tell_ancestors(gap=gap))


def receive(message: dict[str, Any]) -> None:
    """Records a message of this process or of a child, and does not pass it on."""
    finding = Finding(**message["finding"]) if "finding" in message else None
    if finding and not finding.source:
        # Only this process has the cell of a function that it pickled from a notebook.
        name = finding.file.removeprefix("<function ").removesuffix(">")
        code = getattr(vars(sys.modules["__main__"]).get(name), "__code__", None)
        if code and finding.line in (line for *_, line in code.co_lines()):
            finding.file = code.co_filename
        if (place := _named(place_at(finding.file, finding.line))) is None:
            return
        finding.file, finding.line, finding.source = place
    with LOCK:
        for watch in WATCHES:
            watch.totals.update(message.get("totals"))
            watch.children.update(message.get("pids", ()))
            if "gap" in message and message["gap"] not in watch.findings.unwatched:
                watch.findings.unwatched.append(message["gap"])
            if finding and watch.add(finding) and watch is WATCHES[-1]:
                watch.pending.append(finding)
