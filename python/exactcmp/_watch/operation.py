"""One run of a site in the user's code, as the checks see it."""

import sys
from collections.abc import Callable
from functools import cached_property, lru_cache
from types import BuiltinFunctionType, FrameType, ModuleType
from typing import Any, TypeAlias

from exactcmp._watch import reporting
from exactcmp._watch.findings import Evidence, FindingKind
from exactcmp._watch.places import Place, place_at
from exactcmp._watch.sites import Site
from exactcmp._watch.values import package_of

#: What a check gives before an operation runs, to be called with the result.
Sequel: TypeAlias = Callable[[Any], None]


_BINDERS = ("_cython", "pybind11", "nanobind")


def _own_attribute(value: object, name: str) -> Any:
    """Passes over `__getattr__`, which could do anything."""
    if type(value).__module__ == "nanobind":
        return getattr(value, name, None)
    try:
        return (type if isinstance(value, type) else object).__getattribute__(value, name)
    except AttributeError:
        return None


@lru_cache(maxsize=256)
def _library_of(cls: type) -> str | None:
    """The module of the class's first ancestor from outside Python, as pandas' for a GeoSeries."""
    bases = (it for it in reversed(cls.__mro__) if package_of(it) not in sys.stdlib_module_names)
    return next((it.__module__ for it in bases if not it.__module__.startswith(_BINDERS)), None)


class Operation:
    """A call, an operator, a look-up or an assignment.

    `args` starts with the object whose method is called, whose item or attribute is read, or that
    is assigned to. An assignment's `args` go on with the key, and end with the value.
    """

    def __init__(self, site: Site, frame: FrameType, operands: tuple[Any, ...]) -> None:
        self.site, self.frame = site, frame
        #: The function's name, the operator's symbol, or the attribute: "loc" in `a.loc[0]`.
        self.name: str = site.name
        self.function: Any = None
        self.args = operands
        self.kwargs: dict[str, Any] = {}
        #: Further values that the result may have been made from. A check may add to them.
        self.sources: list[object] = []
        #: Whether an engine has handed over its data, so that no file need be read again.
        self.is_handed_over = False
        #: Whether a rounding has been reported, so that the search by values would only repeat it.
        self.has_rounded = False
        #: The module of the function, or else of the first operand that is not built in.
        self.module = ""
        if site.kind == "call":
            self._read_call(*operands)
        elif site.kind == "store":
            self.args = (*operands[1:], operands[0])
        for cls in () if self.module else map(type, (self.function, *self.args)):
            if module := _library_of(cls):
                self.module = module
                break
        self.package = self.module.partition(".")[0].lstrip("_")

    def _read_call(self, function: Any, *args: Any) -> None:
        form, keywords = self.site.instruction.opname, self.site.keywords
        if form == "CALL_FUNCTION_EX":
            self.kwargs = dict(args[1]) if len(args) > 1 and type(args[1]) is dict else {}
            args = tuple(args[0]) if isinstance(args[0], tuple | list) else args[:1]
        elif form == "CALL_KW":
            args, keywords = args[:-1], args[-1]
        if keywords:
            self.kwargs = dict(zip(keywords, args[-len(keywords) :], strict=True))
            args = args[: -len(keywords)]
        if type(function).__name__ in ("method", "nb_bound_method"):
            function, args = function.__func__, (function.__self__, *args)
        elif type(function) is BuiltinFunctionType and self._is_method(function):
            args = (function.__self__, *args)
        name, module = _own_attribute(function, "__name__"), _own_attribute(function, "__module__")
        if type(module) is str and not module.startswith(("_cython", "builtins")):
            self.module = module
        self.function, self.args = function, args
        name = name if type(name) is str else self.name or type(function).__name__
        # GeoPandas defines `read_file` as `_read_file`.
        self.name = name if name.endswith("__") else name.lstrip("_")

    @staticmethod
    def _is_method(function: Any) -> bool:
        owner = function.__self__
        return not (owner is None or isinstance(owner, ModuleType) or function.__module__)

    @property
    def call(self) -> str:
        return f"{self.package}.{self.name}"

    def argument(self, position: int, *names: str, default: Any = None) -> Any:
        """An argument that may be given by its position in `args`, or by one of the names."""
        given = self.args[position : position + 1] or [
            self.kwargs[n] for n in names if n in self.kwargs
        ]
        return given[0] if given else default

    @cached_property
    def place(self) -> Place | None:
        """`None` if a comment silences the line."""
        code, span = self.frame.f_code, self.site.instruction.positions
        line = (span and span.lineno) or code.co_firstlineno
        # A loop's span may be its whole body.
        last = span.end_lineno if span and self.site.instruction.opname != "FOR_ITER" else None
        return place_at(code.co_filename, line, last)

    def report(
        self,
        kind: FindingKind,
        evidence: Evidence | None,
        fix: str,
        column: object = None,
        name: str | None = None,
        place: Place | None = None,
    ) -> None:
        """Records a finding if there is evidence, by default with this name and line."""
        if evidence is not None:
            self.has_rounded |= kind == "rounded"
            if place := place or self.place:
                reporting.report(kind, name or self.name, evidence, fix, column, place)

    def note_unwatched(self, why: str) -> None:
        if self.place:
            reporting.note_unwatched(f"{self.place.file}:{self.place.line}: {why}")
