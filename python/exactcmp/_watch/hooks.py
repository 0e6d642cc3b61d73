"""Wraps a library's functions so that a check sees each call, and puts them back."""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from functools import update_wrapper
from pkgutil import resolve_name
from types import FrameType, FunctionType, ModuleType
from typing import Any

from exactcmp._watch.findings import RoundingError
from exactcmp._watch.places import caller, is_installed, is_library, module_of
from exactcmp._watch.reporting import WATCHES, note_unwatched


class _Thread(threading.local):
    is_checking = False


_THREAD = _Thread()


def observe(check: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Runs a check with the hooks off. Its failure is a gap in the report, not the user's error."""
    if _THREAD.is_checking or not WATCHES:
        return None
    _THREAD.is_checking = True
    try:
        errstate = getattr(sys.modules.get("numpy"), "errstate", None)
        with errstate(all="ignore") if errstate else nullcontext():
            return check(*args, **kwargs)
    except RoundingError as error:
        raise error.with_traceback(None) from None
    except Exception as error:
        if place := caller():
            note_unwatched(f"{place.file}:{place.line}: the check failed with {error!r}")
        return None
    finally:
        _THREAD.is_checking = False


def listed(argument: Any) -> Any:
    """For `prepare`: an iterator is spent by the time of the check."""
    return list(argument) if isinstance(argument, Iterator) else argument


def is_outermost(frame: FrameType | None, inner: bool = False) -> bool:
    """Whether a call from `frame` is checked: the user's own, or with `inner` one made for it."""
    if _THREAD.is_checking or not WATCHES:
        return False
    while frame is not None and is_library(module_of(frame)):
        if not inner or frame.f_globals is globals():
            return False
        frame = frame.f_back
    return True


def _rebind(swaps: dict[int, Any], users_only: bool) -> None:
    """Swaps what `from library import name` has bound."""
    for module in list(sys.modules.values()):
        # Any ordinary look at a lazy module would load it.
        if not swaps or not issubclass(type(module), ModuleType):
            continue
        names = object.__getattribute__(module, "__dict__")
        if not users_only and swaps.keys().isdisjoint(map(id, list(names.values()))):
            continue
        name = str(names.get("__name__"))
        is_users = name == "__main__" or not is_installed(str(names.get("__file__", "<frozen ")))
        if users_only and (is_library(name) or not is_users):
            continue
        for key, value in list(names.items()):
            if id(value) in swaps:
                names[key] = swaps[id(value)]


class Hooks:
    """The hooks on one library."""

    def __init__(self, library: str) -> None:
        self.library = library
        #: Each hook that could not be set, and why.
        self.failures: list[str] = []
        self.are_set = threading.Event()
        self._process = os.getpid()
        self._undo = ExitStack()
        self._functions: list[tuple[Any, Any]] = []

    def wait_until_set(self) -> None:
        """A forked child does not wait, since it lacks the thread that was setting them."""
        if self._process == os.getpid():
            self.are_set.wait()

    @contextmanager
    def attempt(self, name: str) -> Iterator[None]:
        """Has a failure inside reported as a hook that could not be set."""
        try:
            yield
        except Exception as error:
            version = getattr(sys.modules.get(self.library), "__version__", "")
            self.failures.append(f"{name}, on {self.library} {version}: {error!r}")

    def on_undo(self, undo: Callable[[], object]) -> None:
        self._undo.callback(undo)

    def replace(self, owner: Any, name: str, make: Callable[[Any], Any]) -> None:
        """Sets `make(original)` on a module or class, which may be given by its dotted path."""
        with self.attempt(f"{getattr(owner, '__name__', owner)}.{name}"):
            owner = resolve_name(owner) if isinstance(owner, str) else owner
            original = getattr(owner, name)
            stored = vars(owner).get(name)
            replacement = make(original)
            if isinstance(replacement, FunctionType):
                # So that pickle finds it under the name that it now has.
                if isinstance(owner, ModuleType):
                    replacement.__module__ = owner.__name__
                elif stored is None:
                    replacement.__module__ = owner.__module__
                    replacement.__qualname__ = f"{owner.__qualname__}.{name}"
            is_static = isinstance(stored, staticmethod)
            setattr(owner, name, staticmethod(replacement) if is_static else replacement)
            if stored is None:
                self._undo.callback(delattr, owner, name)
            else:
                self._undo.callback(setattr, owner, name, stored)
            if isinstance(owner, ModuleType):
                self._functions.append((original, replacement))

    def wrap(
        self,
        owner: Any,
        name: str,
        check: Callable[..., object],
        *,
        before: Callable[..., object] | None = None,
        prepare: Callable[[Any], Any] | None = None,
        inner: bool = False,
        always: bool = False,
    ) -> None:
        """Has `check(result, *args, **kwargs)` follow each call for which `is_outermost` holds.

        With `before`, which takes the arguments first, it is `check(result, what before gave)`,
        unless that is `None`. `prepare` may swap each argument for one that the check can read
        afterwards. With `always`, calls beneath other watched calls are checked too.
        """

        def make(original: Any) -> Any:
            def watched(*args: Any, **kwargs: Any) -> Any:
                if not is_outermost(None if always else sys._getframe().f_back, inner):
                    return original(*args, **kwargs)
                if prepare is not None:
                    args = tuple(map(prepare, args))
                    kwargs = {key: prepare(value) for key, value in kwargs.items()}
                state = before and observe(before, *args, **kwargs)
                result = original(*args, **kwargs)
                if before is None:
                    observe(check, result, *args, **kwargs)
                elif state is not None:
                    observe(check, result, state)
                return result

            return self.disguised(watched, original)

        self.replace(owner, name, make)

    def disguised(self, wrapper: Any, original: Any) -> Any:
        """The wrapper under the original's name, and out of the way of its warnings.

        pandas and Polars blame a warning on the first file outside their folder. Others count
        frames, and `warnings` does not count those whose file is named like the import system's.
        """
        if self.library in ("pandas", "polars"):
            file = os.path.join(sys.modules[self.library].__path__[0], "<exactcmp watch>")
        else:
            file = "<exactcmp watch, passed over like importlib._bootstrap>"
        wrapper.__code__ = wrapper.__code__.replace(co_filename=file)
        return update_wrapper(wrapper, original)

    def rebind_aliases(self) -> None:
        _rebind({id(old): new for old, new in self._functions}, users_only=True)

    def undo(self) -> None:
        self._undo.close()
        _rebind({id(new): old for old, new in self._functions}, users_only=False)
