"""Shows how much a long report has read, in a terminal or a notebook."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

from exactcmp import _native

#: A report that takes less shows nothing.
DELAY_SECONDS = 2.0
_STEP_SECONDS = 0.5


def _show(job: str, stream: TextIO, is_done: threading.Event) -> None:
    start, before, width = time.monotonic(), _native.amounts_read(), 0
    while not is_done.wait(_STEP_SECONDS if width else DELAY_SECONDS):
        rows, size = (now - then for now, then in zip(_native.amounts_read(), before, strict=True))
        amounts = [f"{rows:,} rows"] * bool(rows) + [f"{size // 10**6:,} MB of files"] * bool(size)
        line = f"{job}: read {' and '.join(amounts) or 'nothing yet'}, "
        line += f"{time.monotonic() - start:.0f} s"
        print(f"\r{line:{width}}", end="", file=stream, flush=True)
        width = max(width, len(line))
    if width:
        print(f"\r{'':{width}}\r", end="", file=stream, flush=True)


@contextmanager
def showing_progress(job: str) -> Iterator[None]:
    stream = sys.stderr
    is_notebook = type(stream).__module__.startswith("ipykernel")
    if not is_notebook and not (hasattr(stream, "isatty") and stream.isatty()):
        yield
        return
    is_done = threading.Event()
    thread = threading.Thread(target=_show, args=(f"exactcmp {job}", stream, is_done), daemon=True)
    thread.start()
    try:
        yield
    finally:
        is_done.set()
        thread.join()
