"""The names of the libraries, and of exactcmp on their columns."""

from collections.abc import Callable
from typing import Any

from .harness import Contender

NUMPY, PANDAS, PYARROW, POLARS = "NumPy", "pandas", "pyarrow", "Polars"
STREAMING = "Polars streaming"
LIBRARIES = (NUMPY, PANDAS, POLARS, PYARROW)


def ours_on(library: str) -> str:
    return f"exactcmp on {library}"


def ours(library: str, call: Callable[[], Any]) -> Contender:
    return Contender(ours_on(library), call, is_ours=True)
