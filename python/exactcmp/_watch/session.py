"""Starts and stops watching. The first watch sets the hooks, and the last one undoes them."""

import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType
from typing import Any, Literal

from exactcmp._common.forks import new_lock
from exactcmp._watch.findings import Findings
from exactcmp._watch.hooks import Hooks
from exactcmp._watch.places import LIBRARIES
from exactcmp._watch.reporting import WATCHES, Watch, note_unwatched

_MODULES = LIBRARIES | {"exactcmp": "exactcmp._watch.libraries.own_keys"}

# Nothing is imported under it: a thread that waits for it may hold a library's import lock.
_LOCK = new_lock()
_HOOKS: dict[str, Hooks] = {}
_holders = 0


@contextmanager
def _holding_hooks() -> Iterator[None]:
    """Hooks are undone once no watch is on, and none is being set."""
    global _holders
    with _LOCK:
        _holders += 1
        if _holders == 1:
            sys.meta_path.insert(0, _LATE_IMPORTS)
    try:
        yield
    finally:
        with _LOCK:
            _holders -= 1
            if not _holders and not sys.is_finalizing():
                sys.meta_path[:] = [f for f in sys.meta_path if f is not _LATE_IMPORTS]
                while _HOOKS:
                    _HOOKS.popitem()[1].undo()


def _install(library: str) -> Hooks:
    """The library's hooks, which another thread may still be setting."""
    new = Hooks(library)
    hooks = _HOOKS.setdefault(library, new)
    if hooks is new:
        try:
            with hooks.attempt(library):
                import_module(_MODULES[library]).install(hooks)
            hooks.rebind_aliases()
        finally:
            hooks.are_set.set()
    return hooks


class _LateImports(threading.local):
    """An import finder that leaves the finding to the others, and hooks a library once it loads."""

    is_finding = False

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in LIBRARIES or self.is_finding or name in sys.modules:
            return None
        self.is_finding = True
        try:
            spec = find_spec(name)
        finally:
            self.is_finding = False
        if spec is not None and spec.loader is not None:
            spec.loader = _HookingLoader(spec, spec.loader)  # type: ignore[assignment]
        return spec


class _HookingLoader:
    def __init__(self, spec: ModuleSpec, loader: Any) -> None:
        self._spec, self._loader = spec, loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        module.__loader__ = self._spec.loader = self._loader
        self._loader.exec_module(module)
        with _holding_hooks():
            for failure in _install(self._spec.name).failures if WATCHES else ():
                note_unwatched(failure)


_LATE_IMPORTS = _LateImports()


@contextmanager
def watch(errors: Literal["report", "raise"] = "report") -> Iterator[Findings]:
    """Finds the lines where NumPy, pandas, Polars or pyarrow round or miscompare integers.

    It also finds the lines that run a DuckDB or Spark query with a comparison that can round.

    It gives a list that fills as the block runs, in any thread. Print it for the report. Results
    are the same as without it. A comment `# exactcmp: ignore` silences a line.

    Args:
        errors: With "raise", the first finding raises `RoundingError` at its line.

    >>> import pandas as pd
    >>> with watch() as findings:
    ...     ids = pd.Series([2**53 + 1, None])
    >>> findings[0].example
    '9007199254740993 became 9007199254740992.0'
    """
    if errors not in ("report", "raise"):
        raise ValueError(f"errors must be 'report' or 'raise', not {errors!r}")
    this = Watch(raises=errors == "raise")
    with _holding_hooks():
        WATCHES.append(this)
        try:
            for library in _MODULES:
                if sys.modules.get(library) is not None:
                    hooks = _install(library)
                    hooks.wait_until_set()
                    for failure in hooks.failures:
                        note_unwatched(failure)
            yield this.findings
        finally:
            WATCHES.remove(this)
