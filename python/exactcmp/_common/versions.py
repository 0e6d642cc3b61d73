"""Refuses a call that an old version of a library would get wrong."""

import re
from functools import cache
from types import ModuleType


@cache
def _release(version: str) -> tuple[int, ...]:
    """The major, minor and patch numbers. A pre-release counts as its release."""
    numbers = re.findall(r"\d+", re.split(r"[^\d.]", version)[0])
    return tuple(map(int, [*numbers, 0, 0, 0][:3]))


def is_at_least(module: ModuleType, needed: str) -> bool:
    return _release(module.__version__) >= _release(needed)


def require_version(module: ModuleType, needed: str, purpose: str) -> None:
    """`purpose` is the subject of the message, such as "a cast to a decimal"."""
    if not is_at_least(module, needed):
        raise ImportError(
            f"{purpose} needs {module.__name__} {needed} or later, "
            f"and {module.__version__} is installed"
        )
