"""Finds a private function or class by its name, so that no test depends on the package's layout.

Use it only where no public call can reach the case.
"""

import re
from importlib import import_module
from pathlib import Path

import exactcmp

_PACKAGE = Path(exactcmp.__file__).parent


def module_defining(name):
    """The one module that defines `name` at its top level."""
    definition = re.compile(rf"^((def|class) {name}\b|{name}(:.*)? = )", re.MULTILINE)
    (path,) = [
        path for path in _PACKAGE.rglob("*.py") if definition.search(path.read_text("utf-8"))
    ]
    return import_module(".".join(path.relative_to(_PACKAGE.parent).with_suffix("").parts))


def internal(name):
    return getattr(module_defining(name), name)
