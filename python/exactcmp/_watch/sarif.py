"""Writes findings as SARIF 2.1.0, from which a code host makes annotations on a pull request."""

import hashlib
import re
from collections import Counter
from pathlib import Path
from typing import Any

from exactcmp._native import VERSION
from exactcmp._watch.baseline import Baseline, entry_of
from exactcmp._watch.findings import Finding, describe

_RULES = {
    "rounded": "A number changed on becoming a float",
    "miscompared": "A comparison's answer is not the exact one",
    "suspect_key": "A float key is one that several integers round to",
}


def _message(text: str) -> dict[str, str]:
    """In SARIF, `{0}` is a placeholder and `[text](target)` is a link, so both are escaped."""
    text = re.sub(r"[][\\]" if "](" in text else r"\\", r"\\\g<0>", text)
    return {"text": text.replace("{", "{{").replace("}", "}}")}


def sarif_log(
    findings: list[Finding],
    unwatched: list[str],
    baseline: Baseline | None,
    folder: Path,
    code: int,
) -> Any:
    """Paths start at the top of the Git checkout that holds `folder`, or else at `folder`."""
    root = next((top for top in (folder, *folder.parents) if (top / ".git").exists()), folder)
    results, copies = [], Counter[str]()
    for found in sorted(findings, key=lambda found: (found.file, found.line)):
        copies[entry := entry_of(found, root)] += 1
        digest = hashlib.sha256(entry.encode()).hexdigest()
        # SARIF has no cells, so a notebook's finding has its cell and line in the message.
        file, _, cell = found.file.partition(":cell ")
        prefix, line = (f"cell {cell}, line {found.line}: ", 1) if cell else ("", found.line or 1)
        uri = (folder / file).resolve().as_uri().removeprefix(root.as_uri().rstrip("/") + "/")
        place = {"artifactLocation": {"uri": uri}, "region": {"startLine": line}}
        state = baseline and ("unchanged" if baseline.is_known(found) else "new")
        result = {
            "ruleId": found.kind,
            "level": "note" if state == "unchanged" else "error",
            "message": _message(prefix + "\n".join(describe(found))),
            "locations": [{"physicalLocation": place}],
            "partialFingerprints": {"exactcmp/v1": f"{digest}:{copies[entry]}"},
        }
        results.append(result | {"baselineState": state} if state else result)
    rules = [{"id": kind, "shortDescription": {"text": text}} for kind, text in _RULES.items()]
    gaps = [{"message": _message(f"not watched: {gap}")} for gap in unwatched]
    run = {
        "tool": {"driver": {"name": "exactcmp", "version": VERSION, "rules": rules}},
        "invocations": [{"executionSuccessful": code == 0, "toolExecutionNotifications": gaps}],
        "results": results,
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return {"$schema": schema, "version": "2.1.0", "runs": [run]}
