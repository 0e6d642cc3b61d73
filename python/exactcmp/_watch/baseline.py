"""A baseline lists the findings that a code base already has, so that only new ones fail.

An entry has no line number, so moving a line changes nothing. It is listed once for each line that
has it, so one more copy of a known line is new.
"""

import json
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

from exactcmp._watch.findings import Finding, Findings, key_of

_FIELDS = ("file", "source", "kind", "operation", "column")


def entry_of(found: Finding, folder: Path) -> str:
    """A line of JSON that is the same in any checkout, with the file's path from `folder`."""
    file = re.sub(r":cell \d+$|(?<=^Cell) In\[\d+\]$", "", found.file)
    file = file.rpartition(f"site-packages{os.sep}")[2]
    if os.path.exists(file) or os.path.isabs(file):
        path = Path(file).resolve()
        file = os.path.relpath(path, folder) if path.anchor == folder.anchor else file
    return _entry(vars(found) | {"file": file.replace(os.sep, "/")})


def _entry(row: dict[str, object]) -> str:
    return json.dumps({name: row[name] for name in _FIELDS})


def baseline_text(findings: Iterable[Finding], file: Path) -> str:
    entries = sorted(f"\n  {entry_of(found, file.parent)}" for found in findings)
    return f'{{"exactcmp_baseline": 1, "findings": [{",".join(entries)}\n]}}\n'


class Baseline:
    """The known findings in a file, or none. A bad file is a `ValueError`."""

    def __init__(self, file: Path | None) -> None:
        self._folder = file.resolve().parent if file else Path.cwd()
        # For each entry, the lines that have been found to have it.
        self._lines: defaultdict[str, list[object]] = defaultdict(list)
        try:
            data = json.loads(file.read_bytes() if file else baseline_text([], self._folder))
            if data["exactcmp_baseline"] != 1:
                raise KeyError
            self._entries = Counter(map(_entry, data["findings"]))
        except (OSError, ValueError, KeyError, TypeError) as error:
            reason = getattr(error, "strerror", "it is not a file that --write-baseline wrote")
            raise ValueError(f"cannot read the baseline {str(file)!r}: {reason}") from None

    def is_known(self, found: Finding) -> bool:
        """Of an entry that is listed twice, the first two lines that are asked about are known."""
        lines = self._lines[entry := entry_of(found, self._folder)]
        if key_of(found) not in lines:
            lines.append(key_of(found))
        return lines.index(key_of(found)) < self._entries[entry]

    def drop_known(self, findings: Findings) -> None:
        new = [found for found in findings if not self.is_known(found)]
        findings._totals["known"], findings[:] = len(findings) - len(new), new
