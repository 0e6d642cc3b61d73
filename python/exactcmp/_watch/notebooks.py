"""Watches a notebook: from inside, as `%load_ext exactcmp`, or by running its file."""

import json
import os
import sys
from contextlib import ExitStack
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from exactcmp._common.forks import never_wait_for
from exactcmp._watch.session import watching

never_wait_for(__name__)

#: Closing it unloads the extension.
EXTENSION = ExitStack()


def watch_cells(shell: Any) -> None:
    """Shows each later cell's findings under it. A gap is shown once."""
    # The outer watch stays on while the watch of one cell gives way to that of the next.
    EXTENSION.enter_context(watching())
    cell = EXTENSION.enter_context(ExitStack())
    findings, shown_gaps = cell.enter_context(watching()), set[str]()

    def show(result: object) -> None:
        nonlocal findings
        cell.close()
        ended, findings = findings, cell.enter_context(watching())
        if ended or not shown_gaps.issuperset(ended.unwatched):
            shown_gaps.update(ended.unwatched)
            print(ended, file=sys.stderr)

    shell.events.register("post_run_cell", show)
    EXTENSION.callback(shell.events.unregister, "post_run_cell", show)


def read_cells(file: str) -> list[tuple[int, str, list[str]]]:
    """The number, source and tags of each cell to run. What cannot be run is a `ValueError`."""
    try:
        book = json.loads(Path(file).read_bytes())
        language = book.get("metadata", {}).get("kernelspec", {}).get("language", "python").lower()
        cells = [
            (number, "".join(cell["source"]), list(cell.get("metadata", {}).get("tags", [])))
            for number, cell in enumerate(book["cells"], 1)
            if cell["cell_type"] == "code"
        ]
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        raise ValueError(f"cannot read {file!r} as a notebook of format 4") from None
    if language != "python":
        raise ValueError(f"{file!r} is a notebook of {language}, not of Python")
    if not find_spec("IPython"):
        raise ValueError("running a notebook needs IPython: pip install ipython")
    return cells


def run_cells(path: str, cells: list[tuple[int, str, list[str]]]) -> None:
    """Runs them as Jupyter does, in the notebook's folder, and exits if one fails."""
    os.chdir(os.path.dirname(path))
    os.environ.setdefault("MPLBACKEND", "agg")
    config = import_module("traitlets.config").Config(HistoryManager={"enabled": False})
    shell = import_module("IPython").InteractiveShell.instance(config=config, colors="nocolor")
    # There is no window for `%matplotlib` to set up.
    shell.enable_gui = lambda gui=None: None
    shell.compile.format_code_name = lambda name: ("", name) if name.startswith(path) else None
    for number, source, tags in cells:
        # With the cell as its file's name, code is named rightly in a child process too.
        shell.compile.get_code_name = lambda *_, number=number: f"{path}:cell {number}"
        result = shell.run_cell("" if "skip-execution" in tags else source, store_history=True)
        if not result.success and "raises-exception" not in tags:
            error = result.error_in_exec
            sys.exit(error.code if isinstance(error, SystemExit) else 1)
